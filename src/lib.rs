#![doc = include_str!("../docs/rust.md")]

mod alphabet;
pub mod background;
pub mod discover;
pub mod em;
mod error;
pub mod io;
pub mod limits;
pub mod mdl;
mod monitor;
pub mod motif;
pub mod profile;
pub mod pseudocount;
pub mod scan;
mod sequences;
pub mod simd;

pub use alphabet::Alphabet;
pub use error::{Error, Result};
pub use monitor::{Monitor, Silent};
pub use motif::Motif;
pub use ndarray;
pub use sequences::{Sequences, SequencesBuilder};
