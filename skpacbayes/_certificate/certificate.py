"""The Certificate class."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from .._accounting.claim import Claim, Share
from .._parameters import check_delta
from . import display, storage


class _ReadOnlyDict(dict[str, Any]):
    """A real dict, unlike a mappingproxy, so that `dataclasses.asdict` and `json` take it."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A certificate's inputs cannot be changed. Copy them with dict(inputs).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)


@dataclass(frozen=True, kw_only=True, repr=False)
class Certificate:
    """With probability at least ``1 - delta``, `predictor`'s `quantity` is at most `value`.

    The probability is over the draw of the data. A certificate is immutable, holds no training
    data, and prints in words.

    Attributes
    ----------
    value : float
        The bound.
    delta : float
        The probability with which the bound may fail.
    predictor : str
        What the bound is about.
    quantity : str
        What is bounded, such as "error rate".
    theorem : str
        The name of the theorem that gave the value.
    inputs : mapping
        The numbers that went into it.
    ledger : tuple
        The choices that were paid for. Each has a ``reason``, and the ``fraction`` of δ that it
        leaves, also as ``nats`` = ln(1/fraction). The theorem gets δ times all the fractions.
    assumptions : tuple of str
        What must be true of the data, and cannot be checked from it.
    max_loss : float
        The largest possible loss, and so the value of a vacuous certificate.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skpacbayes import Certificate, GibbsClassifier
    >>> certificate = GibbsClassifier(random_state=0).fit(*load_iris(return_X_y=True)).certificate_
    >>> Certificate.from_json(certificate.to_json()).verify()
    True
    >>> certificate.at(0.01).value > certificate.value
    True
    """

    value: float
    delta: float
    predictor: str
    quantity: str
    theorem: str
    inputs: Mapping[str, Any]
    ledger: tuple[Share, ...]
    assumptions: tuple[str, ...]
    max_loss: float

    def __post_init__(self) -> None:
        plain = {name: np.asarray(number).item() for name, number in self.inputs.items()}
        object.__setattr__(self, "inputs", _ReadOnlyDict(plain))

    @property
    def is_vacuous(self) -> bool:
        """Whether the value is the largest possible loss, which needs no proof."""
        return self.value >= self.max_loss

    @property
    def max_errors(self) -> int | None:
        """For a batch of rows, how many of them can be wrong; otherwise None."""
        return round(self.value * self.inputs["n_new"]) if "n_new" in self.inputs else None

    def at(self, delta: float) -> "Certificate":
        """The certificate of the same predictor, by the same theorem, at another δ."""
        delta = check_delta(delta)
        value = self.max_loss * Claim(self.theorem, self.inputs, self.ledger).value(delta)
        return replace(self, value=value, delta=delta)

    def verify(self) -> bool:
        """Whether the value follows from the stored numbers.

        This checks the arithmetic. It cannot check the assumptions, or that the numbers were
        honestly measured.
        """
        try:
            storage.check_numbers(vars(self))
        except ValueError:
            return False
        return math.isclose(self.at(self.delta).value, self.value, rel_tol=1e-8)

    def to_json(self) -> str:
        """The certificate as versioned JSON text, which every later release can read."""
        return storage.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Certificate":
        """Read the text that `to_json` wrote. Call `verify` to check its value."""
        return cls(**storage.loads(text))

    def __getstate__(self) -> str:
        return self.to_json()

    def __setstate__(self, text: str) -> None:
        vars(self).update(vars(Certificate.from_json(text)))

    def __hash__(self) -> int:
        return hash((self.value, self.delta, self.theorem))

    def __repr__(self) -> str:
        value = display.rounded_up(self.value)
        return f"Certificate(value={value}, delta={self.delta:g}, theorem={self.theorem!r})"

    def __str__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)
