"""`SetCoveringMachine`: the rules that it may use, and the greedy search."""
