"""Draws the report's tables, charts and matrices. Only `plots` and `canvas` import pyqtgraph."""
