//! Reading TRANSFAC matrices.

use super::matrix::{Letters, Matrix, fields, is_number, split_word, text};
use super::write::NO_MOTIFS;
use crate::io::Source;
use crate::motif::median_sites;
use crate::{Alphabet, Motif, Result};

/// The keys that name a motif: accession, identifier, factor's name, description.
const LABELS: [&str; 4] = ["AC", "ID", "NA", "DE"];
/// The share by which a position's sum may differ from the usual one, and still equal it.
const ROUNDING: f64 = 0.02;

/// Whether a line shows that its file is TRANSFAC's.
pub(super) fn is_start(line: &str) -> bool {
    let (key, value) = split_word(line);
    (LABELS.contains(&key) && !value.is_empty()) || matches!(key, "VV" | "XX" | "P0" | "PO")
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Motif>> {
    let (mut record, mut motifs) = (Record::default(), Vec::new());
    let mut is_declared_empty = false;
    while source.advance_past_comments(b"#")? {
        let line = text(source);
        // RSAT's comments start so.
        if line.starts_with(';') {
            continue;
        }
        let words: Vec<_> = fields(&line).collect();
        let Some(key) = words.first().map(|key| key.to_ascii_uppercase()) else { continue };
        let label = LABELS.iter().position(|label| *label == key);
        let is_header = matches!(&*key, "P0" | "PO");
        // Some programs leave out the // between records.
        let is_repeat = is_header || label.is_some_and(|index| !record.labels[index].is_empty());
        if key == "//" || (is_repeat && record.matrix.rows() > 0) {
            motifs.extend(std::mem::take(&mut record).finish(source)?);
        }
        if let Some(index) = label {
            record.labels[index] = split_word(&line).1.into();
        } else if is_header {
            // SwissRegulon has further columns, such as `cons` and `inf`.
            let count = words[1..].iter().take_while(|word| word.len() == 1).count();
            let count = if count == 0 { words.len() - 1 } else { count };
            let letters = words[1..=count].concat();
            record.letters =
                Some(Letters::named(source, source.line_number(), letters.as_bytes())?);
            record.further_columns = words.len() - 1 - count;
        } else if key.starts_with(|first: char| first.is_ascii_digit()) {
            // Some collections have a second matrix in a record, numbered anew.
            if record.matrix.rows() >= 4 && key.parse() == Ok(1) {
                let next = Record {
                    labels: record.labels.clone(),
                    letters: record.letters.clone(),
                    ..Record::default()
                };
                motifs.extend(std::mem::replace(&mut record, next).finish(source)?);
            }
            record.push(source, &words)?;
        }
        is_declared_empty |= key == "VV" && line.ends_with(NO_MOTIFS);
    }
    motifs.extend(record.finish(source)?);
    if motifs.is_empty() && !is_declared_empty {
        return Err(source.error_at(None, "the file holds no motifs"));
    }
    Ok(motifs)
}

#[derive(Default)]
struct Record {
    /// The values of [`LABELS`].
    labels: [String; 4],
    letters: Option<Letters>,
    further_columns: usize,
    matrix: Matrix,
    /// The index and line of each row in which a number has `_` for its decimal point.
    underscored: Vec<(usize, usize)>,
}

impl Record {
    fn push(&mut self, source: &Source, words: &[&str]) -> Result<()> {
        let numbers = 1 + self.letters.as_ref().map_or(4, |letters| letters.codes.len());
        let words =
            if words.len() == numbers + self.further_columns { &words[..numbers] } else { words };
        self.matrix.may_be_scores = true;
        if !source.line().contains(&b'_') {
            return self.matrix.push_numbered(source, words);
        }
        // Where RSAT made a collection's names safe, it did so to the numbers too.
        self.underscored.push((self.matrix.rows(), source.line_number()));
        let pointed = |word: &&str| {
            Some(word.replace('_', "."))
                .filter(|text| is_number(text))
                .unwrap_or_else(|| word.to_string())
        };
        let words: Vec<_> = words.iter().map(pointed).collect();
        self.matrix.push_numbered(source, &words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn finish(self, source: &Source) -> Result<Option<Motif>> {
        let (id, name) = match self.labels.each_ref().map(String::as_str) {
            ["", "", "", description] => split_word(description),
            ["", "", id, _] => (id, ""),
            ["", id, name, _] | [id, name, "", _] | [id, _, name, _] => (id, name),
        };
        if self.matrix.rows() == 0 {
            // The record that opens a database has neither a name nor a matrix.
            let is_preamble = id.is_empty() && self.letters.is_none();
            return if is_preamble {
                Ok(None)
            } else {
                Err(source.error(format!("motif {id:?} has no matrix")))
            };
        }
        if let Some(&(_, line)) = self.underscored.first().filter(|_| self.matrix.columns() > 0) {
            let sums: Vec<f64> = self.matrix.iter().map(|row| row.iter().sum()).collect();
            let usual = median_sites(&mut sums.clone());
            if !self
                .underscored
                .iter()
                .any(|&(row, _)| (sums[row] - usual).abs() <= ROUNDING * usual)
            {
                let message =
                    "a number has '_' in it, and the sums do not show that to be a decimal point";
                return Err(source.error_at(Some(line), message));
            }
        }
        let letters = self.letters.unwrap_or_else(|| Letters::sorted(&Alphabet::Dna));
        let mut motif = self.matrix.counts(source, &letters, None)?;
        (motif.id, motif.name) = (id.into(), name.into());
        Ok(Some(motif))
    }
}
