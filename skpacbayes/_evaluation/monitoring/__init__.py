"""Watching a model's error rate as labels arrive."""
