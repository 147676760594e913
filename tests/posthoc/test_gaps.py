"""Gaps and ratios between subgroups."""

from itertools import permutations

import numpy as np
import pytest

from skpacbayes import prediction_report
from ..recomputed.formulas import binomial_tail, independent_parts

RNG, N = np.random.default_rng(0), 900
Y, ROWS = RNG.integers(2, size=N), np.arange(N)
CHOSEN = 1 * (RNG.random(N) < 0.2 + 0.5 * Y + 0.1 * (ROWS % 2))
GAP, RATIO = "selection_rate gap by subgroup", "selection_rate ratio by subgroup"


def alone(by, **options):
    """The gap and the ratio, each at the whole of δ."""
    options |= {"metrics": "error", "gaps": "selection_rate", "require": {GAP: 0.2, RATIO: 0.8}}
    report = prediction_report(Y, CHOSEN, by=by, **options)
    assert report.verify()
    return report.requirements.values()


def counts(size):
    return [(CHOSEN[k::size].sum(), len(CHOSEN[k::size])) for k in range(size)]


@pytest.mark.parametrize("size", [2, 3])
def test_few_subgroups_get_the_worst_pair_of_independent_samples(size):
    pairs = [[first, (n - k, n)] for first, (k, n) in permutations(counts(size), 2)]
    gap, ratio = alone(ROWS % size)
    widest = max(independent_parts(lambda a, b: a + b - 1, pair, 0.05) for pair in pairs)
    largest = max(independent_parts(lambda a, b: a / (1 - b), pair, 0.05) for pair in pairs)
    assert (gap.value, ratio.value) == pytest.approx((widest, 1 / largest), rel=1e-5)


@pytest.mark.parametrize(("size", "groups"), [(9, None), (2, ROWS)])
def test_many_subgroups_or_groups_set_the_highest_bound_against_the_lowest(size, groups):
    high = max(binomial_tail(k, n, 0.025) for k, n in counts(size))
    low = min(1 - binomial_tail(n - k, n, 0.025) for k, n in counts(size))
    gap, ratio = alone(ROWS % size, groups=groups, by_values=range(size))
    assert (gap.value, ratio.value) == pytest.approx((high - low, low / high), rel=1e-5)


def test_the_observed_figures_are_the_range_of_the_subgroups_rates():
    by, gaps = ROWS % 4, ["selection_rate", "recall", "specificity"]
    report = prediction_report(Y, CHOSEN, by=by, metrics="error", gaps=gaps)
    for name, rows in zip(gaps, (Y >= 0, Y == 1, Y == 0), strict=True):
        rates = [CHOSEN[rows & (by == k)].mean() for k in range(4)]
        assert report[f"{name} gap by subgroup"].estimate == pytest.approx(np.ptp(rates))
    rates = [k / n for k, n in counts(4)]
    assert report[RATIO].estimate == pytest.approx(min(rates) / max(rates))


def test_a_listed_subgroup_with_no_rows_could_have_any_rate():
    gap, ratio = alone(ROWS % 2, by_values=[0, 1, 2])
    assert gap.value > 0.5 and ratio.value == 0 and gap.estimate is None


def test_one_subgroup_shows_nothing():
    assert [each.is_vacuous for each in alone(0 * ROWS)] == [True, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "between subgroups"),
        ({"by": {}}, "between subgroups"),
        ({"by": ROWS % 2, "prevalence": {1: 0.1}}, "own class balance"),
        ({"by": ROWS % 2, "groups": ROWS // 3}, "fixed before"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ValueError, match=message):
        prediction_report(Y, CHOSEN, gaps="selection_rate", **options)
