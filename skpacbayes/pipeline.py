"""A pipeline whose certificate stays true whatever its transformers learn."""

from ._estimators.composing.pipeline import CertifiedPipeline, make_certified_pipeline

__all__ = ["CertifiedPipeline", "make_certified_pipeline"]
