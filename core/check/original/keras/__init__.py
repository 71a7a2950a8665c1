"""Rebuilds a Keras model in Keras itself, from nothing but known layers and plain arrays."""
