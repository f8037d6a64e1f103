//! Optimal pseudocounts.

pub(crate) mod blosum62;
