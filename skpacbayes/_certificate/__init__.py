"""The certificate that users see, store and check."""

from .certificate import Certificate
from .statement import Statement, sampling_assumptions

__all__ = ["Certificate", "Statement", "sampling_assumptions"]
