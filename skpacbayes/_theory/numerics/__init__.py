"""Numerical routines behind the theorems. Each rounds so that it can only loosen a bound."""
