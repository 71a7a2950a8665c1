"""The C++ sources that exports are made of."""
