"""Optional extensions of Numba's internals, which compile, load and run kernels faster."""
