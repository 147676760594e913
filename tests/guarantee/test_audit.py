"""A quick, seeded part of the coverage audit."""

import pytest

from benchmarks.audit.cases import CASES
from benchmarks.audit.cells import is_naive, pairings, run

VALID = [pair for pair in pairings() if not is_naive(pair[0]) and pair[1] != "pure noise"]
NAIVE = [method for method in dict(pairings()) if is_naive(method)]


@pytest.mark.parametrize(("method", "population"), VALID)
def test_our_workflows_fail_no_more_often_than_delta(method, population):
    assert not any(cell.exceeds_delta(0.001) for cell in run(method, population, n=100, trials=20))


@pytest.mark.parametrize("method", NAIVE)
def test_each_naive_workflow_fails_more_often_somewhere(method):
    trials = 100 if method in CASES else 20
    populations = (population for title, population in pairings() if title == method)
    cells = (cell for each in populations for cell in run(method, each, n=100, trials=trials))
    assert any(cell.exceeds_delta(0.001) for cell in cells)
