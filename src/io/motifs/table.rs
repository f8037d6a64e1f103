//! Making a motif of one table of numbers, whichever way round it is written.

use super::matrix::{Letters, Matrix, is_number, split_word};
use crate::io::Source;
use crate::motif::DEFAULT_NSITES;
use crate::{Motif, Result};

/// How many times more even the sums along one axis must be to mark it as that of the positions.
const CLEARLY: f64 = 4.0;
/// The spread of sums, as a share of the largest, that rounding explains.
const ROUNDING: f64 = 0.005;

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

    /// Whether this is HOMER's, with a U in its consensus.
    pub fn spells_rna(&self) -> bool {
        self.homer().is_some_and(|homer| homer.consensus.contains(['U', 'u']))
    }

    /// `usual` is the layout of the file's other tables, and `bases` are its unnamed letters.
    pub fn into_motif(
        self,
        source: &Source,
        usual: Option<Layout>,
        bases: &Letters,
    ) -> Result<Motif> {
        if let Some(homer) = self.homer() {
            let mut motif = self.matrix.probabilities(source, bases, homer.nsites)?;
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
        let mut motif = match (
            self.layout().or(usual.filter(|_| shape == (4, 4))),
            &self.column_letters,
        ) {
            (Some(Layout::Letters), _) if self.row_letters.is_empty() => {
                matrix.transposed().counts(source, bases)
            }
            (Some(Layout::Letters), _) => {
                let letters = Letters::named(source, matrix.first_line(), &self.row_letters)?;
                matrix.transposed().counts(source, &letters)
            }
            (Some(Layout::Positions), Some(_)) if self.lacks_a_column() => Err(error(
                "the first column numbers the positions, so a letter has no column".into(),
            )),
            (Some(Layout::Positions), Some(letters)) => matrix.counts(source, letters),
            (Some(Layout::Positions), None) if shape.1 == 5 => {
                matrix.without_first_column().counts(source, bases)
            }
            (Some(Layout::Positions), None) => matrix.counts(source, bases),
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
        Homer::parse(header).filter(|_| is_bare && self.matrix.columns() == 4)
    }
}

/// HOMER's header: consensus, name, threshold, then perhaps statistics such as `T:812.0(40.6%)`.
struct Homer<'a> {
    consensus: &'a str,
    label: String,
    threshold: f64,
    nsites: f64,
}

impl<'a> Homer<'a> {
    fn parse(header: &'a str) -> Option<Self> {
        let cells: Vec<_> = match header.matches('\t').count() {
            0 | 1 => header.split_whitespace().collect(),
            _ => header.split('\t').map(str::trim).collect(),
        };
        let place = 2 + cells.iter().skip(2).position(|cell| is_number(cell))?;
        let targets = cells[place..].iter().find_map(|cell| cell.strip_prefix("T:"));
        let nsites = targets.and_then(|text| text.split(['(', ',']).next()?.parse::<f64>().ok());
        let is_iupac = |letter: u8| b"ACGTURYSWKMBDHVN".contains(&letter.to_ascii_uppercase());
        cells[0].bytes().all(is_iupac).then_some(Self {
            consensus: cells[0],
            label: cells[1..place].join(" "),
            threshold: cells[place].parse().ok().filter(|value: &f64| value.is_finite())?,
            nsites: nsites.filter(|n| n.is_finite() && *n > 0.0).unwrap_or(DEFAULT_NSITES),
        })
    }
}
