# Markdown that Doxygen 1.9 misreads: a link to a section of a page, code in a link's text, and CUDA.
s/(\]\([a-z/-]+\.md)#[a-z0-9-]+\)/\1)/g
s/\[`([^`]+)`\]\(/[\1](/g
s/^```cuda$/```cpp/
# It also ends code at an apostrophe, unless the backticks are doubled.
s/`([^` ]*'[^` ]*)`/``\1``/g
