"""Searching by the certificate."""

from ._no_split import NoSplit
from ._search import BoundSearchCV

__all__ = ["BoundSearchCV", "NoSplit"]
