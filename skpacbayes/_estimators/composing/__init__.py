"""Pipelines and searches that keep the certificate of the estimator inside true."""
