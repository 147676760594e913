"""Print each cell's failure rate. Exits with 1 if a valid method fails or a naive one does not."""

from argparse import ArgumentParser

from sklearn.utils.parallel import Parallel, delayed

from ..report import publish
from .cells import DELTAS, pairings, run
from .methods import METHODS, NAIVE

SIZES = (100, 1000)
SIGNIFICANCE = 0.01  # for all cells together

parser = ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=1000)
parser.add_argument("--save", action="store_true", help="update the manual's table")
arguments = parser.parse_args()

cells = []
jobs = (delayed(run)(*pairing, n, arguments.trials) for pairing in pairings() for n in SIZES)
for finished in Parallel(-1, batch_size=1, return_as="generator")(jobs):
    cells += finished
    for c in finished:
        print(f"{c.method:<33} {c.population:<22} n={c.n:<5} δ={c.delta:<5} {c.rate()}", flush=True)

rows, surprises = [], []
for method in [*METHODS, *NAIVE]:
    own = [cell for cell in cells if cell.method == method]
    worst = [max((c for c in own if c.delta == d), key=lambda c: c.failures) for d in DELTAS]
    fails = any(cell.exceeds_delta(SIGNIFICANCE / len(cells)) for cell in own)
    surprises += [method] * (fails != (method in NAIVE))
    rows.append([method, len(own), *(c.rate() for c in worst), "**false**" if fails else "holds"])
header = ["method", "cells", *(f"worst cell at δ = {delta}" for delta in DELTAS), "verdict"]
publish("audit", header, rows, save=arguments.save)
raise SystemExit(f"Unexpected verdicts: {surprises}" if surprises else 0)
