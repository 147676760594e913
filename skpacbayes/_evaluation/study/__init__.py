"""From a model and labelled rows to a certificate of any metric."""
