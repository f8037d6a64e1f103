//! Readers and writers.
//!
//! Every reader takes its lines from a [`Source`], which undoes gzip, byte-order marks and line
//! ends. Every writer can go through [`write_whole`], so that no file is left half written.

pub mod alignment;
mod background;
mod delimited;
pub mod discovery;
pub mod enrichment;
mod fasta;
mod gzip;
pub mod hits;
mod kind;
pub mod motifs;
mod output;
pub mod peaks;
mod pipe;
pub mod pssm;
pub mod search;
mod signal;
mod source;
pub mod variants;

pub use background::read_background;
pub use fasta::{SequenceReader, read_sequences};
pub use output::{Output, write_whole};
pub use signal::read_signal;
pub use source::Source;

/// Lines that may stand above the first record of a file, as a title does.
const TITLE_LINES: usize = 5;
