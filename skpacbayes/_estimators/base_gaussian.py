"""What the classifiers with a Gaussian posterior share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._accounting.claim import Claim, Share, holdout_claim, total_nats
from .._accounting.gaussian import margin_claim, moment_claims
from .._accounting.vote import VOTE_BOUNDS, reported_claim
from .._data.reproduction import sample_of
from .._data.tables import Array, Table
from .._data.units import Units
from .._parameters import check_option
from .._posterior.gaussian import Candidate, GaussianBound
from .._statistics.margins import rival_margins, winners, wrong_weight
from .base import CertifiedClassifier

# How bound="auto" shares δ. The margin bound contains factor2 and is nearly always the smallest.
_SHARES_MOVED = {"margin": 0.8} | dict.fromkeys(VOTE_BOUNDS, 0.05)
_SHARES_OCCAM = {"occam": 0.9} | {name: part / 10 for name, part in _SHARES_MOVED.items()}
_REMEDY = "More rows, a learned prior, or features that predict better would help."


class Mean(NamedTuple):
    """A posterior and what it is charged."""

    posterior: Candidate
    kl: float
    occam: tuple[Share, ...] | None = None
    """Its cost under Occam's razor, if the prior rows fixed this very classifier."""
    unknown_prior: Mapping[str, Any] | None = None
    """What bounds the KL term, if that depends on δ."""


class Sample(NamedTuple):
    """The model's own scores on the bound rows."""

    scores: Array
    norms: Array
    labels: Array
    units: Units

    def subset(self, rows: Array) -> "Sample":
        return Sample(
            self.scores[rows], self.norms[rows], self.labels[rows], self.units.subset(rows)
        )


class GaussianClassifier(CertifiedClassifier):
    prior: str
    objective: str
    bound: str

    def decision_function(self, X: Table) -> Array:
        """Each class's score for each row of X; with two classes, the second's lead."""
        scores = self._scores_and_norms(self._check_X(X))[0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Table) -> Array:
        """The class with the highest score under the posterior's mean, for each row of X."""
        codes = winners(self._scores_and_norms(self._check_X(X))[0])
        return self.classes_[codes]

    def _scores_and_norms(self, X: Table) -> tuple[Array, Array]:
        raise NotImplementedError

    def _wrong_weight(self, X: Table, labels: Array) -> Array:
        return wrong_weight(rival_margins(*self._scores_and_norms(X), labels))

    def _can_keep_centre(self) -> bool:
        """Whether the fit may end at the prior's own model, which Occam's bound covers."""
        return self.prior == "learned" and self.objective in ("auto", "occam")

    def _check_bounds(self) -> GaussianBound:
        for name in ("objective", "bound"):
            value = check_option(
                name, getattr(self, name), ("auto", "margin", "occam", *VOTE_BOUNDS)
            )
            if value == "occam" and not self._can_keep_centre():
                raise ValueError(
                    f"{name}='occam' covers only the model learned on the prior rows. It needs "
                    "prior='learned', objective='auto' or 'occam', and no fixed C."
                )
        self._shares_ = _SHARES_OCCAM if self._can_keep_centre() else _SHARES_MOVED
        name = self.objective if self.objective in VOTE_BOUNDS else "margin"
        return GaussianBound(
            name, self.delta * (self._shares_[name] if self._can_keep_centre() else 1)
        )

    def _claims(self, mean: Mean, sample: Sample) -> dict[str, Claim]:
        scores, norms, labels, units = sample
        margins, paid = rival_margins(scores, norms, labels), mean.posterior.ledger
        nats = mean.kl + total_nats(self.delta, paid)
        kl_term = mean.unknown_prior or {"kl": mean.kl}
        claims = moment_claims(margins, units, units.n, kl_term)
        claims["margin"] = margin_claim(
            margins, units, units.n, kl_term, mean.posterior.scale, nats
        )
        claims = {name: claim.paying(*paid) for name, claim in claims.items()}
        if mean.occam is not None:
            tested = holdout_claim(
                units.mean(winners(scores) != labels), units.n, grouped=self._grouped_
            )
            claims["occam"] = tested.paying(*mean.occam)
        return claims

    def _reported(self, claims: dict[str, Claim]) -> Claim:
        return reported_claim(claims, self.bound, self._shares_, self.delta)

    def _certify(self, mean: Mean, sample: Sample) -> Array:
        claims, remedy = self._claims(mean, sample), _REMEDY
        if self.bound == "occam" and mean.occam is None:
            remedy = "The fit left the prior's model, which alone it covers; use objective='occam'."
        self.kl_, self._errors_ = mean.kl, int(np.sum(winners(sample.scores) != sample.labels))
        self._publish(
            self._reported(claims), claims, self._statement(self._predictor("mean")), remedy
        )
        self._publish_classes(
            sample.labels, lambda rows: self._reported(self._claims(mean, sample.subset(rows)))
        )
        return self.classes_[winners(sample.scores[sample_of(len(sample.labels))])]

    def _predictor(self, claim_name: str) -> str:
        if claim_name == "gibbs":
            return "the Gibbs classifier, which draws new weights from the posterior for each row"
        return f"the fitted {type(self).__name__}, which predicts with the posterior's mean"
