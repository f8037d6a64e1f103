//! Making a motif of one table of numbers, whichever way round it is written.

use super::homer::Homer;
use super::matrix::{Letters, Matrix, split_word};
use crate::io::Source;
use crate::motif::iupac_bases;
use crate::{Motif, Result};

/// How many times more even the sums along one axis must be to mark it as that of the positions.
const CLEARLY: f64 = 4.0;
/// The spread of sums, as a share of the largest, that rounding explains.
const ROUNDING: f64 = 0.005;
/// With no title and no letters, rows whose sums differ more than this are not a motif's.
const MOST_SPREAD: f64 = 0.8;

#[derive(Default)]
pub(super) struct Table {
    pub title: Title,
    /// From a line such as `Pos A C G T`.
    pub column_letters: Option<Letters>,
    /// The letter that each row starts with, if any does.
    pub row_letters: Vec<u8>,
    pub matrix: Matrix,
}

pub(super) enum Title {
    /// What follows `>`, and its line.
    Header(String, usize),
    Prose {
        id: String,
        name: String,
    },
}

impl Default for Title {
    fn default() -> Self {
        Self::Prose { id: String::new(), name: String::new() }
    }
}

impl Title {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Prose { id, name } if id.is_empty() && name.is_empty())
    }
}

/// What a row stands for.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Positions,
    Letters,
}

impl Table {
    /// The layout, where the table itself shows it.
    pub fn layout(&self) -> Option<Layout> {
        let matrix = &self.matrix;
        match (matrix.rows(), matrix.columns()) {
            _ if self.has_consensus_labels() && !self.has_ordered_bases() => {
                Some(Layout::Positions)
            }
            _ if !self.row_letters.is_empty() => Some(Layout::Letters),
            _ if self.column_letters.is_some() || self.homer().is_some() => Some(Layout::Positions),
            (4, 4) => {
                // Every position has about the same number of sites; letters need not.
                let [rows, columns] =
                    [matrix, &matrix.transposed()].map(|m| m.spread().max(ROUNDING));
                let layouts =
                    [(rows, columns, Layout::Positions), (columns, rows, Layout::Letters)];
                layouts
                    .into_iter()
                    .find(|(own, other, _)| CLEARLY * own < *other)
                    .map(|found| found.2)
            }
            (rows, 5)
                if matrix.is_numbered() && (rows != 4 || matrix.transposed().spread() > 0.1) =>
            {
                Some(Layout::Positions)
            }
            (4, _) => Some(Layout::Letters),
            (_, 4) => Some(Layout::Positions),
            _ => None,
        }
    }

    /// Whether each row is a position that starts with its consensus letter, as in ENCODE's files.
    /// Four rows can pass for that and for a row of each base, so the sums must fit too.
    pub fn has_consensus_labels(&self) -> bool {
        let matrix = &self.matrix;
        if self.row_letters.is_empty() || matrix.columns() != 4 {
            return false;
        }
        let agrees = |(&label, row): (&u8, &[f64])| {
            let most = row.iter().copied().fold(0.0, f64::max);
            iupac_bases(label)
                .is_some_and(|bases| (0..4).any(|base| bases >> base & 1 == 1 && row[base] == most))
        };
        self.row_letters.iter().zip(matrix.iter()).all(agrees)
            && (Letters::standard(&self.row_letters).is_none()
                || matrix.spread() <= matrix.transposed().spread() + ROUNDING / 100.0)
    }

    fn has_ordered_bases(&self) -> bool {
        matches!(&self.row_letters[..], b"ACGT" | b"ACGU")
    }

    /// Whether the table has a consensus with a U in it, or is marked as RNA.
    pub fn spells_rna(&self) -> bool {
        let is_rna = |homer: Homer| {
            homer.is_marked_rna
                || homer.has_consensus()
                    && homer.consensus.len() == self.matrix.rows()
                    && homer.consensus.contains(['U', 'u'])
        };
        self.homer().is_some_and(is_rna)
            || self.row_letters.contains(&b'U') && self.has_consensus_labels()
    }

