//! Kernels of scanning.
