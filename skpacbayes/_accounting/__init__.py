"""Theorems applied to numbers, and the accounting of δ between them."""
