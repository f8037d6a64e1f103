#![doc = include_str!("../docs/rust.md")]

#[macro_use]
mod error;

mod alphabet;
pub mod background;
mod checks;
mod complement;
pub mod discover;
pub mod em;
pub mod enrich;
pub mod io;
pub mod limits;
pub mod mdl;
pub mod memory;
mod monitor;
pub mod motif;
mod prepare;
pub mod profile;
pub mod pseudocount;
mod region;
pub mod scan;
pub mod score;
pub mod search;
mod sequences;
pub mod simd;
mod sums;

pub use alphabet::Alphabet;
pub use background::Background;
pub use error::{Error, Result};
pub use monitor::{Monitor, Silent};
pub use motif::Motif;
pub use ndarray;
pub use region::{Region, Strand};
pub use sequences::{Preserve, Sequences, SequencesBuilder};
