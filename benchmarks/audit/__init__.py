"""How often certificates are false, on distributions whose true risk is known exactly."""
