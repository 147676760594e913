"""One certificate as a kl curve."""

import textwrap
from typing import Any

import numpy as np

from .._accounting.claim import Claim
from .._certificate import Certificate
from .._certificate.display import headline
from .._meta.guard import warn_if_unsound
from .._numerics.kl import bernoulli_kl, kl_lower
from ._display import Display, fitted_estimator

_MULTIPLES = ("factor2", "tandem", "margin", "gaussian_margin", "gaussian_regression")
_TWO_SIDED = ("seeger", "aligned")


class CertificateDisplay(Display):
    """The curve kl(empirical ‖ p), the level that the certificate allows, and both crossings.

    The right crossing is the certificate. Where the theorem multiplies a mean by a factor, so does
    the axis. For theorems other than Seeger's, the level is the one that gives the same bound, and
    the left crossing is no guarantee.

    Parameters
    ----------
    certificate : Certificate
        The certificate to draw.

    Attributes
    ----------
    ax_, figure_
        Where it was drawn.
    """

    def __init__(self, certificate: Certificate) -> None:
        self.certificate = certificate

    @classmethod
    def from_estimator(
        cls, estimator: Any, name: str | None = None, *, ax: Any = None
    ) -> "CertificateDisplay":
        """Plot a fitted model's `certificate_`, or the one called `name` in `certificates_`."""
        model = fitted_estimator(estimator)
        warn_if_unsound(estimator)
        if name is not None and name not in model.certificates_:
            raise ValueError(f"name must be one of {list(model.certificates_)}; got {name!r}.")
        return cls(model.certificate_ if name is None else model.certificates_[name]).plot(ax)

    def _draw(self, ax: Any) -> None:
        certificate = self.certificate
        ax.set_title(
            "\n".join(textwrap.wrap(headline(certificate), 75)), fontsize="medium", parse_math=False
        )
        ax.set_xlabel(certificate.quantity, parse_math=False)
        ax.set_ylabel("kl divergence from the empirical value")
        if certificate.is_vacuous:
            ax.axvspan(0, certificate.max_loss, color="C0", alpha=0.12)
            ax.set(xlim=(0, certificate.max_loss), yticks=[])
            return
        mean, unit = _mean_and_unit(certificate)
        upper = certificate.value / unit
        level = bernoulli_kl(mean, upper)
        lower = kl_lower(mean, level if np.isfinite(level) else 0)
        pad = 0.35 * max(upper - lower, 1e-6)
        p = np.linspace(max(lower - pad, 0), min(upper + pad, 1), 400)
        ax.plot(unit * p, bernoulli_kl(mean, p), color="C0", label="kl")
        ax.axhline(level, color="0.4", ls="--", label=f"level {level:.3g}")
        ax.axvspan(unit * lower, certificate.value, color="C0", alpha=0.12)
        left = "lower bound" if certificate.theorem in _TWO_SIDED else "lower crossing"
        ax.plot(
            unit * lower,
            level,
            "o",
            color="0.4",
            mfc="white",
            clip_on=False,
            label=f"{left} {unit * lower:.3g}",
        )
        ax.plot(
            unit * mean, 0, "s", color="C0", clip_on=False, label=f"empirical {unit * mean:.3g}"
        )
        ax.plot(
            certificate.value, level, "D", color="C1", label=f"certificate ({certificate.theorem})"
        )
        ax.set_ylim(0, 2.2 * level if 0 < level < np.inf else None)
        ax.legend(loc="upper center")


def _mean_and_unit(certificate: Certificate) -> tuple[float, float]:
    """The empirical mean, and what a mean of 1 comes to on the certificate's own scale."""
    claim = Claim(certificate.theorem, certificate.inputs)
    if claim.theorem not in _MULTIPLES:
        return claim.empirical_value(), certificate.max_loss
    name, probe = "joint_error" if claim.theorem == "tandem" else "risk", 0.1
    factor = claim.with_inputs(**{name: probe}).empirical_value() / probe
    return claim.inputs[name], certificate.max_loss * factor
