//! Kernels of the pseudocount optimiser.
