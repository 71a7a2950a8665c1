"""The Java sources that exports are made of."""
