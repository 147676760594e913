"""Solvers. Each chooses a posterior, and returns a `Solution` that can state its claims."""
