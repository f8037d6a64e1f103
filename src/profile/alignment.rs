//! Multiple alignments, as their text gives them.

use std::fmt;
use std::str::FromStr;

use super::letters::{self, GAP, INVALID, LETTERS, code};
use crate::checks::choice;
use crate::{Error, Result, limits};

/// The format of an alignment file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AlignmentFormat {
    /// Aligned FASTA: rows of one length, in which case means nothing.
    Fasta,
    /// A2M or A3M: FASTA in which lower case and dots are insertions.
    A3m,
    /// Stockholm, with any number of families.
    Stockholm,
    /// Clustal, as MUSCLE, MAFFT, Kalign and T-Coffee write it too.
    Clustal,
}

impl fmt::Display for AlignmentFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fasta => "FASTA",
            Self::A3m => "A2M or A3M",
            Self::Stockholm => "Stockholm",
            Self::Clustal => "Clustal",
        })
    }
}

/// Reads `fasta`, `a2m`, `a3m`, `stockholm` or `clustal`.
impl FromStr for AlignmentFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use AlignmentFormat::{A3m, Clustal, Fasta, Stockholm};
        let rows = [("fasta", Fasta), ("afa", Fasta), ("a2m", A3m), ("a3m", A3m)];
        let blocks = [("stockholm", Stockholm), ("sto", Stockholm), ("clustal", Clustal)];
        choice("format", text, &[&rows[..], &blocks].concat())
    }
}

/// Named rows of letters and gaps. There is at least one row, and names need not be unique.
///
/// ```
/// use parsimotif::profile::Alignment;
///
/// let alignment = Alignment::new([("a", "MKV-L"), ("b", "MKggVAL")], None)?;
/// assert!(alignment.has_insertions());
/// assert_eq!((alignment.rows().len(), alignment.columns()), (2, 5));
/// # Ok::<(), parsimotif::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Alignment {
    /// The family's name, such as Stockholm's `ID`. It may be empty.
    pub name: String,
    /// The file, for error messages.
    path: Option<String>,
    names: Texts,
    rows: Texts,
    columns: usize,
    has_insertions: bool,
}

impl Alignment {
    /// Takes each row's name and text. Unnamed rows become `seq1`, `seq2`, ...
    ///
    /// Lower case marks insertions if `format` is [`AlignmentFormat::A3m`], or if it is `None` and
    /// the rows have one length only without them.
    pub fn new<N: AsRef<str>, R: AsRef<[u8]>>(
        rows: impl IntoIterator<Item = (N, R)>,
        format: Option<AlignmentFormat>,
    ) -> Result<Self> {
        let mut builder = AlignmentBuilder::new(None);
        for (name, row) in rows {
            builder.start_row(name.as_ref(), 0)?;
            builder.extend(row.as_ref(), 0)?;
        }
        builder.finish(format)
    }

