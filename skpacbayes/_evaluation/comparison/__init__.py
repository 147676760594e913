"""Certified and standard classifiers side by side."""
