//! Kernels of the purge of near-identical rows.
