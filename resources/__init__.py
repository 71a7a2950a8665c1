"""Templates, icons and example models."""
