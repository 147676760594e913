"""The record that a fit leaves. All that happens after a fit reads this and the certificates."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from skpacbayes._data.tables import Array, GivenTable, Table
from skpacbayes._theory.solution import Solution
from .digest import Digest
from .reproduction import Counted


class Unlabelled(NamedTuple):
    """Rows that a fit used without their labels."""

    argument: str
    """The argument of `fit` that they came in."""
    digest: Digest | None


class Screen(NamedTuple):
    """What a threshold classifier was told, and how it chose."""

    pos_label: Any
    prevalence: Any
    threshold_rows: tuple[int, ...]
    """Among the bound rows, any whose own score became the threshold, and so can test nothing."""


class Intervals(NamedTuple):
    """How the width of a regressor's intervals was chosen."""

    row: int | None
    """The position among the bound rows of the one whose residual set it, unless it is infinite."""


@dataclass(frozen=True, kw_only=True)
class RowsSeen:
    """Enough to recognise the rows of a fit. It is all that a pipeline or a search records."""

    training_set: Digest | None
    has_groups: bool = False
    unlabelled: Unlabelled | None = None
    usual_error: float | None = None
    """The posterior's mean weight on wrong answers, over the bound rows."""


@dataclass(frozen=True, kw_only=True)
class Record(RowsSeen):
    """What an estimator records."""

    solution: Solution
    counted: Counted
    assumptions: tuple[str, ...] = ()
    """What `certificate_` assumes beyond the sampling of the rows. It is only ever printed."""
    profile: Array | None = None
    """A classifier's scores on typical rows, from `score_profile`."""
    screen: Screen | None = None
    intervals: Intervals | None = None


class Certified:
    """The base of every model of ours that has a certificate, with what the guards ask of it."""

    _record_: Any

    def _inner(self) -> Any:
        """Our pipeline or search returns the model inside: after `fit`, the fitted one."""
        return None

    def _is_scale_invariant(self) -> bool:
        """Whether an increasing affine map of each feature leaves the fit as it is."""
        return False

    def _scoring_model(self) -> Any:
        """For a fitted model that puts a threshold on another's scores: that other one."""
        return None

    def _check_X(self, X: GivenTable) -> Table:
        raise NotImplementedError

    def _wrong_weight_of(self, X: Table, y: Any) -> Array:
        """A classifier's posterior weight on wrong answers for each row, from unchecked input."""
        raise NotImplementedError


def rows_seen_by(model: Any) -> RowsSeen | None:
    """None unless it is a fitted model of ours."""
    return vars(model).get("_record_") if isinstance(model, Certified) else None


def record_of(estimator: Any) -> Record | None:
    """None unless it is a fitted estimator of ours, and not a pipeline or search around one."""
    found = rows_seen_by(estimator)
    return found if isinstance(found, Record) else None
