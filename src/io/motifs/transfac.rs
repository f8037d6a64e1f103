//! Reading TRANSFAC matrices.

use super::matrix::{Letters, Matrix, advance_to_content, fields, split_word, text};
use super::write::NO_MOTIFS;
use crate::io::Source;
use crate::{Alphabet, Motif, Result};

/// The keys that name a motif: accession, identifier, factor's name, description.
const LABELS: [&str; 4] = ["AC", "ID", "NA", "DE"];

/// Whether a line shows that its file is TRANSFAC's.
pub(super) fn is_start(line: &str) -> bool {
    let (key, value) = split_word(line);
    (LABELS.contains(&key) && !value.is_empty()) || matches!(key, "VV" | "XX" | "P0" | "PO")
}

pub(super) fn read(source: &mut Source) -> Result<Vec<Motif>> {
    let (mut record, mut motifs) = (Record::default(), Vec::new());
    let mut is_declared_empty = false;
    while advance_to_content(source)? {
        let line = text(source);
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
            record.letters =
                Some(Letters::named(source, source.line_number(), words[1..].concat().as_bytes())?);
        } else if key.starts_with(|first: char| first.is_ascii_digit()) {
            record.matrix.push_numbered(source, &words)?;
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
    matrix: Matrix,
}

impl Record {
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
        let letters = self.letters.unwrap_or_else(|| Letters::sorted(&Alphabet::Dna));
        let mut motif = self.matrix.counts(source, &letters)?;
        (motif.id, motif.name) = (id.into(), name.into());
        Ok(Some(motif))
    }
}
