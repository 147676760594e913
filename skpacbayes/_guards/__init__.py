"""Checks that a certificate still stands: no leak, no training rows, no changed model."""
