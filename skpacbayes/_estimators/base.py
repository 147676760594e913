"""What every certified estimator does around its own mathematics."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import ClassifierMixin, is_classifier
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from skpacbayes._certificate import Certificate, Quantity, Statement, sampling_assumptions
from skpacbayes._certificate.quantity import ERROR_RATE, limit_assumption
from skpacbayes._certificate.statement import warn_if_pooled_breaks
from skpacbayes._data.columns import warn_if_misaligned
from skpacbayes._data.labels import (
    as_column,
    check_labels,
    check_same_kind,
    encode,
    warn_of_unlabelled_rows,
)
from skpacbayes._data.limits import CLASSES, SCORES
from skpacbayes._data.parameters import DefaultParts, check_delta, check_flag
from skpacbayes._data.split import PriorNeed, Split, generator, split_rows
from skpacbayes._data.tables import Array, Table, as_table, column_names, row_blocks, take_rows
from skpacbayes._data.units import Units
from skpacbayes._data.warn import each_warning_once, warn
from skpacbayes._guards.digest import Digest
from skpacbayes._guards.nesting import Certified
from skpacbayes._guards.reproduction import Counted, check_reproduced, sample_of, settings_hash
from skpacbayes._guards.score_profile import are_unlike, score_profile
from skpacbayes._guards.training_rows import check_apart, check_unseen, warn_if_groups_are_missing
from skpacbayes._released.estimators import GROUPS_OBSTACLE, upgraded
from skpacbayes._theory.shares import Share
from skpacbayes._theory.solution import ScoredRows, Solution
from skpacbayes._theory.theorems import Claim

_MIN_PARALLEL_ROWS = 1000
_FEWER_CLASSES = "Merge classes, or fit another classifier and pass it to certify()."
_BLIND_SPLIT = "The prior rows were chosen blindly, as CertifiedPipeline chooses them."


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """Around a fit: an error or an interrupt leaves no fitted state, old or new."""

    def forget() -> None:
        for name in [name for name in vars(estimator) if name.endswith("_")]:
            delattr(estimator, name)

    forget()
    try:
        with each_warning_once():
            yield
    except BaseException:
        forget()
        raise


class Fit(NamedTuple):
    """What an estimator's `_fit` hands back to be certified."""

    solution: Solution
    rows: ScoredRows
    """The bound rows."""
    counted: Array
    """The predictions that `rows` holds, on `sample_of` them, which `predict` must repeat."""
    assumptions: tuple[str, ...] = ()
    """Beyond those that every certificate makes."""
    guarantees: Mapping[str, tuple[Quantity, Claim]] | None = None
    """For `guarantees_`: what the fit was required to meet."""
    others: Mapping[str, tuple[Quantity, Claim]] | None = None
    """For `certificates_`, beside the solution's claims."""


class Batch(NamedTuple):
    """What a fitted classifier says about new rows, for `certify_batch`."""

    size: int
    disagreement: float | None = None
    """With two classes, the sum over the rows of 2W(1 − W)."""
    repeats: int | None = None
    """If it predicts at random: the most rows that share one draw."""


