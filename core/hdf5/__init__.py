"""HDF5 files, read in a worker process: a damaged one can hang or crash the HDF5 library."""
