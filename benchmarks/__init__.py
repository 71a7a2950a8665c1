"""Times exported ports beside their peers: `python -m benchmarks --help`."""
