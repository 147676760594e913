"""Print each cell's failure rate. Exits with 1 if a valid method fails or a naive one does not."""

import re

from sklearn.utils.parallel import Parallel, delayed

from ..report import argument_parser, publish
from .cells import DELTAS, is_naive, pairings, run, sizes

SIGNIFICANCE = 0.01  # for all cells together

parser = argument_parser(__doc__)
parser.add_argument("--trials", type=int, help="in place of each row's own number")
arguments = parser.parse_args()

cells = []
chosen = [pairing for pairing in pairings() if re.search(arguments.rows, pairing[0])]
jobs = (delayed(run)(*pairing, n, arguments.trials) for pairing in chosen for n in sizes(*pairing))
for finished in Parallel(-1, batch_size=1, return_as="generator")(jobs):
    cells += finished
    for c in finished:
        print(f"{c.method:<33} {c.population:<22} n={c.n:<5} δ={c.delta:<5} {c.rate()}", flush=True)

rows, surprises = [], []
for method in dict(chosen):
    own = [cell for cell in cells if cell.method == method]
    worst = [max((c for c in own if c.delta == d), key=lambda c: c.failures) for d in DELTAS]
    fails = any(cell.exceeds_delta(SIGNIFICANCE / len(cells)) for cell in own)
    surprises += [method] * (fails != is_naive(method))
    rows.append([method, len(own), *(c.rate() for c in worst), "**false**" if fails else "holds"])
header = ["method", "cells", *(f"worst cell at δ = {delta}" for delta in DELTAS), "verdict"]
publish("audit", header, rows, save=arguments.save, is_whole=not arguments.rows)
raise SystemExit(f"Unexpected verdicts: {surprises}" if surprises else 0)
