"""The theorems of docs/theorems.md, by direct sums and plain root finding."""

from functools import cache
from math import exp, log, sqrt

import numpy as np
from scipy.integrate import quad
from scipy.linalg import expm
from scipy.optimize import brentq, minimize_scalar
from scipy.special import gammaln, logsumexp, rel_entr
from scipy.stats import beta, binom, hypergeom


def largest(excess, low, high=1 - 1e-15):
    """The largest p in [low, high] at which an increasing `excess` is at most 0."""
    return high if excess(high) <= 0 else brentq(excess, low, high, xtol=1e-14)


def maximum(function, low, high):
    grid = np.linspace(low, high, 41)
    values = [function(x) for x in grid]
    best = int(np.argmax(values))
    cell = grid[max(best - 1, 0)], grid[min(best + 1, 40)]
    refined = minimize_scalar(lambda x: -function(x), bounds=cell, options={"xatol": 1e-10})
    return max(values[best], -refined.fun)


def coin_kl(q, p):
    return rel_entr(q, p) + rel_entr(1 - q, 1 - p)


def kl_upper(q, radius):
    return largest(lambda p: coin_kl(q, p) - radius, q) if radius > 0 else q


@cache
def xi(n):
    k = np.arange(n + 1)
    return binom.pmf(k, n, k / n).sum()


def seeger(risk, kl, n, delta):
    return kl_upper(risk, (kl + log(xi(n) / delta)) / n)


def mcallester(risk, kl, n, delta):
    return risk + sqrt((kl + log(xi(n) / delta)) / (2 * n))


def catoni(risk, kl, n, delta, C):
    return (1 - exp(-C * risk - (kl - log(delta)) / n)) / (1 - exp(-C))


def catoni_linear(risk, kl, n, delta, C):
    return (C * risk + (kl - log(delta)) / n) / (1 - exp(-C))


def catoni_lambda(risk, kl, n, delta, C):
    lam = 1 / C
    return (risk + lam * (kl - log(delta)) / n) / (1 - 1 / (2 * lam))


def catoni_localised(risks, posterior, n, delta, C):
    """From each voter's risk, under a uniform P."""
    gain, c = 1 - exp(-C), C / 2
    beta = n * gain / 20
    w = beta / (n * (exp(c) - 1))
    right = n * C * posterior @ risks + rel_entr(posterior, 1 / len(risks)).sum()
    right += log(np.mean(np.exp(-n * w * c * risks))) - (1 + w) * log(delta)
    return largest(lambda r: -n * log(1 - r * gain) - beta * r - right, 0)


def alquier(risk, kl, n, delta, lam):
    return risk + (kl - log(delta) + lam**2 / (8 * n)) / lam


def catoni_mixture(risk, kl, n, delta):
    C = np.geomspace(10, min(4 / sqrt(n), 1), 48)

    def excess(p):
        divergences = -np.log(1 - p * (1 - np.exp(-C))) - C * risk
        return np.logaddexp.reduce(n * divergences) - log(len(C)) - kl + log(delta)

    return largest(excess, risk)


def general(risk, kl, n, delta, divergence):
    k = np.arange(n + 1)
    log_moment = maximum(
        lambda p: logsumexp(binom.logpmf(k, n, p) + n * divergence(k / n, p)), 1e-9, 1 - 1e-9
    )
    return largest(lambda p: n * divergence(risk, p) - kl + log(delta) - log_moment, risk)


def boltzmann_kl(temperature, n, delta):
    return temperature * sqrt(2 * log(xi(n) / delta) / n) + temperature**2 / (2 * n)


def binomial_tail(errors, n, delta):
    return largest(lambda p: delta - binom.cdf(errors, n, p), 0)


def chernoff(risk, n, delta):
    return kl_upper(risk, -log(delta) / n)


def cantelli(risk, disagreement):
    return 1 - (1 - 2 * risk) ** 2 / (1 - 2 * disagreement) if risk < 0.5 else 1.0


