"""The Gibbs classifier."""

import math
from functools import partial
from typing import Any

import numpy as np

from .._accounting.claim import Claim, total_nats
from .._accounting.vote import doubled, vote_claims
from .._data.reproduction import sample_of
from .._data.row_keys import keyed_uniforms
from .._data.split import draw_seed, generator
from .._data.tables import Array, Table, bytes_per_row, take_rows
from .._parameters import check_option
from .._posterior.exponential import divergence
from .._posterior.gibbs import GibbsBound, boltzmann_divergence, boltzmann_posterior
from .._posterior.simplex import minimise_vote_bound
from .._statistics.ballots import settled
from .._statistics.repeats import drawn_labels, find_repeats
from .._theorems.localised import boltzmann_kl
from .._warn import warn
from ..voters import VoterSet
from .base_voting import VotingEstimator

_SHARED_DRAWS = (
    "Rows that are equal in float32 share a draw. Rows that repeat enough for that to matter do so "
    "among the scored rows too, and are then paid for."
)


class GibbsClassifier(VotingEstimator):
    """Predicts with one voter, drawn for each row from the posterior that minimises the bound.

    The posterior is Q(h) ∝ P(h) exp(−β r̂(h)), the exact minimiser of each inequality. The draw
    is keyed on the fitted seed and the row, so a row gets the same answer in any batch. Where
    rows repeat so often that their shared draws matter, `bound_` is widened by what that can cost.

    Parameters
    ----------
    voters : VoterSet, default=None
        None means ``Bagged()``.
    inequality : str or callable, default="seeger"
        "seeger", "mcallester", "catoni", "catoni_linear", "catoni_lambda", "catoni_mixture" or
        "alquier"; or a convex divergence, as for `skpacbayes.bounds.general`.
    prior : {"uniform", "learned", "boltzmann"} or array-like, default="uniform"
        "learned" fits the weights on the prior rows. "boltzmann" favours the voters whose true
        risk is low; it needs "seeger" and voters that saw no bound row. An array gives weights.
    C : float or "auto", default="auto"
        The constant of Catoni's forms. "auto" takes the best of a grid and pays for it.
    lam : float or "auto", default="auto"
        The same for Alquier's λ.
    inverse_temperature : float or "auto", default="auto"
        The same for the Boltzmann prior.
    per_class : bool, default=False
        Whether to bound each class's error rate too.
    delta : float, default=0.05
        The probability with which a certificate may fail.
    prior_size : "auto", float or int, default="auto"
        The fraction or count of rows (or groups) that the voters and the prior may use.
    n_jobs : int, default=None
        The number of joblib workers. It never changes the result.
    random_state : int, RandomState or None, default=None
        Seeds the split, the voters and the draws.
    verbose : int, default=0
        Whether to show a progress bar, which needs tqdm.

    Attributes
    ----------
    bound_ : float
        The error rate of the randomised `predict` is at most this, with probability 1 − δ.
    certificate_ : Certificate
        The same, with its theorem, numbers and assumptions.
    certificates_ : dict of Certificate
        "gibbs", which is `certificate_`; "fresh_draws", for `sample_predictions`; and bounds on
        this posterior's majority vote. Each holds at δ alone.
    class_certificates_ : dict of Certificate
        With `per_class`, one for each label. They hold together.
    voters_, voter_names_ : list
        The fitted voters, and a name for each.
    posterior_, prior_ : ndarray
        Their weights. A Boltzmann prior is unknown, and None.
    kl_ : float
        The KL term that was charged.
    prior_rows_ : ndarray of bool
        The rows that were set aside for the prior.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> model = GibbsClassifier(random_state=0).fit(*load_breast_cancer(return_X_y=True))
    >>> model.bound_ < 0.15
    True
    """

    _keeps_units_ = False  # in models that release 0.1 stored

    def __init__(
        self,
        voters: VoterSet | None = None,
        *,
        inequality: Any = "seeger",
        prior: Any = "uniform",
        C: float | str = "auto",
        lam: float | str = "auto",
        inverse_temperature: float | str = "auto",
        per_class: bool = False,
        delta: float = 0.05,
        prior_size: float | str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.voters = voters
        self.inequality = inequality
        self.prior = prior
        self.C = C
        self.lam = lam
        self.inverse_temperature = inverse_temperature
        self.per_class = per_class
        self.delta = delta
        self.prior_size = prior_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def label_distribution(self, X: Table) -> Array:
        """The probability with which `predict` gives each of `classes_`, for each row of X."""
        return self._distribution(self._check_X(X))

    def predict(self, X: Table) -> Array:
        """The answer of a voter drawn from the posterior, for each row of X."""
        X = self._check_X(X)
        return self.classes_[drawn_labels(self._distribution(X), self._draws(X))]

    def sample_predictions(self, X: Table, random_state: Any = None) -> Array:
        """Like `predict`, with a fresh draw for every row, repeated or not.

        ``certificates_["fresh_draws"]`` covers these exactly, provided that calls do not share a
        seed: leave `random_state` at None, or pass one ``RandomState`` to all of them.
        """
        chances = self.label_distribution(X)
        return self.classes_[drawn_labels(chances, generator(random_state).random(len(chances)))]

    def _draws(self, X: Table) -> Array:
        draw = partial(keyed_uniforms, seed=self._seed_, keeps_units=self._keeps_units_)
        return self._by_blocks(draw, X, 8 * bytes_per_row(X))

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any) -> Array:
        bound = GibbsBound(self.inequality, self.C, self.lam, self.delta)
        self._check_prior()
        task, nats = self._prepare(X, y, prior_rows, groups), total_nats(self.delta, ())
        self._seed_, self._keeps_units_ = draw_seed(task.rng), True
        self._assumptions_ += (_SHARED_DRAWS,)
        table, prior = self._assemble(
            task,
            lambda tables, uniform: minimise_vote_bound("factor2", tables, uniform, nats).weights,
        )
        risks, n = table.tables.risks, table.tables.n
        if self._has_prior("boltzmann"):
            temperature = self.inverse_temperature
            self.posterior_, gibbs = boltzmann_posterior(risks, prior, n, temperature, self.delta)
            paid = total_nats(self.delta, gibbs.ledger)
            self.prior_ = None
            self.kl_ = float(boltzmann_kl(gibbs.inputs["inverse_temperature"], n, paid))
            kl_term, ledger = boltzmann_divergence(gibbs), gibbs.ledger
        else:
            self.posterior_, gibbs = bound.minimise(risks, prior, n)
            self.prior_, self.kl_ = prior, float(divergence(self.posterior_, prior))
            kl_term, ledger = {"kl": self.kl_}, ()
        votes = vote_claims(table.tables.at(self.posterior_), kl_term)
        claims = {name: claim.paying(*ledger) for name, claim in votes.items()}
        claims |= {"gibbs": gibbs, "factor2": doubled(gibbs)}
        X_bound = take_rows(task.X, task.split.bound) if task.split.is_prior.any() else task.X
        draws = self._draws(X_bound)

        def widened(fresh: Claim, rows: Array, risk: float, classes: int = 1) -> Claim:
            value = fresh.value(self.delta / classes)
            if value == 1:
                return fresh
            positions = np.flatnonzero(rows)
            repeats = find_repeats(
                draws[rows],
                lambda some: self._distribution(take_rows(X_bound, positions[some])),
                table.labels[rows],
                table.units.subset(rows),
                (value - risk) / math.sqrt(2 * math.log(classes / self.delta)),
            )
            if repeats is None:
                return fresh
            inputs = {"inequality": fresh.theorem, **fresh.inputs, **repeats._asdict()}
            return Claim("shared_draws", inputs, fresh.ledger)

        reported = widened(gibbs, np.ones(len(draws), bool), self.posterior_ @ risks)
        claims |= {"gibbs": reported, "fresh_draws": gibbs}
        self._publish(reported, claims, self._statement(self._predictor("gibbs")), self._remedy())
        if reported is not gibbs:
            warn(
                "Many rows repeat, and in predict equal rows share a draw, so bound_ was widened "
                f"from {gibbs.value(self.delta):.3g} to {self.bound_:.3g}. The smaller bound is "
                "certificates_['fresh_draws'], and holds for sample_predictions."
            )

        def claim_on(rows: Array) -> Claim:
            moments = table.subset(rows).tables.at(self.posterior_)
            fresh = bound.restated(gibbs, moments.risk, moments.n, math.log(len(self.classes_)))
            return widened(fresh, rows, moments.risk, len(self.classes_))

        self._publish_classes(table.labels, claim_on)
        chances = settled(self._counted_tally(task, table, self.posterior_))
        return self.classes_[drawn_labels(chances, draws[sample_of(len(draws))])]

    def _predictor(self, claim_name: str) -> str:
        if claim_name == "fresh_draws":
            return "sample_predictions, which draws a voter afresh for every row"
        return super()._predictor(claim_name)

    def _check_prior(self) -> None:
        if isinstance(self.prior, str):
            check_option("prior", self.prior, ("uniform", "learned", "boltzmann"))
        if self._has_prior("boltzmann") and self._is_out_of_bag():
            raise ValueError(
                "No theorem covers prior='boltzmann' with Bagged voters: the prior would depend on "
                "the rows that score them. Use Stumps, HeldOut, Prefit or Precomputed."
            )
        if self._has_prior("boltzmann") and self.inequality != "seeger":
            raise ValueError(
                "prior='boltzmann' needs inequality='seeger': its KL term is bounded on that "
                "theorem's own event."
            )
