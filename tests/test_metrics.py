"""The scorers and the empirical values."""

import numpy as np
import pytest

from skpacbayes import MajorityVoteClassifier, metrics
from skpacbayes.voters import Precomputed


def test_empirical_metrics_by_counting():
    votes, y = np.array([[0, 0], [0, 1], [1, 1], [1, 1], [1, 1]]), np.array([0, 0, 0, 1, 1])
    model = MajorityVoteClassifier(Precomputed(), objective="occam").fit(votes, y)
    assert metrics.empirical_gibbs_risk(model, votes, y) == pytest.approx(0.3)
    assert metrics.empirical_joint_error(model, votes, y) == pytest.approx(0.25)
    assert metrics.empirical_disagreement(model, votes, y) == pytest.approx(0.1)
    assert metrics.empirical_c_bound(model, votes, y) == pytest.approx(1 - 0.16 / 0.8)
    assert metrics.empirical_c_bound(model, votes, y + 5) == 1
