"""What every certified estimator does around its own mathematics."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import ClassifierMixin, is_classifier
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from .._accounting.claim import Claim, Share, one_of
from .._certificate import Certificate, Statement, sampling_assumptions
from .._data.digest import Digest
from .._data.labels import as_column, check_labels, check_same_kind, encode
from .._data.reproduction import check_reproduced, sample_of
from .._data.split import PriorNeed, Split, generator, split_rows
from .._data.tables import Array, Table, as_table, column_names, row_blocks, take_rows
from .._data.units import Units
from .._parameters import DefaultParts, check_delta, check_flag
from .._statistics.score_profile import are_unlike, score_profile

_MIN_PARALLEL_ROWS = 1000


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """Around a fit: an error or an interrupt leaves no fitted state, old or new."""

    def forget() -> None:
        for name in [name for name in vars(estimator) if name.endswith("_")]:
            delattr(estimator, name)

    forget()
    try:
        yield
    except BaseException:
        forget()
        raise


class CertifiedEstimator(DefaultParts):
    """All fitted state has a name that ends in an underscore, private state too."""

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

    def _fit_and_check(self, X: Table, y: Any, prior_rows: Any, groups: Any, **more: Any) -> Any:
        with all_or_nothing(self):
            check_delta(self.delta)
            X = as_table(X)
            counted = self._fit(X, y, prior_rows, groups, **more)
            bound, n_rows = np.flatnonzero(~self.prior_rows_), X.shape[0]
            check_reproduced(lambda rows: self.predict(take_rows(X, rows)), bound, counted)
            if is_classifier(self):
                self._profile_ = score_profile(self, take_rows(X, bound[sample_of(len(bound))]))
            units = Units.from_groups(groups, n_rows)
            self._digest_ = Digest.of(X, as_column(y, "y", n_rows, quiet=True), units)
        return self

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any) -> Array:
        """Returns the predictions that were counted, on `sample_of` the bound rows."""
        raise NotImplementedError

    def _looks_shifted(self, X: Table) -> bool:
        if not hasattr(self, "_profile_"):
            return False
        X = as_table(X, is_documents=not hasattr(self, "n_features_in_"))
        rows = take_rows(X, sample_of(X.shape[0], 2000))
        return are_unlike(self._profile_, score_profile(self, rows))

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
        self.prior_rows_, self._grouped_ = split.is_prior, split.has_groups
        self._assumptions_ = sampling_assumptions(grouped=split.has_groups)
        if prior_rows is not None:
            self._assumptions_ += (
                "The prior rows were chosen blindly, as CertifiedPipeline chooses them.",
            )
        return split, rng

    def _statement(self, predictor: str) -> Statement:
        return Statement(predictor, float(self.delta), self._assumptions_)

    def _publish(
        self, reported: Claim, claims: Mapping[str, Claim], statement: Statement, remedy: str
    ) -> None:
        self.certificate_ = statement.report(reported, remedy)
        self.bound_ = self.certificate_.value
        self.certificates_ = {
            name: statement._replace(predictor=self._predictor(name)).issue(claim)
            for name, claim in claims.items()
        }

    def _predictor(self, claim_name: str) -> str:
        raise NotImplementedError

    def _pay_for_search(self, delta: float, line: Share) -> None:
        """Restate certificates that were computed at this share of δ as holding at δ."""

        def restated(certificate: Certificate) -> Certificate:
            return replace(certificate, delta=delta, ledger=(line, *certificate.ledger))

        self.certificate_ = restated(self.certificate_)
        for name in ("certificates_", "class_certificates_"):
            if hasattr(self, name):
                setattr(self, name, {k: restated(c) for k, c in getattr(self, name).items()})

    def _by_blocks(self, function: Callable[[Table], Array], X: Table, row_bytes: int) -> Array:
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

    def _encode_labels(self, labels: Array, classes: Array) -> Array:
        check_flag("per_class", self.per_class)
        if len(classes) < 2:
            raise ValueError(
                f"y holds only one class ({classes.tolist()[0]!r}, n_samples={len(labels)}). A "
                "classifier needs rows of at least two."
            )
        self.classes_ = classes
        return encode(labels, classes, "y")

    def _publish_classes(self, bound_labels: Array, claim_on: Callable[[Array], Claim]) -> None:
        """`claim_on` bounds the error of `predict` on a mask of the bound rows."""
        if self.per_class:
            statement = self._statement(self.certificate_.predictor)
            self.class_certificates_ = class_certificates(
                statement, self.classes_, bound_labels, claim_on, grouped=self._grouped_
            )

    def _wrong_weight(self, X: Table, labels: Array) -> Array:
        """The posterior's weight on wrong answers for each row of a checked X."""
        raise NotImplementedError

    def _transduction_obstacle(self) -> str | None:
        """Why the transductive theorem does not cover this model, if it does not."""
        return "it was fitted with groups, and the theorem draws rows" if self._grouped_ else None


def class_certificates(
    statement: Statement,
    classes: Array,
    labels: Array,
    claim_on: Callable[[Array], Claim],
    *,
    grouped: bool,
) -> dict[Any, Certificate]:
    line, remedy = one_of(len(classes), "classes"), "More rows of that class would help."
    # Not the rate over all rows of the class: a group with one such row weighs as much as any.
    averaging = " (averaged over the groups that have that class)" if grouped else ""
    return {
        label: statement._replace(quantity=f"error rate on class {label!r}{averaging}").report(
            claim_on(labels == code).paying(line), remedy
        )
        for code, label in enumerate(classes.tolist())
    }
