#!/usr/bin/env bash
# Rewrites the Markdown that Doxygen 1.9 misreads. Usage: docs/for-doxygen.sh PAGE
set -euo pipefail

# Doxygen's labels are global, so a section's is the page's name and GitHub's anchor. A broken link then gives a warning.
sed -E -e "s/^##+ (.*)\$/& {#\\L$(basename "$1" .md)-\\1}/" -f - "$1" <<'RULES'
:anchor
s/(\{#[a-z0-9_-]*) /\1-/
s/(\{#[a-z0-9_-]*)[^a-z0-9_ }-]/\1/
t anchor
s/\]\((docs\/)?([a-z-]+)\.md#([a-z0-9_-]+)\)/](@ref \2-\3)/g

# Code in a heading or in a link's text, and CUDA.
/^##+ /s/`//g
s/\[`([^`]+)`\]\(/[\1](/g
s/^```cuda$/```cpp/

# It ends code at an apostrophe, unless the backticks are doubled.
s/`([^` ]*'[^` ]*)`/``\1``/g
RULES
