"""Whether the steps of an ordinary Pipeline, which see every row, leave a certificate standing.

Tags do not say what a transformer learns, so only exact types from an allow-list count as safe.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any

from sklearn import kernel_approximation, preprocessing, random_projection
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_extraction import FeatureHasher, text
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline

from .examined import unexamined
from .nesting import active_steps, unwrap


class Learns(IntEnum):
    NOTHING = 0
    SCALES = 1
    ANYTHING = 2


def _has_fixed_categories(encoder: Any) -> bool:
    is_listed = not isinstance(encoder.categories, str)
    return is_listed and encoder.min_frequency is None and encoder.max_categories is None


_STATELESS_IF: dict[type, Callable[[Any], bool]] = {
    **dict.fromkeys(
        [
            FeatureHasher,
            FrozenEstimator,
            kernel_approximation.AdditiveChi2Sampler,
            kernel_approximation.PolynomialCountSketch,
            kernel_approximation.SkewedChi2Sampler,
            preprocessing.Binarizer,
            preprocessing.FunctionTransformer,
            preprocessing.Normalizer,
            preprocessing.PolynomialFeatures,
            random_projection.GaussianRandomProjection,
            random_projection.SparseRandomProjection,
            text.HashingVectorizer,
        ],
        lambda step: True,
    ),
    kernel_approximation.RBFSampler: lambda step: step.gamma != "scale",
    preprocessing.OneHotEncoder: _has_fixed_categories,
    preprocessing.OrdinalEncoder: _has_fixed_categories,
    preprocessing.StandardScaler: lambda step: not (step.with_mean or step.with_std),
    text.CountVectorizer: lambda step: step.vocabulary is not None,
    text.TfidfTransformer: lambda step: not step.use_idf,
    SimpleImputer: lambda step: (
        step.strategy == "constant" and step.keep_empty_features and not step.add_indicator
    ),
}
_SCALERS = (
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)


def learns(step: Any) -> Learns:
    kind = type(step)
    if step is None or kind is str:
        return Learns.NOTHING
    if kind in _STATELESS_IF and _STATELESS_IF[kind](step) and not unexamined(step):
        return Learns.NOTHING
    if _is_scaler(step):
        return Learns.SCALES
    parts = _parts(step)
    if parts is None:
        return Learns.ANYTHING
    if kind is Pipeline and _first_leak(list(_flattened(step.steps)), ignores_scales=True):
        return Learns.ANYTHING
    return max(map(learns, parts), default=Learns.NOTHING)


def _is_scaler(step: Any) -> bool:
    return type(step) in _SCALERS and not getattr(step, "clip", False) and not unexamined(step)


def _only_rescales(step: Any) -> bool:
    if step is None or isinstance(step, str) or _is_scaler(step):
        return True
    parts = _parts(step)
    return parts is not None and all(map(_only_rescales, parts))


def _parts(step: Any) -> list[Any] | None:
    """The transformers inside one of scikit-learn's containers."""
    kind = type(step)
    if kind not in (Pipeline, FeatureUnion, ColumnTransformer) or unexamined(step):
        return None
    if kind in (Pipeline, FeatureUnion):
        return [each for _, each in (step.steps if kind is Pipeline else step.transformer_list)]
    if all(_is_blind(columns) for *_, columns in step.transformers):
        return [step.remainder, *(each for _, each, _ in step.transformers)]
    return None


def _is_blind(columns: Any) -> bool:
    return not callable(columns) or type(columns) is make_column_selector


def _flattened(steps: Any) -> Iterator[tuple[str, Any]]:
    for name, step in active_steps(steps):
        is_plain = type(step) is Pipeline and not unexamined(step)
        yield from _flattened(step.steps) if is_plain else [(name, step)]


def _first_leak(steps: list[tuple[str, Any]], *, ignores_scales: bool) -> tuple[str, Any] | None:
    """Find the first step that learns. Scales are harmless if all later steps ignore them."""
    leak = None
    for name, step in reversed(steps):
        learned = learns(step)
        if learned == Learns.ANYTHING or (learned == Learns.SCALES and not ignores_scales):
            leak = name, step
        ignores_scales &= _only_rescales(step)
    return leak


def ignores_scales(steps: Any) -> bool:
    """Whether these steps, the last of them an estimator, undo any scaler in front of them."""
    *transformers, (_, last) = _flattened(steps)
    is_invariant = not isinstance(last, Pipeline) and last._is_scale_invariant()
    return is_invariant and all(_only_rescales(step) for _, step in transformers)


def find_leak(model: Any, *, unlabelled: str | None = None) -> str | None:
    """Why the certificate at the end of this model does not stand, or None if it does.

    `unlabelled` names an argument of `fit` that holds further rows, which the steps must reach too.
    """
    remedy = "Use CertifiedPipeline, which fits the transformers on the prior rows only."
    steps: list[tuple[str, Any]] = []
    if (record := unwrap(model).record) and record.unlabelled:
        unlabelled = record.unlabelled.argument
    last = model
    while isinstance(last, Pipeline):
        if type(last) is not Pipeline:
            return f"{type(last).__name__}, a subclass of Pipeline, may resample rows. {remedy}"
        if names := unexamined(last):
            return f"skpacbayes has not examined what Pipeline's {names[0]} does. {remedy}"
        own = list(_flattened(last.steps[:-1]))
        if own and unlabelled and unlabelled not in (last.transform_input or ()):
            return f"The pipeline step {own[0][0]!r} is not applied to {unlabelled}. {remedy}"
        steps, last = steps + own, last.steps[-1][1]
    if leak := _first_leak(steps, ignores_scales=unwrap(model).last_step._is_scale_invariant()):
        return (
            f"The pipeline step {leak[0]!r} ({type(leak[1]).__name__}) learns from the rows "
            f"that the bound is computed on, so the certificate does not stand. {remedy}"
        )
    return None
