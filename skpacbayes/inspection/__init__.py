"""Plots of certificates, posteriors, paths and comparisons. They need matplotlib."""

from ._certificate import CertificateDisplay
from ._comparison import ComparisonDisplay
from ._path import BoundPathDisplay
from ._posterior import PosteriorDisplay

__all__ = ["BoundPathDisplay", "CertificateDisplay", "ComparisonDisplay", "PosteriorDisplay"]
