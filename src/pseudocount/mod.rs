//! Optimal pseudocounts.
