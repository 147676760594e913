"""The version of this release, which reports record."""

__version__ = "0.2.0"
