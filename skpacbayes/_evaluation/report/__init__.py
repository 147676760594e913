"""Several certificates that hold together, on one page for a reviewer."""
