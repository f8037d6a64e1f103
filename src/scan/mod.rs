//! Scanning sequences for motifs.
