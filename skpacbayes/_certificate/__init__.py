"""The certificate that users see, store and check."""

from .certificate import Certificate
from .quantity import Quantity
from .statement import Statement, sampling_assumptions

__all__ = ["Certificate", "Quantity", "Statement", "sampling_assumptions"]
