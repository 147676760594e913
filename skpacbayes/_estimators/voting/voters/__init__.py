"""Voter sets: where the voters come from, and which rows may score each of them."""
