"""Printing a table, and keeping it where the manual includes it from."""

import math
from argparse import ArgumentParser
from pathlib import Path

TABLES = Path(__file__).parent.parent / "docs" / "tables"


def _shown(cell):
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.4f}"
    return str(cell)


def publish(name, header, rows, *, save):
    cells = [list(map(_shown, row)) for row in [header, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    text = "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)
    print(f"\n{name}\n\n{text}", flush=True)
    if save:
        (TABLES / f"{name}.md").write_text(text, encoding="utf-8")


def run_sections(sections, description):
    """Each section yields (name, header, rows) tables."""
    parser = ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; default all")
    parser.add_argument("--save", action="store_true", help="update the manual's tables")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no such section: {', '.join(unknown)}")
    for name in arguments.sections or sections:
        for table in sections[name]():
            publish(*table, save=arguments.save)
