"""Choosing a threshold on a score, so that a requirement holds with probability 1 − δ."""
