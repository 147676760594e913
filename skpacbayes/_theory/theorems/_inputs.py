"""The numbers that go into theorems. Their names are the certificate format: add, never change."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skpacbayes._data.domains import count, level, non_negative, rate, size


class Input(NamedTuple):
    name: str
    domain: Callable[[str, Any], Any]
    """Takes the name and a value, and raises ValueError if the value is outside."""
    meaning: str
    counts_rows: bool = False
    """Whether it is a sample size: with none of them the theorem says nothing."""
    is_list: bool = False

    def checked(self, value: Any) -> Any:
        """The value from a file, with whole numbers as ints: other tools write 169 as 169.0."""
        if np.ndim(self.domain(self.name, value)) != self.is_list:
            kind = "a list of numbers" if self.is_list else "a single number"
            raise ValueError(f"{self.name} must be {kind}.")
        if self.domain not in (size, count):
            return value
        return tuple(map(int, value)) if self.is_list else int(value)


N = Input("n", size, "rows, or groups, that were scored", counts_rows=True)
N_NEW = Input("n_new", size, "rows in the batch")
N_DISAGREEMENT = Input(
    "n_disagreement", size, "rows that the disagreement was measured on", counts_rows=True
)
ERRORS = Input("errors", count, "how many of the scored rows count against it")
RISK = Input("risk", rate, "mean loss on the scored rows, as the theorem defines it")
JOINT_ERROR = Input("joint_error", rate, "how often two random voters both erred")
DISAGREEMENT = Input("disagreement", rate, "how often just one of two random voters erred")
KL = Input("kl", non_negative, "how far training moved from the prior, in nats")
MARGIN = Input("margin", non_negative, "the lead that counts as safe, in deviations of the noise")
RISK_SHARE = Input("risk_share", level, "the part of delta spent on the risk")
