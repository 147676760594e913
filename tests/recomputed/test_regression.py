"""PACBayesRidge."""

from itertools import pairwise
from math import pi, sqrt

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from skpacbayes import PACBayesRidge
from .checks import check_model, on_grid
from .formulas import betting, catoni_mixture
from .models import gaussian_kl, linear_features
from .rows import blobs
from .shares import DELTA

WIDTHS = 2.0 ** -np.arange(9)  # σ/clip


def noisy_loss(residuals, deviations, power):
    """The mean of min(|residual + noise|, 1)^power, by quadrature between its kinks."""
    nodes, weights = np.polynomial.legendre.leggauss(60)
    kinks = [np.clip((at - residuals) / deviations, -8, 8) for at in (-np.inf, -1, 0, 1, np.inf)]
    total = 0
    for low, high in pairwise(kinks):
        z = low + np.outer(nodes + 1, high - low) / 2
        losses = np.minimum(np.abs(residuals + deviations * z), 1) ** power
        total += weights @ (losses * norm.pdf(z)) * (high - low) / 2
    return total


def regression_rows(grouped):
    """Heavy tails, so that some rows lie outside the ball and some residuals are clipped."""
    rng, rows = np.random.default_rng(0), blobs(900, grouped=grouped)
    X = rng.standard_t(3, rows.X.shape)
    return rows._replace(X=X, y=7 + X @ [3, -2, 1, 0] + rng.standard_t(2, len(X)))


@pytest.mark.parametrize(("loss", "power"), [("absolute", 1), ("squared", 2)])
@pytest.mark.parametrize(
    ("params", "grouped", "shares"),
    [
        ({}, True, {"occam": 0.9, "mean": 0.1}),
        ({"clip": 15.0}, False, {"occam": 0.9, "mean": 0.1}),
        ({"prior": "zero"}, True, {"mean": 1}),
        ({"alpha": 2.0}, False, {"mean": 1}),
    ],
)
def test_ridge(loss, power, params, grouped, shares):
    model = PACBayesRidge(loss=loss, delta=DELTA, random_state=0, **params)
    training = regression_rows(grouped)
    stays_at_centre = not params
    rows = training.fit(model) if stays_at_centre else training.fit_with_a_poor_prior(model)
    prior = training.where(model.prior_rows_)
    clip = params.get("clip", 3 * prior.y.std())
    assert model.certificate_.max_loss == pytest.approx(clip**power, rel=1e-12)
    features = linear_features(model, training.X, rows.X)
    assert_allclose(features @ model.posterior_, model.predict(rows.X), atol=1e-9)
    residuals = (rows.y - model.predict(rows.X)) / clip
    radius = 1.25 * np.linalg.norm(linear_features(model, training.X, prior.X), axis=1).max()
    lengths = np.linalg.norm(features, axis=1) / radius
    assert lengths.max() > 1 or stays_at_centre

    width = on_grid(model.certificates_["mean"].inputs["noise"], WIDTHS)
    risk = rows.mean(np.where(lengths > 1, 1, noisy_loss(residuals, width * lengths, power)))
    kl = gaussian_kl(model) * (radius / (width * clip)) ** 2

    def gibbs(delta):
        return catoni_mixture(risk, kl, rows.n, delta / len(WIDTHS))

    discount = max(1 - power * width / sqrt(2 * pi), 0.5)
    bounds = {"gibbs": gibbs, "mean": lambda delta: gibbs(delta) / discount}
    assert (kl == 0) == stays_at_centre
    if stays_at_centre:
        clipped = rows.group_means(np.minimum(np.abs(residuals), 1) ** power)
        bounds["occam"] = lambda delta: betting(clipped, delta)
    assert check_model(model, bounds, shares) == ("occam" if stays_at_centre else "mean")
