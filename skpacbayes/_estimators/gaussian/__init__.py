"""Linear and kernel models with a Gaussian posterior: `CatoniSVC`, ridge and adaptation."""
