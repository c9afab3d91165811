"""Support vector machines on precomputed kernels."""
