"""Votes and Gibbs classifiers over a set of voters: the estimators, solvers and statistics."""
