"""Certifying a model after its fit: one number, a report, a monitor or a comparison."""
