"""A quick, seeded part of the coverage audit."""

import pytest

from benchmarks.audit.cells import pairings, run
from benchmarks.audit.methods import NAIVE


@pytest.mark.parametrize(
    ("method", "population"),
    [pairing for pairing in pairings() if pairing[0] in NAIVE or pairing[1] != "pure noise"],
)
def test_only_the_naive_workflows_fail_more_often_than_delta(method, population):
    cells = run(method, population, n=100, trials=20)
    assert any(cell.exceeds_delta(0.001) for cell in cells) == (method in NAIVE)
