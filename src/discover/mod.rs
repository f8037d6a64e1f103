//! Motif discovery.
