//! What every format shares: rows of numbers, the order of their letters, and the motif they make.

use std::borrow::Cow;

use ndarray::Array2;

use super::odds;
use crate::background::standard;
use crate::checks::checked_sum;
use crate::io::Source;
use crate::motif::{DEFAULT_NSITES, median_sites};
use crate::{Alphabet, Error, Motif, Result, limits};

const SEPARATORS: [bool; 256] = {
    let (mut table, mut bytes) = ([false; 256], b" \t,;|[]\"".as_slice());
    while let [byte, rest @ ..] = bytes {
        (table[*byte as usize], bytes) = (true, rest);
    }
    table
};
/// How far from 1 a position's probabilities may sum. Collections round them, or cut them short.
const SUM_TOLERANCE: f64 = 0.1;
/// Positions that usually sum to less hold probabilities, and not counts.
const LEAST_SITES: f64 = 1.5;
const NEGATIVE: &str = "is negative: expected counts or probabilities, not scores";
/// The positions that room is made for at first.
pub(super) const USUAL_WIDTH: usize = 24;

/// The words of a line, without the punctuation that tables and spreadsheets put between them.
pub(super) fn fields(line: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = line;
    std::iter::from_fn(move || {
        loop {
            let end = rest.bytes().position(|byte| SEPARATORS[usize::from(byte)]);
            let (field, after) = rest.split_at(end.unwrap_or(rest.len()));
            rest = after.get(1..).unwrap_or_default();
            if !field.is_empty() || end.is_none() {
                return Some(field).filter(|field| !field.is_empty());
            }
        }
    })
}

/// The source's present line, with the no-break spaces of web pages made plain.
pub(super) fn text<'a>(source: &'a Source) -> Cow<'a, str> {
    match str::from_utf8(source.line()) {
        Ok(line) if line.is_ascii() => line.into(),
        _ => source.text().replace(char::is_whitespace, " ").trim().to_owned().into(),
    }
}

/// [`str::parse`], with a short cut for plain decimals: up to 15 digits and their power of ten are
/// exact as floats, so their quotient is rounded just as well.
fn number(field: &str) -> Option<f64> {
    let (mut digits, mut divisor, mut step) = (0u64, 1u64, 1);
    for (index, byte) in field.bytes().enumerate() {
        match byte {
            b'0'..=b'9' if index < 15 => {
                (digits, divisor) = (10 * digits + u64::from(byte - b'0'), divisor * step)
            }
            b'.' if index > 0 && step == 1 => step = 10,
            _ => return field.parse().ok(),
        }
    }
    (!field.is_empty()).then(|| digits as i64 as f64 / divisor as i64 as f64)
}

pub(super) fn is_number(field: &str) -> bool {
    number(field).is_some()
}

/// Whether the words count up from 0 or 1, as the numbers of positions do.
pub(super) fn is_ruler<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    counts_up(words.map(|word| word.parse().unwrap_or(f64::NAN)))
}

fn counts_up(mut numbers: impl Iterator<Item = f64>) -> bool {
    let first = numbers.next().filter(|&first| first == 0.0 || first == 1.0);
    first.is_some_and(|first| {
        numbers.zip(1..).all(|(number, step)| number == first + f64::from(step))
    })
}

