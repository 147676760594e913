"""Certificates for what was not fitted here, or for rows that were not seen there."""
