"""Greedy rounds: add the pooled voter that helps most, refit, and let the certificate stop."""

from collections.abc import Callable

import numpy as np

from skpacbayes._data.tables import Array
from skpacbayes._estimators.gaussian.margins import MarginProblem
from skpacbayes._estimators.gaussian.posterior import (
    Candidate,
    GaussianBound,
    calibrated_scale,
    convex_start,
    exponential,
    logistic,
    minimise_penalised,
    walk_scales,
)
from skpacbayes._theory.shares import SCALES, scale_share, subset_share
from .pool import Pool, sign_norm, with_voters

# Two voters can be worse than one and three better, so a run outlasts a few bad rounds.
_PATIENCE = 6
# A run is abandoned if this many more rounds at its latest pace would not beat the centre.
_HORIZON = 10
_SHORTLIST = 3
_EXPONENTIAL_C = (0.01, 0.1, 1.0)
_EXPONENTIAL_SCALE = 0.5  # the exponential loss is least at half the log-odds


class GreedyRun:
    """Adds voters from `pool` one at a time to `base`, the problem with none.

    The run is kept only if its bound falls below `to_beat`, the bound of the prior's own model
    or of whole-number weights (infinite if there is neither).
    """

    def __init__(
        self,
        base: MarginProblem,
        pool: Pool,
        bound: GaussianBound,
        loss: str,
        to_beat: float,
        has_centre: bool,
    ) -> None:
        self.base, self.pool, self.bound, self.loss, self.to_beat = base, pool, bound, loss, to_beat
        self.has_centre = has_centre
        self.support: list[int] = []
        self.rounds: list[Candidate] = []

    def run(self, max_rounds: int, advance: Callable[[int], object]) -> list[Candidate]:
        """The rounds up to the best one; none unless its certificate is below `to_beat`."""
        scale = min(self._stretch * calibrated_scale(self.base), 16) if self.has_centre else 0.0
        current, margin = Candidate(self.base.no_shift, scale, stretch=2 * self._stretch), 1.0
        while len(self.rounds) < min(max_rounds, len(self.pool.voters)) and self._goes_on():
            if self._is_stuck:
                current = convex_start(self.problem(self.support), current, self._stretch)
            # Most runs from a centre come to nothing, so they stay cheap until they pay.
            is_paying = self.to_beat == np.inf or min(self._values, default=np.inf) < self.to_beat
            shortlist = self._ranked(current, margin)[: _SHORTLIST if is_paying else 1]
            # A further voter adds noise to every score, so the weights grow to keep the margins.
            growth = sign_norm(len(self.support) + 1) / sign_norm(len(self.support))
            start = current._replace(shift=np.pad(growth * current.shift, ((0, 1), (0, 0))))
            trials = {i: self._refit([*self.support, i], start, margin) for i in shortlist}
            index = min(trials, key=lambda i: round(trials[i][0].value, 6))
            current, margin = trials[index]
            self.support.append(index)
            self.rounds.append(current)
            advance(1)
        return self._accepted(margin)

    def problem(self, support: list[int]) -> MarginProblem:
        """The problem whose features are the answers of the pool's voters at these positions."""
        return with_voters(self.base, self.pool.columns(support))

    @property
    def _values(self) -> list[float]:
        return [candidate.value for candidate in self.rounds]

    @property
    def _stretch(self) -> float:
        """The multiple of log-odds to start from. Around a centre, the margin bound wants more."""
        return 4.0 if self.has_centre else 1.0

    @property
    def _is_stuck(self) -> bool:
        """Whether the last round brought no new best, so that the probit loss may be flat here."""
        values = [min(self.to_beat, 1.0), *self._values]
        return self.loss == "probit" and not values[-1] < min(values[:-1], default=0)

    def _goes_on(self) -> bool:
        values = self._values
        if len(values) < 2:
            return True
        pace = max(values[-2] - values[-1], 0)
        is_hopeless = min(*values, values[-1] - _HORIZON * pace) >= self.to_beat
        return not is_hopeless and len(values) - 1 - int(np.argmin(values)) < _PATIENCE

    def _accepted(self, margin: float) -> list[Candidate]:
        if min(self._values, default=np.inf) >= self.to_beat:
            return []
        *earlier, last = self.rounds[: 1 + int(np.argmin(self._values))]

        def refit_at(scale: float, shift: Array) -> Candidate:
            return self._refit(self.support[: len(shift)], Candidate(shift, scale), margin)[0]

        return [
            *earlier,
            walk_scales(refit_at, last) if self.has_centre and self.loss == "probit" else last,
        ]

    def _ranked(self, current: Candidate, margin: float) -> list[int]:
        """The unused voters, first those along which the loss falls fastest."""
        problem = self.problem(self.support)
        if self.loss == "probit" and not self._is_stuck:
            per_score = self.bound.slope(problem, current, margin).per_score
        else:
            loss = logistic if self.loss == "probit" else exponential
            slopes = loss(problem.margins(current.shift, current.scale) / current.stretch)[1]
            per_score = problem.per_score(slopes * problem.units.weights[:, None])
        return self.pool.steepest(per_score, self.support)

    def _refit(
        self, support: list[int], start: Candidate, margin: float
    ) -> tuple[Candidate, float]:
        problem = self.problem(support)

        def paid(candidate: Candidate) -> Candidate:
            line = subset_share(len(support), len(self.pool.voters))
            scale = (scale_share(candidate.scale),) if self.has_centre else ()
            return candidate._replace(ledger=(line, *scale))

        if self.loss == "exponential":
            return self._refit_exponential(problem, start, paid)
        if self._is_stuck:
            start = convex_start(problem, start, self._stretch)
        return self.bound.certified(problem, self.bound.minimise(problem, paid(start), margin))

    def _refit_exponential(
        self, problem: MarginProblem, start: Candidate, paid: Callable[[Candidate], Candidate]
    ) -> tuple[Candidate, float]:
        """The loss fixes the classifier; stretching its weights changes only the certificate."""
        scale, shift = _EXPONENTIAL_SCALE * self.has_centre, start.shift / start.stretch
        results = []
        for C in _EXPONENTIAL_C:
            shift = minimise_penalised(problem, exponential, C, scale, shift).shift
            for stretch in (each / _EXPONENTIAL_SCALE for each in SCALES[1:6]):
                stretched = Candidate(stretch * shift, stretch * scale, stretch=stretch)
                results.append(self.bound.certified(problem, paid(stretched)))
        return min(results, key=lambda result: result[0].value)
