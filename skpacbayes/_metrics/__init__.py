"""Metrics of one fixed predictor: what each reads from the rows, and the claim that it makes."""