    /// `usual` is the layout of the file's other tables, `has_words` tells whether some of them have
    /// consensus letters, and `bases` are its unnamed letters.
    pub fn into_motif(
        self,
        source: &Source,
        usual: Option<Layout>,
        has_words: bool,
        bases: &Letters,
    ) -> Result<Motif> {
        if let Some(homer) = self.homer() {
            let mut motif = self.matrix.counts(source, bases, homer.nsites)?;
            let (id, name) = split_word(&homer.label);
            (motif.id, motif.name, motif.homer_threshold) =
                (id.into(), name.into(), Some(homer.threshold));
            return Ok(motif);
        }
        let (matrix, shape) = (&self.matrix, (self.matrix.rows(), self.matrix.columns()));
        let error = |message: String| source.error_at(Some(matrix.first_line()), message);
        if shape.1 == 1 && !self.row_letters.is_empty() && matches!(self.title, Title::Prose { .. })
        {
            return Err(error("one number for each letter is a background, not a motif".into()));
        }
        // A, C, G, T is a word in a file of consensus letters, and else the letters of the rows.
        let is_word = self.has_consensus_labels()
            && (has_words
                || CLEARLY * matrix.spread().max(ROUNDING) < matrix.transposed().spread());
        let layout = if is_word { Some(Layout::Positions) } else { self.layout() };
        let mut motif = match (layout.or(usual.filter(|_| shape == (4, 4))), &self.column_letters) {
            (Some(Layout::Letters), _) if self.row_letters.is_empty() => {
                matrix.transposed().counts(source, bases, None)
            }
            (Some(Layout::Letters), _) => {
                let letters = Letters::named(source, matrix.first_line(), &self.row_letters)?;
                matrix.transposed().counts(source, &letters, None)
            }
            (Some(Layout::Positions), Some(_)) if self.lacks_a_column() => Err(error(
                "the first column numbers the positions, so a letter has no column".into(),
            )),
            (Some(Layout::Positions), Some(letters)) => matrix.counts(source, letters, None),
            (Some(Layout::Positions), None) if shape.1 == 5 => {
                matrix.without_first_column().counts(source, bases, None)
            }
            (Some(Layout::Positions), None) if self.title.is_empty() && matrix.spread() > MOST_SPREAD && matrix.iter().all(|row| row.iter().any(|&value| value > 0.0)) => Err(error(
                "the rows' sums differ too much for a motif; if it is one, put a line of its letters above the columns".into(),
            )),
            (Some(Layout::Positions), None) => matrix.counts(source, bases, None),
            (None, _) => Err(error(format!(
                "cannot tell the letters of {} rows of {} numbers; start each row with its letter, \
                 or put a line of letters above the columns",
                shape.0, shape.1
            ))),
        }?;
        let (id, name) = match &self.title {
            Title::Header(header, _) => split_word(header),
            Title::Prose { id, name } => (&**id, &**name),
        };
        (motif.id, motif.name) = (id.into(), name.into());
        Ok(motif)
    }

    /// Whether the numbers of the positions stand where the first letter's counts should.
    fn lacks_a_column(&self) -> bool {
        let matrix = &self.matrix;
        !matrix.has_row_numbers()
            && matrix.rows() >= 4
            && matrix.is_numbered()
            && matrix.spread() > 0.1
    }

    fn homer(&self) -> Option<Homer<'_>> {
        let Title::Header(header, _) = &self.title else { return None };
        let is_bare = self.row_letters.is_empty() && self.column_letters.is_none();
        // JASPAR's header may end with a number too, above four rows of letters.
        let are_positions = || {
            self.matrix.rows() != 4
                || self.matrix.spread() <= self.matrix.transposed().spread() + ROUNDING
        };
        let homer = (is_bare && self.matrix.columns() == 4).then(|| Homer::parse(header))?;
        homer.filter(|homer| homer.has_consensus() || are_positions())
    }
}
