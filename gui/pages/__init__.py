"""The start screen, the tabs of an open model, and the export panel beside them."""
