"""Estimators inside pipelines and searches: reaching them, and whether their certificates stand."""