    /// The name of each row.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(|name| str::from_utf8(name).unwrap_or_default())
    }

    /// The text of each row, in ASCII and without white space.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.rows.iter()
    }

    /// The number of aligned columns. Insertions are not among them.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Whether lower case and dots are insertions, as in A2M and A3M.
    pub fn has_insertions(&self) -> bool {
        self.has_insertions
    }

    /// Whether the insertions are columns too, as in EVcouplings' A2M: it has a column for each
    /// residue of the first row, and puts the poorly covered ones in lower case.
    pub(super) fn has_lower_case_columns(&self) -> bool {
        let first = self.row(0);
        let is_alike = |row: &[u8]| {
            row.len() == first.len()
                && row.iter().zip(first).all(|(&a, &b)| is_insertion(a) == is_insertion(b))
        };
        self.has_insertions
            && first.len() > self.columns
            && !first.contains(&b'.')
            && self.rows().all(is_alike)
    }

    /// The letters and gaps of all rows together.
    pub(crate) fn cells(&self) -> usize {
        self.rows.bytes.len()
    }

    pub(super) fn row(&self, index: usize) -> &[u8] {
        self.rows.get(index)
    }

    pub(super) fn row_name(&self, index: usize) -> String {
        String::from_utf8_lossy(self.names.get(index)).into_owned()
    }

    pub(super) fn looks_like_nucleotides(&self) -> bool {
        letters::look_like_nucleotides(self.rows.bytes.iter().copied())
    }

    /// The same rows as A3M whose columns are the residues of the first row.
    ///
    /// ```
    /// use parsimotif::profile::Alignment;
    ///
    /// let alignment = Alignment::new([("a", "MK--L"), ("b", "-RVAl")], None)?.on_first_row()?;
    /// assert!(alignment.rows().eq([&b"MKL"[..], b"-RvaL"]));
    /// # Ok::<(), parsimotif::Error>(())
    /// ```
    pub fn on_first_row(&self) -> Result<Self> {
        let has_insertions = self.has_insertions && !self.has_lower_case_columns();
        let is_inserted = |byte: &&u8| has_insertions && is_insertion(**byte);
        let laid = |(index, row): (usize, &[u8])| {
            let (mut laid, mut cells) = (Vec::with_capacity(row.len()), row.iter().peekable());
            for first in self.row(0) {
                let is_column = code(*first) != GAP;
                if index == 0 || is_inserted(&first) {
                    laid.extend(
                        is_column.then(|| a3m_column(if index == 0 { *first } else { b'-' })),
                    );
                    continue;
                }
                while let Some(&cell) = cells.next_if(is_inserted) {
                    laid.extend(a3m_insertion(cell));
                }
                let cell = cells.next().copied().unwrap_or(b'-');
                laid.extend(if is_column { Some(a3m_column(cell)) } else { a3m_insertion(cell) });
            }
            laid.extend(cells.filter(|_| index > 0).filter_map(|&cell| a3m_insertion(cell)));
            laid
        };
        if self.row(0).iter().all(|&byte| code(byte) == GAP) {
            return Err(
                self.error(&format!("the query, {}, has no residues", self.describe_row(0)))
            );
        }
        let rows = self.names().zip(self.rows().enumerate().map(laid));
        Ok(Self { name: self.name.clone(), ..Self::new(rows, Some(AlignmentFormat::A3m))? })
    }

    /// An error in the alignment as a whole.
    pub(super) fn error(&self, message: &str) -> Error {
        self.error_at(None, message)
    }

    fn error_at(&self, line: Option<usize>, message: &str) -> Error {
        let family =
            if self.name.is_empty() { String::new() } else { format!("in {:?}, ", self.name) };
        let message = family + message;
        match self.path.clone() {
            Some(path) => Error::Format { path, line, message },
            None => Error::argument("alignment", message),
        }
    }

    pub(super) fn describe_row(&self, index: usize) -> String {
        let name: String = self.row_name(index).chars().take(80).collect();
        format!("row {} ({name:?})", index + 1)
    }
}

/// Whether a byte of A2M or A3M lies outside the aligned columns.
pub(super) fn is_insertion(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte == b'.'
}

/// A letter or gap as A3M writes it in a column.
fn a3m_column(byte: u8) -> u8 {
    LETTERS[usize::from(code(byte))]
}

/// A letter as A3M writes it between columns, where a stop has no lower case. A gap is left out.
pub(crate) fn a3m_insertion(byte: u8) -> Option<u8> {
    match a3m_column(byte) {
        b'-' => None,
        b'*' => Some(b'x'),
        letter => Some(letter.to_ascii_lowercase()),
    }
}

/// An alignment under way. Its errors name the file and the line, if there is a file.
pub(crate) struct AlignmentBuilder {
    alignment: Alignment,
    first_lines: Vec<usize>,
}

/// The first row whose length is not that of the first.
struct Ragged {
    row: usize,
    length: usize,
    expected: usize,
}

impl AlignmentBuilder {
    pub(crate) fn new(path: Option<&str>) -> Self {
        let alignment = Alignment {
            name: String::new(),
            path: path.map(str::to_owned),
            names: Texts::default(),
            rows: Texts::default(),
            columns: 0,
            has_insertions: false,
        };
        Self { alignment, first_lines: Vec::new() }
    }

    pub(crate) fn set_name(&mut self, name: String) {
        self.alignment.name = name;
    }

    pub(crate) fn start_row(&mut self, name: &str, line: usize) -> Result<()> {
        let number = limits::ALIGNMENT_ROWS.check(self.first_lines.len() + 1)?;
        self.first_lines.try_reserve(1).map_err(Error::Memory)?;
        self.first_lines.push(line);
        self.alignment.rows.push(b"")?;
        match name {
            "" => self.alignment.names.push(format!("seq{number}").as_bytes()),
            name => self.alignment.names.push(name.as_bytes()),
        }
    }

