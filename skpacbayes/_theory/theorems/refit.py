"""Carrying a bound over to another classifier, by how often the two differ."""

from .combined import Combined


class Refit(Combined):
    name = "refit"
    wording = (
        "The bound of Kaariainen: a model errs only where the reference does, or where the two "
        "differ. Each of those rates is bounded at half of delta."
    )
