"""What the linear and kernel models share."""

from typing import Any

import numpy as np

from skpacbayes._data.split import PriorNeed, Split, draw_seed, rows_for_summaries
from skpacbayes._data.tables import Array, Table, as_numbers
from skpacbayes._estimators.base import CertifiedEstimator
from .feature_map import FeatureMap, check_feature_settings
from .solution import GaussianRows


class KernelEstimator(CertifiedEstimator):
    kernel: str
    prior: Any
    standardize: bool
    n_components: int
    _weights_: Array

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _convert(self, X: Table) -> Table:
        return as_numbers(X, self, allow_nan=False)

    def _is_scale_invariant(self) -> bool:
        return bool(self.standardize)

    def _prior_need(self) -> PriorNeed:
        if self._has_prior("learned"):
            return PriorNeed.for_a_model("to learn the prior")
        if self.kernel != "linear":
            most = self.n_components
            return PriorNeed("as the kernel's landmarks", lambda n: min(-(-n // 4), most))
        if self.standardize:
            return PriorNeed("to standardise on", rows_for_summaries)
        return PriorNeed()

    def _fit_features(self, X: Table, split: Split, rng: np.random.Generator) -> Array:
        """Fix φ. Returns the prior rows to fit the prior's model on, in random order."""
        check_feature_settings(self)
        prior = rng.permutation(split.prior)
        self._features_ = FeatureMap(X, prior, self, draw_seed(rng))
        return prior[: self._features_.row_limit]

    def _set_coefficients(self, weights: Array) -> None:
        if self.kernel == "linear":
            self.coef_, self.intercept_ = self._features_.in_input_units(weights)

    def _weight_names(self) -> list[str]:
        is_linear, width = self._features_.kernel is None, self._features_.width
        numbered = [f"{'x' if is_linear else 'component '}{j}" for j in range(width)]
        names = (is_linear and self._feature_names()) or numbered
        return names + ["intercept"] * self._features_.has_intercept

    def _score_bound_rows(self, X: Table, labels: Array, split: Split) -> GaussianRows:
        """Score the bound rows without copying them out of X first."""
        scores, norms = self._scores_and_norms(X, split.bound)
        return GaussianRows(scores, norms, labels[split.bound], split.bound_units)

    def _scores_and_norms(self, X: Any, rows: Array | None = None) -> tuple[Array, Array]:
        def both(block: Array) -> Array:
            features = self._features_(X[block])
            return np.column_stack([features.times(self._weights_), features.norms])

        rows = np.arange(X.shape[0]) if rows is None else rows
        result = self._by_blocks(both, rows, 4 * self._features_.row_bytes(X))
        if not np.isfinite(result).all():
            raise ValueError("X holds values so large that scores overflow. Rescale or clip them.")
        return result[:, :-1], result[:, -1]
