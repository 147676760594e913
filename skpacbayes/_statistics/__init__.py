"""What the bound rows say about the voters or the features."""
