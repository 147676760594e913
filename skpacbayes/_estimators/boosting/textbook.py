"""Boosting for a fixed number of rounds on C·Σ loss + KL, certified afterwards."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._estimators.gaussian.features import Features
from skpacbayes._estimators.gaussian.margins import MarginProblem
from skpacbayes._estimators.gaussian.posterior import (
    Candidate,
    GaussianBound,
    calibrated_scale,
    convex_start,
    exponential,
    logistic,
    minimise_penalised,
    probit,
    walk_scales,
)
from skpacbayes._theory.shares import SCALES, scale_share, subset_share
from .pool import Pool, sign_norm

_HALF = 0.5  # the exponential loss is least at half the log-odds
_FREE_SCALES = tuple(2 ** np.arange(-4, 5.1, 0.5))
# Earlier rounds only pick the next voter, so they need less precision than the last.
_ROUGHLY, _EXACTLY = 1e-3, 1e-12


class TextbookRun:
    """Each round adds the voter of `pool` along which the loss falls fastest, and refits all.

    `base` is the problem with no voter. The probit loss is taken on margins divided by the length
    of the ±1 answers, as in the certificate. The exponential loss is taken on plain ones, as in
    AdaBoost.
    """

    def __init__(
        self,
        base: MarginProblem,
        pool: Pool,
        bound: GaussianBound,
        loss: str,
        C: float,
        has_centre: bool,
    ) -> None:
        self.base, self.pool, self.bound, self.C = base, pool, bound, C
        self.has_centre, self.is_probit = has_centre, loss == "probit"
        self.support: list[int] = []

    def run(self, n_rounds: int, advance: Callable[[int], object]) -> list[Candidate]:
        """The posterior after each round."""
        n_rounds = min(n_rounds, len(self.pool.voters))
        scale = calibrated_scale(self.base) if self.is_probit else _HALF
        scale *= self.has_centre
        answers = np.empty((len(self.base.labels), n_rounds), order="F")
        problem, shift, rounds = self.base, self.base.no_shift, list[Candidate]()
        for count in range(1, n_rounds + 1):
            per_score = self._per_score(problem, shift, scale)
            self.support.append(self.pool.steepest(per_score, self.support)[0])
            answers[:, count - 1] = self.pool.columns(self.support[-1:])[:, 0]
            problem = self._problem(answers[:, :count])
            # The weights grow with the length of the answers, to keep the margins.
            start = np.pad(shift * sign_norm(count) / sign_norm(count - 1), ((0, 1), (0, 0)))
            tolerance = _EXACTLY if count == n_rounds else _ROUGHLY
            shift = self._refit(problem, Candidate(start, scale), tolerance)
            if self.is_probit:
                rounds.append(self._paid(Candidate(shift, scale)))
            else:
                last = rounds[-1].stretch if rounds else 1.0
                rounds.append(self._stretched(problem, shift, last * _HALF))
            advance(1)
        return rounds

    def _per_score(self, problem: MarginProblem, shift: Array, scale: float) -> Array:
        """The loss's derivative in the scores."""
        margins = problem.margins(shift, scale)
        losses, slopes = (probit if self.is_probit else exponential)(margins)
        if self.is_probit:  # it is flat where it is 1, as it is at first with many classes
            slopes[losses == 1] = logistic(margins[losses == 1])[1]
        return problem.per_score(slopes * problem.units.weights[:, None])

    def _refit(self, problem: MarginProblem, start: Candidate, tolerance: float) -> Array:
        if not self.is_probit:
            # On plain margins the weights are √T times smaller, and their KL T times.
            C = self.C * len(start.shift)
            return minimise_penalised(
                problem, exponential, C, start.scale, start.shift, tolerance
            ).shift
        found = (
            minimise_penalised(problem, probit, self.C, start.scale, each.shift, tolerance)
            for each in (start, convex_start(problem, start, 1.0, self.C))
        )
        return min(found, key=lambda each: each.value).shift

    def _problem(self, answers: Array) -> MarginProblem:
        norm, base = sign_norm(answers.shape[1]), self.base
        features = Features(answers, has_intercept=False)
        return replace(base, features=features, norms=norm * base.norms, centre=norm * base.centre)

    def _paid(self, posterior: Candidate) -> Candidate:
        line = subset_share(len(posterior.shift), len(self.pool.voters))
        scale = (scale_share(posterior.scale),) if self.has_centre else ()
        return posterior._replace(ledger=(line, *scale))

    def _stretched(self, problem: MarginProblem, shift: Array, first: float) -> Candidate:
        """The multiple of the classifier with the smallest bound. All of them predict alike."""

        def at(scale: float, _: object = None) -> Candidate:
            stretch = scale / _HALF
            found = self._paid(Candidate(stretch * shift, scale * self.has_centre, stretch=stretch))
            return self.bound.certified(problem, found)[0]._replace(scale=scale)

        best = walk_scales(at, at(first), SCALES[1:] if self.has_centre else _FREE_SCALES)
        return best._replace(scale=best.scale * self.has_centre)
