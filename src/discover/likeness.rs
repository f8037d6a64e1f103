//! Whether one motif is a copy, a shift or a piece of another.

pub(super) use crate::motif::Shape;

/// Motifs more alike than this are one motif.
pub(super) const SAME_MOTIF: f32 = 0.8;
/// Candidates more alike than this are on their way to the same motif.
pub(super) const SAME_CANDIDATE: f32 = 0.9;
/// Seeds more alike than this lead EM to the same motif.
pub(super) const SAME_SEED: f32 = 0.62;
/// Parts of a motif's sites more alike than this are variants of it.
pub(super) const VARIANTS: f32 = 0.7;
