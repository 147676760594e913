"""The theorems."""
