"""A quick, seeded part of the coverage audit."""

import pytest

from benchmarks.audit.cases import CASES
from benchmarks.audit.cells import is_naive, pairings, run


@pytest.mark.parametrize(
    ("method", "population"),
    [pairing for pairing in pairings() if is_naive(pairing[0]) or pairing[1] != "pure noise"],
)
def test_only_the_naive_workflows_fail_more_often_than_delta(method, population):
    is_cheap_control = is_naive(method) and method in CASES
    cells = run(method, population, n=100, trials=100 if is_cheap_control else 20)
    assert any(cell.exceeds_delta(0.001) for cell in cells) == is_naive(method)
