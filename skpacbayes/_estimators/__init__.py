"""The estimators: what they all share, and a folder for each family."""
