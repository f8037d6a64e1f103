//! What every format shares: rows of numbers, the order of their letters, and the motif they make.

use ndarray::Array2;

use crate::background::probability_sum;
use crate::io::Source;
use crate::motif::{DEFAULT_NSITES, RowSum, count_sum};
use crate::{Alphabet, Error, Motif, Result, limits};

/// The words of a line, without the punctuation that tables and spreadsheets put between them.
pub(super) fn fields(line: &str) -> impl Iterator<Item = &str> + Clone {
    let is_separator =
        |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '|' | '[' | ']' | '"');
    line.split(is_separator).filter(|field| !field.is_empty())
}

pub(super) fn is_number(field: &str) -> bool {
    field.parse::<f64>().is_ok()
}

/// The first word of `text`, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// What follows `prefix`, in whatever case that is written.
pub(super) fn after<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// An alphabet, with its letters in a file's order.
#[derive(Clone, Debug)]
pub(super) struct Letters {
    pub alphabet: Alphabet,
    /// The code of each letter in the file.
    pub codes: Vec<usize>,
}

impl Letters {
    /// The standard alphabet that has just these letters, in any order and case.
    pub fn standard(letters: &[u8]) -> Option<Self> {
        [Alphabet::Dna, Alphabet::Rna, Alphabet::Protein].into_iter().find_map(|alphabet| {
            let code =
                |letter: &u8| alphabet.letters().find(char::from(letter.to_ascii_uppercase()));
            let codes: Vec<_> = letters.iter().map(code).collect::<Option<_>>()?;
            let whole =
                codes.len() == alphabet.size() && (0..codes.len()).all(|c| codes.contains(&c));
            whole.then_some(Self { alphabet, codes })
        })
    }

    /// What is meant by `count` letters that are not named: DNA or protein, in alphabetical order.
    pub fn implied(count: usize) -> Option<Self> {
        let sorted = [&b"ACGT"[..], b"ACDEFGHIKLMNPQRSTVWY"];
        Self::standard(sorted.into_iter().find(|letters| letters.len() == count)?)
    }

    /// The order that files are written in: letters before digits, each sorted.
    pub fn sorted(alphabet: &Alphabet) -> Self {
        let letters = alphabet.letters().as_bytes();
        let mut codes: Vec<_> = (0..letters.len()).collect();
        codes.sort_by_key(|&code| (!letters[code].is_ascii_alphabetic(), letters[code]));
        Self { alphabet: alphabet.clone(), codes }
    }

    pub fn chars(&self) -> impl Iterator<Item = char> {
        self.codes.iter().map(|&code| self.alphabet.letter(code as u8))
    }
}

/// Rows of numbers, all of one length, as a file has them.
#[derive(Default)]
pub(super) struct Matrix {
    values: Vec<f64>,
    /// The line of each row.
    lines: Vec<usize>,
}

impl Matrix {
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn columns(&self) -> usize {
        self.values.len().checked_div(self.rows()).unwrap_or(0)
    }

    /// Adds the numbers of the source's present line.
    pub fn push<'a>(
        &mut self,
        source: &Source,
        fields: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let (expected, start) = (self.columns(), self.values.len());
        for field in fields {
            let problem = match field.parse::<f64>() {
                Ok(value) if value.is_finite() && value >= 0.0 => {
                    self.values.push(value.abs());
                    limits::MOTIF_WIDTH.check(self.values.len() - start)?;
                    continue;
                }
                Ok(value) if value < 0.0 => {
                    "is negative: expected counts or probabilities, not scores"
                }
                _ => "is not a count or a probability",
            };
            let field: String = field.chars().take(20).collect();
            return Err(source.error(format!("{field:?} {problem}")));
        }
        let found = self.values.len() - start;
        if self.rows() > 0 && found != expected {
            return Err(source.error(format!("{found} numbers, but the row above has {expected}")));
        }
        self.lines.push(source.line_number());
        limits::MOTIF_WIDTH.check(self.rows()).map(drop)
    }

    /// The motif whose columns are these rows of probabilities.
    pub fn probabilities(&self, source: &Source, letters: &Letters, nsites: f64) -> Result<Motif> {
        let matrix = self.arranged(source, letters, probability_sum)?;
        Motif::new(letters.alphabet.clone(), matrix, nsites)
    }

    /// The motif whose columns are these rows of counts, or of probabilities if each sums to 1.
    pub fn counts(&self, source: &Source, letters: &Letters) -> Result<Motif> {
        let matrix = self.arranged(source, letters, count_sum)?;
        if self.values.chunks(self.columns()).all(|row| probability_sum("", row).is_ok()) {
            return Motif::new(letters.alphabet.clone(), matrix, DEFAULT_NSITES);
        }
        Motif::from_counts(letters.alphabet.clone(), matrix.view())
    }

    /// The checked rows, with their letters in the alphabet's order.
    fn arranged(&self, source: &Source, letters: &Letters, check: RowSum) -> Result<Array2<f64>> {
        let (found, size) = (self.columns(), letters.codes.len());
        if found != size {
            let message = format!("{found} numbers for the {size} letters of {}", letters.alphabet);
            return Err(source.error_at(self.lines.first().copied(), message));
        }
        let mut matrix = Array2::zeros((self.rows(), size));
        for (index, row) in self.values.chunks(size).enumerate() {
            if let Err(Error::Argument { message, .. }) = check("", row) {
                let message = format!("position {} of the motif {message}", index + 1);
                return Err(source.error_at(Some(self.lines[index]), message));
            }
            letters.codes.iter().zip(row).for_each(|(&code, &value)| matrix[(index, code)] = value);
        }
        Ok(matrix)
    }
}
