"""The annotation methods and the registry that lists them."""
