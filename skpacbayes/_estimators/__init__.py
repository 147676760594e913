"""The estimators, which check their input and wire the other parts together."""
