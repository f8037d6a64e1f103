//! PSI-BLAST profiles.