class CertifiedEstimator(Certified, DefaultParts):
    """A subclass's `_fit` checks the input and calls a solver. This class certifies the result.

    All fitted state has a name that ends in an underscore, private state too.
    """

    __metadata_request__fit: ClassVar = {"prior_rows": True, "groups": True}

    delta: float
    prior_size: Any
    random_state: Any

    def fit(self, X: Table, y: Any, *, prior_rows: Any = None, groups: Any = None) -> Any:
        """Fit the posterior and certify it.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            Their targets.
        prior_rows : boolean array of shape (n_samples,), default=None
            The rows that the prior may use, in place of a random split of `prior_size`. They must
            be chosen without looking at X or y, and never divide a group.
        groups : array-like of shape (n_samples,), default=None
            The patient, device or other source of each row. Groups, not rows, are then taken to
            be independent. scikit-learn's own searches pass it on only with metadata routing.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_and_check(X, y, prior_rows, groups)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgraded(state))

    def _fit_and_check(self, X: Table, y: Any, prior_rows: Any, groups: Any, **more: Any) -> Any:
        with all_or_nothing(self):
            check_delta(self.delta)
            warn_if_misaligned(X=X, y=y, prior_rows=prior_rows, groups=groups)
            X = as_table(X)
            fit = self._fit(X, y, prior_rows, groups, **more)
            bound, n_rows = np.flatnonzero(~self.prior_rows_), X.shape[0]
            check_reproduced(lambda rows: self.predict(take_rows(X, rows)), bound, fit.counted)
            self._publish(fit, is_split_by_user=prior_rows is not None)
            self._counted_ = Counted(fit.counted, settings_hash(self))
            if is_classifier(self):
                self._profile_ = score_profile(self, take_rows(X, self._typical_rows(bound, fit)))
            units = Units.from_groups(groups, n_rows)
            self._digest_ = Digest.of(X, as_column(y, "y", n_rows, quiet=True), units)
        return self

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any) -> Fit:
        raise NotImplementedError

    def _typical_rows(self, bound: Array, fit: Fit) -> Array:
        """Some of the `bound` rows, which are like those that the certificate is about."""
        return bound[sample_of(len(bound))]

    def _publish(self, fit: Fit, *, is_split_by_user: bool) -> None:
        """Turn the solution's claims into the public certificates."""
        solution, has_groups = fit.solution, fit.rows.units.has_groups
        assumptions = (
            self._sampling(grouped=has_groups)
            + (_BLIND_SPLIT,) * is_split_by_user
            + fit.assumptions
        )

        def statement(name: str, quantity: Quantity | None = None) -> Statement:
            quantity = quantity or self._quantity(name)
            own = self._assumptions_for(name, assumptions) + limit_assumption(quantity)
            return Statement(self._predictor(name), float(self.delta), own, quantity)

        def issued(given: Mapping[str, tuple[Quantity, Claim]]) -> dict[str, Certificate]:
            return {
                name: statement(name, what).issue(claim) for name, (what, claim) in given.items()
            }

        claims, choice = solution.claims(fit.rows), solution.choice
        self.certificate_ = statement(choice.bound).report(choice.pick(claims), solution.remedy)
        self.certificates_ = {name: statement(name).issue(claim) for name, claim in claims.items()}
        self.certificates_ |= issued(fit.others or {})
        if fit.guarantees is not None:
            self.guarantees_ = issued(fit.guarantees)
        self.bound_ = self.certificate_.value
        self._solution_ = (
            replace(solution, batch_obstacle=GROUPS_OBSTACLE) if has_groups else solution
        )

    def _predictor(self, claim_name: str) -> str:
        """What the claim of that name is about, in words."""
        raise NotImplementedError

    def _sampling(self, *, grouped: bool) -> tuple[str, ...]:
        """The two assumptions about where the rows came from."""
        return sampling_assumptions(grouped=grouped)

    def _assumptions_for(self, claim_name: str, usual: tuple[str, ...]) -> tuple[str, ...]:
        return usual

    def _quantity(self, claim_name: str) -> Quantity:
        return ERROR_RATE

    def _prior_need(self) -> PriorNeed:
        raise NotImplementedError

    def _is_scale_invariant(self) -> bool:
        """Whether an increasing affine map of each feature leaves the fit as it is."""
        raise NotImplementedError

    def _certified_loss(self) -> tuple[Any, ...]:
        """The settings that must agree for two bounds to be comparable."""
        return ()

    def _convert(self, X: Table) -> Table:
        raise NotImplementedError

    def _check_X(self, X: Table, *, reset: bool = False) -> Table:
        if not reset:
            check_is_fitted(self)
        table = as_table(X, is_documents=not reset and not hasattr(self, "n_features_in_"))
        if len(table.shape) == 2:  # a wrong column is a better explanation than what it causes
            validate_data(self, table, reset=reset, skip_check_array=True)
            self._check_column_order(table, reset)
        table = self._convert(table)
        if table.shape[0] == 0:
            raise ValueError("X has 0 sample(s); pass at least one row.")
        return table

    def _check_column_order(self, X: Table, reset: bool) -> None:
        """scikit-learn checks only names that are text."""
        names = column_names(X)
        if reset:
            self._column_names_ = names
        seen = getattr(self, "_column_names_", None)
        if names and seen and names != seen and sorted(names) == sorted(seen):
            raise ValueError("The columns of X must be in the same order as they were in fit.")

    def _feature_names(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _split(self, X: Table, prior_rows: Any, groups: Any) -> tuple[Split, np.random.Generator]:
        rng = generator(self.random_state)
        split = split_rows(X.shape[0], self._prior_need(), self.prior_size, prior_rows, groups, rng)
        self.prior_rows_, self._has_groups_ = split.is_prior, split.units.has_groups
        return split, rng

    def _pay_for_search(self, delta: float, line: Share) -> None:
        """Restate certificates that were computed at this share of δ as holding at δ."""

        def restated(certificate: Certificate) -> Certificate:
            return replace(certificate, delta=delta, ledger=(line, *certificate.ledger))

        self._solution_ = replace(self._solution_, searches=(line, *self._solution_.searches))
        self.certificate_ = restated(self.certificate_)
        for name in ("certificates_", "class_certificates_", "guarantees_"):
            if hasattr(self, name):
                setattr(self, name, {k: restated(c) for k, c in getattr(self, name).items()})

    def _by_blocks(self, function: Callable[[Table], Array], X: Table, row_bytes: int) -> Array:
        """`function` of X, a block of rows at a time. Each row takes `row_bytes` of memory."""
        n_rows = X.shape[0]
        n_jobs = getattr(self, "n_jobs", None) if n_rows >= _MIN_PARALLEL_ROWS else None
        if n_jobs is None:
            return np.concatenate(
                [function(take_rows(X, b)) for b in row_blocks(n_rows, row_bytes)]
            )
        blocks = row_blocks(n_rows, row_bytes, at_least=effective_n_jobs(n_jobs))
        threads = Parallel(n_jobs, require="sharedmem")
        return np.concatenate(threads(delayed(function)(take_rows(X, b)) for b in blocks))


class CertifiedClassifier(ClassifierMixin, CertifiedEstimator):
    per_class: bool

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict` on these rows."""
        predicted = self.predict(X)
        labels = check_labels(y, len(predicted))
        check_same_kind(predicted, labels, "The model")
        return float(np.average(predicted == labels, weights=sample_weight))

    def _prepare(
        self, X: Table, y: Any, prior_rows: Any, groups: Any
    ) -> tuple[Table, Array, Split, np.random.Generator]:
        """The checked X, each row's position in `classes_`, the split, and the fit's generator."""
        check_flag("per_class", self.per_class)
        X = self._check_X(X, reset=True)
        labels = check_labels(y, X.shape[0])
        warn_of_unlabelled_rows(labels)
        self.classes_ = self._find_classes(X, labels)
        for model in self._fitted_elsewhere():
            refusal = f"The {type(model).__name__} was fitted on these very rows."
            check_unseen(
                model, X, labels, refusal=refusal, remedy="Pass other rows, or an unfitted model."
            )
            warn_if_groups_are_missing(model, groups)
        if len(self.classes_) < 2:
            raise ValueError(
                f"y holds only one class ({self.classes_.tolist()[0]!r}, n_samples={len(labels)}). "
                "A classifier needs rows of at least two."
            )
        if self._scores_every_class():
            CLASSES.check(len(self.classes_), _FEWER_CLASSES)
            SCORES.check(len(labels) * len(self.classes_), _FEWER_CLASSES)
        return X, encode(labels, self.classes_, "y"), *self._split(X, prior_rows, groups)

    def _fitted_elsewhere(self) -> Sequence[Any]:
        """The models among its parameters that it uses as they are."""
        return ()

    def _scores_every_class(self) -> bool:
        """Whether a fit holds a number for each class and each row, or each node of a tree."""
        return True

    def _find_classes(self, X: Table, labels: Array) -> Array:
        return np.unique(labels)

    def _publish(self, fit: Fit, *, is_split_by_user: bool) -> None:
        super()._publish(fit, is_split_by_user=is_split_by_user)
        self._usual_error_ = None if fit.rows.units.has_groups else self._mean_wrong_weight()
        if fit.rows.units.has_shared_units and self.certificate_.quantity == ERROR_RATE.text:
            self._compare_with_pooled(fit)
        if self.per_class:
            self.class_certificates_ = self._certify_classes(fit.rows, self.certificate_.delta)

    def _compare_with_pooled(self, fit: Fit) -> None:
        """With groups, warn if the counted sample of rows clearly errs more than `bound_`."""
        errs = fit.counted != self.classes_[fit.rows.labels[sample_of(len(fit.rows.labels))]]
        if errs.mean() - 3 * errs.std() / np.sqrt(len(errs)) > self.bound_:
            warn_if_pooled_breaks(self.certificate_, float(errs.mean()))

    def _mean_wrong_weight(self) -> float | None:
        """The mean of `_wrong_weight` on the bound rows, where a certificate holds it."""
        if "gibbs" in self.certificates_:
            return self.certificates_["gibbs"].inputs.get("risk")
        error = self.certificates_.get("error", self.certificate_)
        return error.estimate if getattr(self, "prevalence", None) is None else None

    def _certify_classes(self, rows: ScoredRows, delta: float) -> dict[Any, Certificate]:
        """A certificate for each class, from the bound rows. They hold together at δ."""
        solution, overall = self._solution_, self.certificate_
        return Statement(overall.predictor, delta, overall.assumptions).report_by_class(
            self.classes_,
            rows.labels,
            lambda keep, share: solution.reported(rows.subset(keep), share).paying(
                *solution.searches
            ),
            grouped=rows.units.has_groups,
        )

    def _score_bound_rows(self, X: Table, labels: Array, split: Split) -> ScoredRows:
        """`Fit.rows` again, from the checked training set and its class codes."""
        raise NotImplementedError

    def _wrong_weight(self, X: Table, labels: Array) -> Array:
        """The posterior's weight on wrong answers for each row of a checked X, given its code."""
        raise NotImplementedError

    def _read_batch(self, X_new: Table) -> Batch:
        """Raises if no theorem covers this model on these rows, and warns if they look new."""
        X = self._check_X(X_new)
        if self._solution_.batch_obstacle == GROUPS_OBSTACLE:
            raise ValueError(f"No theorem covers a batch for this model: {GROUPS_OBSTACLE}.")
        self._warn_if_shifted(X_new)
        return Batch(X.shape[0])

    def _use_unlabelled(self, X: Table, unlabelled: Table, name: str, remedy: str) -> None:
        check_apart(X, unlabelled, name, remedy)
        self._unlabelled_ = Digest.of(unlabelled)

    def _describe_batch(self, X: Table, batch: Batch) -> Batch:
        if len(self.classes_) > 2:
            return batch
        wrong = self._wrong_weight(X, np.zeros(batch.size, np.intp))
        return batch._replace(disagreement=float(np.sum(2 * wrong * (1 - wrong))))

    def _warn_if_shifted(self, X: Table) -> None:
        if not hasattr(self, "_profile_"):
            return
        X = as_table(X, is_documents=not hasattr(self, "n_features_in_"))
        rows = take_rows(X, sample_of(X.shape[0], 2000))
        if are_unlike(self._profile_, score_profile(self, rows)):
            warn(
                "The model's scores on these rows are unlike those that it was certified for. The "
                "certificate needs one distribution for both, and is likely false. Check the rows' "
                "units and preprocessing, or label a random part of them and use certify()."
            )