/// Whether commas stand within numbers, as in `0,25 0,75` or `1,200 800`, and not between them.
fn has_commas_in_numbers(line: &[u8]) -> bool {
    let is_inner_comma =
        |three: &[u8]| three[1] == b',' && three[0].is_ascii_digit() && three[2].is_ascii_digit();
    let pieces = line.split(|byte| b" \t;|\"".contains(byte));
    line.iter().fold(false, |any, &byte| any | (byte == b','))
        && line.windows(3).any(is_inner_comma)
        && pieces.filter(|piece| piece.iter().any(u8::is_ascii_digit)).count() > 1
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

/// MEME's order of columns: letters, then digits, then other symbols.
pub(super) fn file_order(symbol: char) -> impl Ord {
    (!symbol.is_ascii_alphabetic(), !symbol.is_ascii_digit(), symbol)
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

    /// The letters of a line such as `Pos A C G T`, if that is what `words` are.
    pub fn from_header(source: &Source, words: &[&str]) -> Result<Option<Self>> {
        let is_letter = |word: &&str| word.len() == 1 && word.as_bytes()[0].is_ascii_alphabetic();
        let words = &words[usize::from(!words.first().is_none_or(is_letter))..];
        if words.len() < 3 || !words.iter().all(is_letter) {
            return Ok(None);
        }
        Self::named(source, source.line_number(), words.concat().as_bytes()).map(Some)
    }

    /// [`standard`](Self::standard), or an error that names the letters.
    pub fn named(source: &Source, line: usize, letters: &[u8]) -> Result<Self> {
        Self::standard(letters).ok_or_else(|| {
            let found = String::from_utf8_lossy(letters);
            let message = format!("the letters {found:.40} are incomplete, or a custom alphabet, which is not supported");
            source.error_at(Some(line), message)
        })
    }

    /// What is meant by `count` letters that are not named: DNA or protein, in alphabetical order.
    pub fn implied(count: usize) -> Option<Self> {
        let sorted = [&b"ACGT"[..], b"ACDEFGHIKLMNPQRSTVWY"];
        Self::standard(sorted.into_iter().find(|letters| letters.len() == count)?)
    }

    /// An alphabet in [`file_order`].
    pub fn sorted(alphabet: &Alphabet) -> Self {
        let mut codes: Vec<_> = (0..alphabet.size()).collect();
        codes.sort_by_key(|&code| file_order(alphabet.letter(code as u8)));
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
    /// The number that the last row started with, if it was added with one.
    row_number: Option<u32>,
    /// Whether negative numbers are taken in, for [`counts`](Self::counts) to try as log-odds.
    pub may_be_scores: bool,
}

impl Matrix {
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn columns(&self) -> usize {
        self.values.len().checked_div(self.rows()).unwrap_or(0)
    }

    pub fn first_line(&self) -> usize {
        self.lines.first().copied().unwrap_or(0)
    }

    /// Whether this is one row that only numbers the positions.
    pub fn is_ruler(&self) -> bool {
        self.rows() == 1 && counts_up(self.values.iter().copied())
    }

    /// Whether the first column counts the rows.
    pub fn is_numbered(&self) -> bool {
        counts_up(self.iter().map(|row| row[0]))
    }

    /// Whether rows were added by [`push_numbered`](Self::push_numbered).
    pub fn has_row_numbers(&self) -> bool {
        self.row_number.is_some()
    }

    /// How far the sums of the rows differ, as a share of the largest.
    pub fn spread(&self) -> f64 {
        let sums = || self.iter().map(|row| row.iter().sum::<f64>());
        1.0 - sums().fold(f64::INFINITY, f64::min) / sums().fold(0.0, f64::max)
    }

    pub fn transposed(&self) -> Self {
        let column = |index| self.iter().map(move |row| row[index]);
        let values = (0..self.columns()).flat_map(column).collect();
        Self { values, lines: vec![self.first_line(); self.columns()], ..Self::default() }
    }

    pub fn without_first_column(&self) -> Self {
        let values = self.iter().flat_map(|row| &row[1..]).copied().collect();
        Self { values, lines: self.lines.clone(), ..Self::default() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.columns().max(1))
    }

    /// Adds a row that starts with its number, and may end with its consensus letter.
    pub fn push_numbered(&mut self, source: &Source, words: &[&str]) -> Result<()> {
        let is_letter = |word: &str| word.len() == 1 && !is_number(word);
        let (label, numbers) = match words {
            [label, numbers @ .., last] if is_letter(last) => (label, numbers),
            [label, numbers @ ..] => (label, numbers),
            [] => return Ok(()),
        };
        let expected = self.row_number.map(|last| last + 1);
        let fits = |number: &u32| expected.map_or(*number <= 1, |expected| *number == expected);
        self.row_number =
            Some(label.trim_end_matches(".0").parse().ok().filter(fits).ok_or_else(|| {
                let (expected, found) = (expected.unwrap_or(1), source.quoted());
                source.error(format!("expected the row of position {expected}, but found {found}"))
            })?);
        self.push(source, numbers.iter().copied())
    }

    /// Adds the numbers of the source's present line.
    pub fn push<'a>(
        &mut self,
        source: &Source,
        fields: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        if has_commas_in_numbers(source.line()) {
            let hint = "write numbers with a decimal point and without commas";
            return Err(
                source.error(format!("the commas in {} are ambiguous; {hint}", source.quoted()))
            );
        }
        let start = self.values.len();
        if start == 0 {
            self.values.reserve(4 * USUAL_WIDTH);
            self.lines.reserve(USUAL_WIDTH);
        }
        for field in fields {
            let problem = match number(field) {
                Some(value) if value.is_finite() && (value >= 0.0 || self.may_be_scores) => {
                    // This makes 0 of -0.
                    self.values.push(value + 0.0);
                    limits::MOTIF_WIDTH.check(self.values.len() - start)?;
                    continue;
                }
                Some(value) if value < 0.0 => NEGATIVE,
                _ => "is not a count or a probability",
            };
            let field: String = field.chars().take(20).collect();
            return Err(source.error(format!("{field:?} {problem}")));
        }
        let found = self.values.len() - start;
        if found * self.rows() != start {
            let expected = start / self.rows();
            return Err(source.error(format!("{found} numbers, but the row above has {expected}")));
        }
        self.lines.push(source.line_number());
        limits::MOTIF_WIDTH.check(self.rows()).map(drop)
    }

    /// The motif whose columns are these rows of probabilities.
    pub fn probabilities(&self, source: &Source, letters: &Letters, nsites: f64) -> Result<Motif> {
        let (matrix, sums) = self.normalised(source, letters, self.arranged(source, letters)?)?;
        match sums.iter().position(|&sum| sum > 0.0 && (sum - 1.0).abs() > SUM_TOLERANCE) {
            Some(row) => Err(self.error(
                source,
                row,
                &format!("must sum to 1, but the sum is {}", sums[row] as f32),
            )),
            None => Motif::new(letters.alphabet.clone(), matrix, nsites),
        }
    }

    /// The motif whose columns are these rows of counts, or of probabilities if they sum to about 1.
    /// Without `nsites`, the median of their sums is taken.
    pub fn counts(&self, source: &Source, letters: &Letters, nsites: Option<f64>) -> Result<Motif> {
        let mut matrix = self.arranged(source, letters)?;
        if self.may_be_scores
            && let Some(at) = self.values.iter().position(|&value| value < 0.0)
        {
            let scores = matrix.as_slice().filter(|_| letters.alphabet.is_nucleotide());
            let found = scores.and_then(|scores| odds::probabilities(scores.as_chunks().0));
            matrix = found.map(Array2::from).ok_or_else(|| {
                let message = format!("\"{}\" {NEGATIVE}", self.values[at] as f32);
                source.error_at(Some(self.lines[at / self.columns()]), message)
            })?;
        }
        let (matrix, mut sums) = self.normalised(source, letters, matrix)?;
        sums.retain(|&sum| sum > 0.0);
        let usual = Some(median_sites(&mut sums)).filter(|&sum| sum >= LEAST_SITES);
        Motif::new(letters.alphabet.clone(), matrix, nsites.or(usual).unwrap_or(DEFAULT_NSITES))
    }

    /// The rows, with their letters in the alphabet's order.
    fn arranged(&self, source: &Source, letters: &Letters) -> Result<Array2<f64>> {
        let (found, size) = (self.columns(), letters.codes.len());
        if found != size {
            let message = format!("{found} numbers for the {size} letters of {}", letters.alphabet);
            return Err(source.error_at(Some(self.first_line()), message));
        }
        let mut matrix = Array2::zeros((self.rows(), size));
        for (index, row) in self.values.chunks(size).enumerate() {
            letters.codes.iter().zip(row).for_each(|(&code, &value)| matrix[(index, code)] = value);
        }
        Ok(matrix)
    }

    /// Each row divided by its sum, and those sums. A position of zeros favours no letter.
    fn normalised(
        &self,
        source: &Source,
        letters: &Letters,
        mut matrix: Array2<f64>,
    ) -> Result<(Array2<f64>, Vec<f64>)> {
        let mut sums = Vec::with_capacity(self.rows());
        let rows = matrix.as_slice_mut().unwrap_or_default().chunks_mut(letters.codes.len());
        for (index, row) in rows.enumerate() {
            let sum =
                checked_sum("", row).map_err(|_| self.error(source, index, "has no finite sum"))?;
            if sum == 0.0 {
                row.copy_from_slice(&standard(&letters.alphabet));
            } else if (sum - 1.0).abs() >= 1e-12 {
                // Leaving a normalised row alone makes a round trip exact.
                row.iter_mut().for_each(|value| *value /= sum);
            }
            sums.push(sum);
        }
        if sums.iter().all(|&sum| sum == 0.0) {
            return Err(source.error_at(Some(self.first_line()), "the matrix is all zeros"));
        }
        Ok((matrix, sums))
    }

    fn error(&self, source: &Source, row: usize, fault: &str) -> Error {
        source.error_at(Some(self.lines[row]), format!("position {} of the motif {fault}", row + 1))
    }
}
