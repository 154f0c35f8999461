#!/usr/bin/env python3
"""Draws the charts of docs/performance.md from its tables, with Matplotlib. Run it after changing a figure there."""

import re
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
OTHER_PEERS = ("Best other", "Best peer", "CuPy", "PyTorch", "JAX")
Times = dict[str, float]


def read_cases() -> dict[str, Times]:
    """For each row whose case is named like E1, the times under each heading."""
    cases: dict[str, Times] = {}
    headings: list[str] = []
    for line in (DOCS / "performance.md").read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells[:1] == ["Case"]:
            headings = [heading.removesuffix(", ms") for heading in cells]
        elif cells and re.fullmatch(r"[A-Z]\d+", cells[0]) and cells[0] not in cases:
            numbers = (re.match(r"[\d.,]*\d", cell) for cell in cells)
            cases[cells[0]] = {h: float(n[0].replace(",", "")) for h, n in zip(headings, numbers, strict=True) if n}
    return cases


def draw(axes: Any, cases: dict[str, Times], title: str, others: str) -> None:
    for label, peers, colour, marker in (("MatX", ("MatX",), "#1f6fb2", "o"), (others, OTHER_PEERS, "#d9730d", "D")):
        gains = {
            place: min(times[peer] for peer in peers if peer in times) / times["Weft"]
            for place, times in enumerate(cases.values())
            if any(peer in times for peer in peers)
        }
        if gains:
            axes.plot(list(gains), list(gains.values()), marker, color=colour, label=label, markersize=5)
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_yscale("log")
    axes.set_yticks([1, 2, 5, 10, 30, 100], ["1x", "2x", "5x", "10x", "30x", "100x"])
    axes.minorticks_off()
    axes.set_xticks(range(len(cases)), list(cases), fontsize=8)
    axes.set_title(title, loc="left", fontsize=10)
    axes.grid(color="#e4e4e4")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, frameon=False, fontsize=9)


def main() -> None:
    cases = read_cases()
    on_gpu = "best of CuPy, PyTorch and JAX"
    panels = (
        ("ER", "H100: expressions and reductions", on_gpu),
        ("CS", "H100: channelizer and backprojection", on_gpu),
        ("FT", "H100: filters and transforms", on_gpu),
        ("H", "One CPU thread", "best peer"),
    )
    figure, all_axes = plt.subplots(len(panels), figsize=(8, 9), layout="constrained")
    figure.supylabel("The peer's time over Weft's", fontsize=10)
    for axes, (groups, title, others) in zip(all_axes, panels, strict=True):
        draw(axes, {name: times for name, times in cases.items() if name[0] in groups}, title, others)
    figure.savefig(DOCS / "images" / "speed.png", dpi=100)


if __name__ == "__main__":
    main()
