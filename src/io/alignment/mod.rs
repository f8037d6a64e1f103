//! Reading protein alignments.
