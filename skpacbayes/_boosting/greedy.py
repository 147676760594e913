"""Greedy rounds: add the pooled voter that helps most, refit, and let the certificate stop."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from .._claims.claim import subset_share
from .._claims.gaussian import SCALES, scale_share
from .._posterior.gaussian import (
    Candidate,
    GaussianBound,
    calibrated_scale,
    exponential,
    logistic,
    minimise_penalised,
    walk_scales,
)
from .._statistics.margins import MarginProblem
from .pool import Pool, sign_features, sign_norm

# Two voters can be worse than one and three better, so a run outlasts a few bad rounds.
_PATIENCE = 6
# A run is abandoned if this many more rounds at its latest pace would not beat the centre.
_HORIZON = 10
_SHORTLIST = 3
_CONVEX_C = 0.3
_EXPONENTIAL_C = (0.01, 0.1, 1.0)
_EXPONENTIAL_SCALE = 0.5  # the exponential loss is least at half the log-odds


@dataclass
class GreedyRun:
    """`base` has no features yet, and the centre's scores in log-odds if `has_centre`."""

    base: MarginProblem
    pool: Pool
    bound: GaussianBound
    loss: str
    has_centre: bool
    support: list[int] = field(default_factory=list)
    rounds: list[Candidate] = field(default_factory=list)

    def run(
        self, to_beat: float, max_rounds: int, advance: Callable[[int], object]
    ) -> list[Candidate]:
        """The rounds up to the best one; none unless its certificate is below `to_beat`."""
        scale = max(min(4 * calibrated_scale(self.base), 16), 0.5) if self.has_centre else 0.0
        current, margin = Candidate(self.base.no_shift, scale), 1.0
        while len(self.rounds) < min(max_rounds, len(self.pool.voters)) and self._goes_on(to_beat):
            if self._is_stuck:
                current = self._convex_start(self.problem(self.support), current)
            shortlist = self._shortlist(current, margin)
            if self.has_centre and min((r.value for r in self.rounds), default=np.inf) >= to_beat:
                shortlist = shortlist[:1]  # most such runs come to nothing, and should be cheap
            # A further voter adds noise to every score, so the weights grow to keep the margins.
            growth = sign_norm(len(self.support) + 1) / sign_norm(len(self.support))
            start = current._replace(shift=np.pad(growth * current.shift, ((0, 1), (0, 0))))
            trials = {i: self._refit([*self.support, i], start, margin) for i in shortlist}
            index = min(trials, key=lambda i: trials[i][0].value)
            current, margin = trials[index]
            self.support.append(index)
            self.rounds.append(current)
            advance(1)
        return self._accepted(to_beat, margin)

    def problem(self, support: list[int]) -> MarginProblem:
        columns = np.array([self.pool.column(i) for i in support], np.int8)
        matrix, norm = columns.reshape(-1, len(self.base.labels)).T, sign_norm(len(support))
        scaled = {"norms": norm * self.base.norms, "centre": norm * self.base.centre}
        return replace(self.base, features=sign_features(matrix), **scaled)

    @property
    def _is_stuck(self) -> bool:
        """The probit loss is flat on rows that are far wrong, so it cannot see how to mend them."""
        values = [1.0, *(candidate.value for candidate in self.rounds)]
        has_improved = len(values) > 1 and values[-1] < min(values[:-1])
        return self.loss == "probit" and not self.has_centre and not has_improved

    def _convex_start(self, problem: MarginProblem, start: Candidate) -> Candidate:
        if not start.shift.size:
            return start
        return minimise_penalised(problem, logistic, _CONVEX_C, 0.0, start.shift, 1e-4)

    def _goes_on(self, to_beat: float) -> bool:
        values = [candidate.value for candidate in self.rounds]
        if len(values) < 2:
            return True
        pace = max(values[-2] - values[-1], 0)
        is_hopeless = min(*values, values[-1] - _HORIZON * pace) >= to_beat
        return not is_hopeless and len(values) - 1 - np.argmin(values) < _PATIENCE

    def _accepted(self, to_beat: float, margin: float) -> list[Candidate]:
        if not self.rounds:
            return []
        count = 1 + int(np.argmin([candidate.value for candidate in self.rounds]))
        *earlier, last = self.rounds[:count]
        if self.has_centre and self.loss == "probit" and last.value < to_beat:
            last = walk_scales(
                lambda scale, shift: self._refit(
                    self.support[:count], last._replace(shift=shift, scale=scale), margin
                )[0],
                last,
            )
        return [*earlier, last] if last.value < to_beat else []

    def _shortlist(self, current: Candidate, margin: float) -> list[int]:
        """The voters along which the loss falls fastest."""
        problem = self.problem(self.support)
        if self.loss == "probit" and current.value < 1:
            per_score = self.bound.slope(problem, current, margin).per_score
        else:
            margins = problem.margins(current.shift, current.scale)
            slopes = (logistic if self.loss == "probit" else exponential)(margins / self._stretch)[
                1
            ]
            per_score = problem.per_score(slopes * problem.units.weights[:, None])
        per_score = per_score / (np.abs(per_score).max() or 1.0)
        steepness = np.linalg.norm(2 * self.pool.sums(per_score) - per_score.sum(axis=0), axis=1)
        steepness[self.support] = -1
        order = np.argsort(-steepness, kind="stable")[:_SHORTLIST]
        return [int(i) for i in order if steepness[i] >= 0]

    @property
    def _stretch(self) -> float:
        return self.rounds[-1].stretch if self.rounds else 1.0

    def _refit(
        self, support: list[int], start: Candidate, margin: float
    ) -> tuple[Candidate, float]:
        problem = self.problem(support)

        def paid(candidate: Candidate) -> Candidate:
            line = subset_share(len(support), len(self.pool.voters), "pooled voters")
            scale = (scale_share(candidate.scale),) if self.has_centre else ()
            return candidate._replace(ledger=(line, *scale))

        if self.loss == "exponential":
            return self._refit_exponential(problem, start, paid)
        if self._is_stuck:
            start = self._convex_start(problem, start)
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
