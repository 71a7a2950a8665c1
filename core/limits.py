"""What portgui accepts at most. docs/limits.md explains each figure."""

TENSOR_VALUES = 1 << 29
UNPACKED_BYTES = 4 << 30
SCRATCH_BYTES = 4 << 30
LAYERS = 10_000
NESTING = 32
REPORT_BYTES = 64 << 20