    /// Adds letters to the row that was last started.
    pub(crate) fn extend(&mut self, text: &[u8], line: usize) -> Result<()> {
        let rows = &mut self.alignment.rows.bytes;
        rows.try_reserve(text.len()).map_err(Error::Memory)?;
        let is_usual = |byte: u8| byte.is_ascii_alphabetic() | (byte == b'-') | (byte == b'.');
        // With no early exit, the compiler vectorises this.
        if text.iter().fold(true, |all, &byte| all & is_usual(byte)) {
            rows.extend_from_slice(text);
            return Ok(());
        }
        let is_invalid = |&byte: &u8| code(byte) == INVALID && !byte.is_ascii_whitespace();
        let Some(at) = text.iter().position(is_invalid) else {
            rows.extend(text.iter().filter(|byte| !byte.is_ascii_whitespace()));
            return Ok(());
        };
        let found = String::from_utf8_lossy(&text[at..text.len().min(at + 4)]).chars().next();
        let row = self.alignment.describe_row(self.first_lines.len() - 1);
        let message = format!("{row} has {:?}, which is no letter or gap", found.unwrap_or('?'));
        Err(self.alignment.error_at(Some(line), &message))
    }

    /// Decides what case means, and checks that the rows line up.
    pub(crate) fn finish(mut self, format: Option<AlignmentFormat>) -> Result<Alignment> {
        if self.first_lines.is_empty() {
            return Err(self.alignment.error("there are no rows"));
        }
        if self.alignment.rows.bytes.iter().all(|&byte| code(byte) == GAP) {
            return Err(self.alignment.error("the rows have no letters"));
        }
        let (has_insertions, columns) = match format {
            Some(AlignmentFormat::A3m) => (true, self.common_length(true)),
            Some(_) => (false, self.common_length(false)),
            None => self.likelier_reading(),
        };
        let columns = columns.map_err(|ragged| self.ragged_error(&ragged, has_insertions))?;
        if columns == 0 {
            let message = "every letter is lower case, which in A2M and A3M is an insertion: \
                           give the format as fasta";
            return Err(self.alignment.error(message));
        }
        (self.alignment.columns, self.alignment.has_insertions) = (columns, has_insertions);
        Ok(self.alignment)
    }

    /// Whether there are insertions, and the length. Of two failures, the later one is the fault.
    fn likelier_reading(&self) -> (bool, std::result::Result<usize, Ragged>) {
        let plain = self.common_length(false);
        let Err(ragged) = &plain else { return (false, plain) };
        let bytes = &self.alignment.rows.bytes;
        if !(bytes.iter().any(u8::is_ascii_uppercase) && bytes.iter().any(|&b| is_insertion(b))) {
            return (false, plain);
        }
        match self.common_length(true) {
            Err(other) if other.row < ragged.row => (false, plain),
            dropped => (true, dropped),
        }
    }

    fn common_length(&self, has_insertions: bool) -> std::result::Result<usize, Ragged> {
        let mut lengths = self.alignment.rows().map(|row| match has_insertions {
            true => row.iter().filter(|&&byte| !is_insertion(byte)).count(),
            false => row.len(),
        });
        let expected = lengths.next().unwrap_or(0);
        match lengths.zip(1..).find(|&(length, _)| length != expected) {
            Some((length, row)) => Err(Ragged { row, length, expected }),
            None => Ok(expected),
        }
    }

    fn ragged_error(&self, ragged: &Ragged, has_insertions: bool) -> Error {
        let Ragged { row, length, expected } = *ragged;
        let message = format!(
            "{} has {length} columns{}, but {} has {expected}: the rows are not aligned",
            self.alignment.describe_row(row),
            if has_insertions { " without its insertions" } else { "" },
            self.alignment.describe_row(0),
        );
        self.alignment.error_at(Some(self.first_lines[row]), &message)
    }
}

/// Many short texts in one buffer. The last one runs to the buffer's end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Texts {
    pub(crate) fn push(&mut self, text: &[u8]) -> Result<()> {
        self.starts
            .try_reserve(1)
            .and(self.bytes.try_reserve(text.len()))
            .map_err(Error::Memory)?;
        self.starts.push(self.bytes.len());
        self.bytes.extend_from_slice(text);
        Ok(())
    }

    pub(crate) fn get(&self, index: usize) -> &[u8] {
        let end = self.starts.get(index + 1).copied().unwrap_or(self.bytes.len());
        &self.bytes[self.starts[index]..end]
    }

    fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.starts.len()).map(|index| self.get(index))
    }
}
