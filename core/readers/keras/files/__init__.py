"""Keras's file formats, read as data."""
