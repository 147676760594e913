"""Warnings about what a certificate is worth."""

__all__ = ["LeakageWarning", "VacuousBoundWarning"]


class VacuousBoundWarning(UserWarning):
    """The certificate is true but says nothing: it equals the largest possible loss."""


class LeakageWarning(UserWarning):
    """A pipeline step learned from the bound rows, so the certificate does not stand."""
