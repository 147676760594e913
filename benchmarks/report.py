"""Printing a table, and keeping it where the manual includes it from."""

import math
import re
from argparse import ArgumentParser
from functools import partial
from inspect import signature
from pathlib import Path

TABLES = Path(__file__).parent.parent / "docs" / "tables"


def _shown(cell):
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.4f}"
    return str(cell)


def _saved_rows(path):
    lines = path.read_text(encoding="utf-8").splitlines()[2:] if path.exists() else []
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def publish(name, header, rows, *, save, is_whole=True):
    """Unless the table `is_whole`, its rows replace the saved ones that have the same title."""
    path, rows = TABLES / f"{name}.md", [list(map(_shown, row)) for row in rows]
    if save and not is_whole:
        rows = list({row[0]: row for row in [*_saved_rows(path), *rows]}.values())
    cells = [list(map(_shown, header)), *rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    text = "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)
    print(f"\n{name}\n\n{text}", flush=True)
    if save:
        path.write_text(text, encoding="utf-8")


def argument_parser(description):
    parser = ArgumentParser(description=description)
    parser.add_argument("--rows", default="", help="only the rows whose title matches this regex")
    parser.add_argument("--save", action="store_true", help="update the manual's tables")
    return parser


def run_sections(sections, description):
    """Each section yields (name, header, rows) tables.

    A section whose rows are costly takes `wanted`, which says of a row's title whether to run it.
    """
    parser = argument_parser(description)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no such section: {', '.join(unknown)}")
    for name in arguments.sections or sections:
        section = sections[name]
        if "wanted" in signature(section).parameters:
            section = partial(section, wanted=re.compile(arguments.rows).search)
        for table in section():
            publish(*table, save=arguments.save, is_whole=not arguments.rows)
