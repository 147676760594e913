"""A pipeline whose certificate stays true whatever its transformers learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Bunch
from sklearn.utils.validation import validate_data

from ._data.labels import as_column
from ._data.split import PriorNeed, Split, generator, resolve_size, split_rows
from ._data.tables import Array, Table, as_table, is_frame, take_rows
from ._parameters import is_named_list, named_params, replace_named
from ._workflows.leakage import Learns, ignores_scales, learns
from ._workflows.nesting import active_steps, fit_with, innermost
from ._workflows.row_wise import refuse_batch_statistics
from ._workflows.wrapper import Wrapper, is_certified

__all__ = ["CertifiedPipeline", "make_certified_pipeline"]


class CertifiedPipeline(Wrapper):
    """Fits the transformers on the prior rows only, and passes that split to the estimator.

    Any transformer may be used, as long as its ``transform`` treats each row on its own. The
    steps are cloned; reach the fitted ones by indexing or through `named_steps`.

    Parameters
    ----------
    steps : list of (str, estimator)
        Transformers, then a certified estimator, pipeline or search.
    prior_size : "auto", float or int, default="auto"
        The fraction or count of rows (or groups) for the transformers and the prior. "auto" is
        what the estimator would take, and at least a quarter if a transformer learns anything.
    random_state : int, RandomState or None, default=None
        Seeds the split. None means the estimator's own seed.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.feature_selection import SelectKBest
    >>> from skpacbayes import CatoniSVC
    >>> model = make_certified_pipeline(SelectKBest(k=10), CatoniSVC(random_state=0))
    >>> model.fit(*load_breast_cancer(return_X_y=True)).bound_ < 0.12
    True
    """

    def __init__(
        self,
        steps: Sequence[tuple[str, Any]],
        prior_size: float | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.steps = steps
        self.prior_size = prior_size
        self.random_state = random_state

    @property
    def named_steps(self) -> Bunch:
        """The steps by name; after `fit`, the fitted ones."""
        return self._inner().named_steps

    def __getitem__(self, key: int | str | slice) -> Any:
        return self._inner()[key]

    def __len__(self) -> int:
        return len(self.steps)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters, with each step and its own if `deep`."""
        return super().get_params(deep=False) | (named_params(self.steps) if deep else {})

    def set_params(self, **params: Any) -> "CertifiedPipeline":
        """Set parameters; a step's name replaces that step."""
        self.steps = replace_named(params.pop("steps", self.steps), params)
        return super().set_params(**params)

    def set_output(self, *, transform: str | None = None) -> "CertifiedPipeline":
        """Set the container that the transformers return, as in `Pipeline.set_output`."""
        Pipeline(self.steps).set_output(transform=transform)
        return self

    def _inner(self) -> Pipeline:
        return getattr(self, "_pipeline_", None) or Pipeline(self.steps)

    def _is_scale_invariant(self) -> bool:
        return ignores_scales(self.steps)

    def _fit(self, X: Table, y: Any, prior_rows: Any, groups: Any, X_unlabeled: Table) -> None:
        *transformers, (name, last) = self._cloned_steps()
        X = as_table(X)
        if len(X.shape) == 2:
            validate_data(self, X, skip_check_array=True)
        y = as_column(y, "y", X.shape[0])
        seed = innermost(last).random_state if self.random_state is None else self.random_state
        split = split_rows(
            len(y), self._prior_need(), self.prior_size, prior_rows, groups, generator(seed)
        )
        self._pipeline_ = Pipeline([*transformers, (name, last)])
        features = X
        if active_steps(transformers):
            head = Pipeline(transformers)
            features = _fit_transform(head, X, y, split)
            X_unlabeled = None if X_unlabeled is None else head.transform(X_unlabeled)
        metadata = {"prior_rows": split.is_prior, "groups": groups, "X_unlabeled": X_unlabeled}
        fit_with(last, features, y, **metadata)
        refuse_batch_statistics(self, X)

    def _cloned_steps(self) -> list[tuple[str, Any]]:
        if not is_named_list(self.steps, reserved=self.get_params(deep=False)):
            raise ValueError(
                "steps must be a non-empty list of (name, estimator) pairs, whose names are "
                f"distinct and contain no '__'; got {self.steps!r}."
            )
        *transformers, (name, last) = [(name, clone(step, safe=False)) for name, step in self.steps]
        if not is_certified(last):
            raise ValueError(
                f"The last step must be an estimator of skpacbayes; got {last!r}. For another "
                "classifier, use MajorityVoteClassifier(HeldOut([(name, classifier)]))."
            )
        for each, step in active_steps(transformers):
            if not hasattr(step, "transform"):
                raise ValueError(f"The step {each!r} has no transform. Only the last may predict.")
        return [
            *transformers,
            (name, CertifiedPipeline(last.steps) if isinstance(last, Pipeline) else last),
        ]

    def _prior_need(self) -> PriorNeed:
        *transformers, (_, last) = self._cloned_steps()
        need = last._prior_need()
        own_size = getattr(last, "prior_size", innermost(last).prior_size)
        purpose, size = need
        if any(learns(step) > Learns.NOTHING for _, step in transformers):
            purpose, size = "to fit the transformers", lambda n: max(need.size(n), -(-n // 4))
        return PriorNeed(purpose, lambda n: resolve_size(own_size, n, PriorNeed(purpose, size)))


def make_certified_pipeline(
    *steps: Any, prior_size: float | str = "auto", random_state: Any = None
) -> CertifiedPipeline:
    """A `CertifiedPipeline` whose steps are named after their types, as by `make_pipeline`."""
    return CertifiedPipeline(make_pipeline(*steps).steps, prior_size, random_state)


def _fit_transform(head: Pipeline, X: Table, y: Array, split: Split) -> Table:
    if len(split.prior) == 0:  # every step is stateless
        return head.fit_transform(X, y)
    # fit_transform, not transform: a target encoder hides a row's own label only there.
    prior = as_table(head.fit_transform(take_rows(X, split.prior), y[split.prior]))
    try:
        bound = as_table(head.transform(take_rows(X, split.bound)))
    except ValueError as error:
        raise ValueError(
            f"{str(error).rstrip('.')}. The transformers were fitted on the prior rows only, so "
            "they must accept new values: give an encoder handle_unknown, or list its categories."
        ) from error
    if (prior.shape[0], bound.shape[0]) != (len(split.prior), len(split.bound)):
        raise ValueError("A transformer added or dropped rows. Each row must give exactly one.")
    return take_rows(_stack(prior, bound), np.argsort(np.append(split.prior, split.bound)))


def _stack(top: Table, bottom: Table) -> Table:
    if sparse.issparse(top):
        return sparse.vstack([top, bottom], format="csr")
    if hasattr(top, "iloc"):
        import pandas  # installed, since this is its frame

        return pandas.concat([top, bottom])
    return top.vstack(bottom) if is_frame(top) else np.concatenate([top, bottom])
