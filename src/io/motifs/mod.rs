//! Reading and writing motif files.

mod matrix;
mod meme;
mod write;

pub use write::{MotifFormat, format_motifs, write_motifs};

use super::Source;
use crate::{Motif, Result};

/// Reads every motif of a file, in order.
pub fn read_motifs(mut source: Source) -> Result<Vec<Motif>> {
    while source.advance_to_text()? {
        if meme::is_start(&source.text()) {
            source.put_back();
            return meme::read(&mut source);
        }
    }
    Err(source.error_at(None, "the file holds no motifs"))
}
