"""Optimisers. They see arrays and a bound, never X, and nothing they do can invalidate it."""
