"""The HTTP service: `app` puts it together, and `routes` has a module for each family."""
