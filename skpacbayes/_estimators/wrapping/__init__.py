"""Estimators that fit another model on the prior rows, and test it on the bound rows."""
