//! Kernels of the E and M steps.
