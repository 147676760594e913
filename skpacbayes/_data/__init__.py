"""What users hand in: checking it, splitting it and working through it in blocks."""