def c_bound_joint(joint_error, disagreement, kl, n, delta, monotone=False):
    """The largest C-bound in the region, along its upper edge. The package solves the dual."""
    radius = (2 * kl + log((xi(n) + n) / delta)) / n

    def at(d):
        # The chain rule: first whether a pair disagrees, and if not, whether both err.
        left = (radius - coin_kl(disagreement, d)) / (1 - disagreement)
        e = (1 - d) * kl_upper(joint_error / (1 - disagreement), left)
        # Where d > 2e the C-bound falls as W rises, so an upper bound on W gives only tandem.
        return 4 * e if monotone and d > 2 * e else cantelli(e + d / 2, d)

    return maximum(at, 1 - kl_upper(1 - disagreement, radius), kl_upper(disagreement, radius))


def hypergeometric_tail(errors, n, n_new, delta):
    unseen = np.arange(n_new + 1)
    return unseen[hypergeom.cdf(errors, n + n_new, errors + unseen, n) >= delta].max() / n_new


def _batch_divergence(q, p, n, n_new):
    if n < 0.4 * (n + n_new):
        return coin_kl(q, p)
    on_new_rows = np.clip(((n + n_new) * p - n * q) / n_new, 0, 1)
    return coin_kl(q, p) + n_new / n * coin_kl(on_new_rows, p)


@cache
def _log_batch_moment(n, n_new):
    def log_ways(total, chosen):
        return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)

    old, new = np.ogrid[: n + 1, : n_new + 1]  # the errors on each side
    log_chances = log_ways(n, old) + log_ways(n_new, new) - log_ways(n + n_new, old + new)
    gains = n * _batch_divergence(old / n, (old + new) / (n + n_new), n, n_new)
    return log(np.bincount((old + new).ravel(), np.exp(log_chances + gains).ravel()).max())


def transductive(risk, kl, n, n_new, delta):
    """The Gibbs risk on the labelled and the new rows together."""
    radius = (kl - log(delta) + _log_batch_moment(n, n_new)) / n
    return largest(lambda p: _batch_divergence(risk, p, n, n_new) - radius, risk)


def gaffke(losses, delta, weights=1.0):
    """On E losses / E weights, from the rows themselves and an inverse Laplace transform."""
    lost, weights = (np.append(own, 1.0) for own in np.broadcast_arrays(losses, weights))

    def excess(t):
        terms = (lost - t * weights) / np.linalg.norm(lost - t * weights)

        def log_wave(s):
            return -np.log(1 - s * terms).sum() - np.log(s)

        # Along a line through the saddle point, the integral stays accurate at a tiny δ.
        saddle = minimize_scalar(log_wave, bounds=(0, 1 / terms.max()), method="bounded")

        def wave(u):
            return np.exp(log_wave(saddle.x + 1j * u) - saddle.fun).real

        area = quad(wave, 0, np.inf, epsabs=1e-11, epsrel=1e-11, limit=500)[0]
        return np.log(delta * np.pi / area) - saddle.fun

    observed = lost[:-1].sum() / weights[:-1].sum()
    return largest(excess, observed, min(observed + 5 / sqrt(weights.sum()), 1 - 1e-9))


def independent_parts(formula, counts, delta, importance=1.0):
    """The largest `formula` of binomial tails that Fisher's method allows, over its whole grid.

    `counts` has each part's errors and rows.
    """
    errors, n = np.transpose(counts)
    scales = importance / np.sqrt(n)
    stages = np.diag(-1 / scales) + np.diag(1 / scales[:-1], 1)  # a sum of waiting times

    def tail(q):  # in short steps, or an old SciPy overflows
        return np.linalg.matrix_power(expm(q * stages / 256), 256)[0].sum()

    quantile = brentq(lambda q: tail(q) - delta, 0, 20 * scales.sum())
    steps = np.indices([256] * (len(n) - 1)).reshape(len(n) - 1, -1)
    steps = np.vstack([steps, 255 - steps.sum(axis=0)])
    deltas = np.exp(-np.outer(quantile / scales, np.arange(1, 257) / 256))
    tails = beta.isf(deltas, errors[:, None] + 1, (n - errors)[:, None])
    return formula(*np.take_along_axis(tails, steps[:, steps[-1] >= 0], axis=1)).max()


def bentkus(risk, n, delta):
    sums, t = np.arange(n + 1), np.arange(int(risk * n) + 1, n + 1)
    gaps = np.maximum(t[:, None] - sums, 0) / (t[:, None] - risk * n)
    return largest(lambda p: delta - np.min(gaps @ binom.pmf(sums, n, p)), risk)
