//! Interleaved rows, as Stockholm and Clustal have them: each block has the next piece of each row.

use crate::io::Source;
use crate::profile::{AlignmentBuilder, Texts};
use crate::{Error, Result};

/// The pieces of one alignment, in the order of their lines.
///
/// A piece is matched to its row by its place in the block, so names can repeat.
#[derive(Default)]
pub(super) struct Blocks {
    pub(super) name: String,
    names: Texts,
    texts: Texts,
    lines: Vec<usize>,
    after_break: bool,
    /// The pieces before the first name comes back after a break.
    first_block: Option<usize>,
}

impl Blocks {
    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Notes a line that can lie between two blocks.
    pub(super) fn mark_break(&mut self) {
        self.after_break = true;
    }

    pub(super) fn push(&mut self, (name, text): (&[u8], &[u8]), line: usize) -> Result<()> {
        if std::mem::take(&mut self.after_break) && !self.is_empty() && name == self.names.get(0) {
            self.first_block.get_or_insert(self.lines.len());
        }
        self.lines.try_reserve(1).map_err(Error::Memory)?;
        self.lines.push(line);
        self.names.push(name).and_then(|()| self.texts.push(text))
    }

    /// Joins the pieces of each row.
    pub(super) fn assemble(self, source: &Source) -> Result<AlignmentBuilder> {
        let pieces = self.lines.len();
        let rows = self.period().or(self.first_block).unwrap_or(pieces);
        let name = |piece: usize| String::from_utf8_lossy(self.names.get(piece));
        if let Some(piece) = self.first_out_of_turn(rows) {
            let (expected, found) = (name(piece % rows), name(piece));
            let message = format!(
                "expected the row {expected:.80?} but found {found:.80?}: \
                 every block must have the first one's rows, in its order"
            );
            return Err(source.error_at(Some(self.lines[piece]), message));
        }
        let mut builder = AlignmentBuilder::new(Some(source.name()));
        builder.set_name(self.name.clone());
        for row in 0..rows {
            builder.start_row(&name(row), self.lines[row])?;
            for piece in (row..pieces).step_by(rows) {
                builder.extend(self.texts.get(piece), self.lines[piece])?;
            }
        }
        Ok(builder)
    }

    /// The number of rows, if the names go round in whole turns with no break to show it.
    fn period(&self) -> Option<usize> {
        let pieces = self.lines.len();
        let rows = (1..pieces).find(|&piece| self.names.get(piece) == self.names.get(0))?;
        let goes_round = pieces.is_multiple_of(rows) && self.first_out_of_turn(rows).is_none();
        (self.first_block.is_none() && rows > 1 && goes_round).then_some(rows)
    }

    fn first_out_of_turn(&self, rows: usize) -> Option<usize> {
        (rows..self.lines.len())
            .find(|&piece| self.names.get(piece) != self.names.get(piece % rows))
    }
}
