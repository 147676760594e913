"""Searching by the certificate."""

from ._estimators.composing.no_split import NoSplit
from ._estimators.composing.search import BoundSearchCV

__all__ = ["BoundSearchCV", "NoSplit"]
