"""Ordinary models and preprocessing that several families fit on their prior rows."""
