//! Dividing a file into titled tables of numbers: JASPAR, HOMER, ENCODE, UniPROBE, and bare matrices.

use super::matrix::{Letters, USUAL_WIDTH, after, fields, is_number, is_ruler, split_word};
use super::table::{Layout, Table, Title};
use crate::io::Source;
use crate::{Alphabet, Error, Motif, Result};

/// How UniPROBE's titles start above the matrices that are not the motif.
const SCORE_TITLES: [&str; 3] =
    ["Enrichment score matrix", "Energy matrix", "Reverse complement matrix"];

/// Takes a file line by line.
#[derive(Default)]
pub(super) struct Reader {
    finished: Vec<Table>,
    table: Table,
    /// Whether a blank or comment line came after the last row.
    after_gap: bool,
    /// Whether one came after the table's first row, so that gaps say nothing about its end.
    is_double_spaced: bool,
    prose: usize,
    /// Whether rows are passed over, up to the next title.
    in_scores: bool,
    has_skipped_scores: bool,
    /// A line of prose right below the rows of a `>` header. More rows would be that motif's.
    stray: Option<Error>,
}

impl Reader {
    /// Whether no row of numbers has been seen.
    pub fn is_empty(&self) -> bool {
        self.finished.is_empty() && self.table.matrix.rows() == 0
    }

    /// The lines of prose since the last row of numbers.
    pub fn prose(&self) -> usize {
        self.prose
    }

    pub fn has_skipped_scores(&self) -> bool {
        self.has_skipped_scores
    }

    /// What follows the `>` of the table under way.
    pub fn header(&self) -> Option<&str> {
        match &self.table.title {
            Title::Header(header, _) => Some(header),
            Title::Prose { .. } => None,
        }
    }

    pub fn take(&mut self, source: &Source, line: &str) -> Result<()> {
        let mut words = Vec::with_capacity(USUAL_WIDTH);
        words.extend(fields(line));
        // A spreadsheet's errors start as comments do.
        if words.is_empty()
            || (line.starts_with("; ") && line.matches(';').count() == 1)
            || (line.starts_with('#') && !matches!(words[0], "#DIV/0!" | "#N/A" | "#VALUE!"))
        {
            (self.after_gap, self.stray) = (true, None);
            return self.take_comment(source, line);
        }
        if self.in_scores && row_letter(&words).is_some() {
            return Ok(());
        }
        self.in_scores = false;
        if let Some(header) = line.strip_prefix('>') {
            self.end_table();
            self.expect_no_header(source)?;
            (self.table, self.stray) = Default::default();
            self.table.title = Title::Header(header.trim().into(), source.line_number());
        } else if let Some(letters) = Letters::from_header(source, &words)? {
            self.end_table();
            self.table.column_letters = Some(letters);
        } else if let Some(letter) = row_letter(&words) {
            self.take_letter_row(source, letter, &words[1..])?;
        } else if let Some(seed) = uniprobe_seed(&words)
            .filter(|_| self.table.matrix.rows() == 0 || !self.table.row_letters.is_empty())
        {
            self.end_table();
            if self.table.title.is_empty() {
                self.table.title = Title::Prose { id: seed.into(), name: String::new() };
            }
        } else if self.is_row(&words) {
            self.take_row(source, &words)?;
        } else if words.len() < 3 || !is_ruler(words[1..].iter().copied()) {
            if self.header().is_some()
                && self.table.row_letters.is_empty()
                && self.table.matrix.rows() > 0
                && self.table.matrix.columns() == 4
                && !self.after_gap
            {
                self.stray = Some(
                    source.error(format!("{} stands among the rows of a matrix", source.quoted())),
                );
            }
            self.take_prose(line);
        }
        Ok(())
    }

    /// Takes the names that UniPROBE and RSAT give in comments.
    fn take_comment(&mut self, source: &Source, line: &str) -> Result<()> {
        let text = line.trim_start_matches(['#', ';']).trim_start();
        let of_rsat =
            after(text, "MATRIX ").and_then(|rest| rest.split_once(" : ")).map(|pair| pair.1);
        if let Some(name) = of_rsat
            .or(after(text, "Motif:"))
            .filter(|_| self.header().is_none() || self.table.matrix.rows() > 0)
        {
            self.end_table();
            self.expect_no_header(source)?;
            self.table.title = Title::Prose { id: split_word(name).0.into(), name: String::new() };
        }
        Ok(())
    }

    /// A row with a typing error must not pass for a title. Below the rows of letters, though, some
    /// programs print a row of something else.
    fn is_row(&self, words: &[&str]) -> bool {
        let numbers = words.iter().filter(|word| is_number(word)).count();
        let (table, all_alike) = (&self.table, words.iter().all(|word| *word == words[0]));
        let continues = table.row_letters.is_empty() && table.matrix.rows() > 0 && !self.after_gap;
        if is_number(words[0]) {
            return continues || 2 * numbers > words.len();
        }
        if continues && words.len() == table.matrix.columns() {
            return numbers >= 2 || all_alike;
        }
        numbers >= 3
            && numbers + 1 == words.len()
            && table.row_letters.is_empty()
            && !is_ruler(words[1..].iter().copied())
    }

    fn take_letter_row(&mut self, source: &Source, letter: u8, numbers: &[&str]) -> Result<()> {
        let table = &mut self.table;
        if table.row_letters.is_empty() && table.matrix.is_ruler() {
            table.matrix = Default::default();
        } else if table.row_letters.is_empty() {
            self.end_table();
        } else if table.row_letters.contains(&letter) {
            // A consensus repeats its letters. Below a header, a second matrix would have its own.
            let is_headed = matches!(table.title, Title::Header(..));
            let is_word =
                numbers.len() == 4 && (table.row_letters.len() > 4 || table.has_consensus_labels());
            let goes_on = if self.after_gap { is_headed && is_word } else { is_headed || is_word };
            if !goes_on {
                self.end_table();
            }
        }
        self.table.row_letters.push(letter);
        (self.after_gap, self.prose) = (false, 0);
        self.table.matrix.push(source, numbers.iter().copied())
    }

    fn take_row(&mut self, source: &Source, words: &[&str]) -> Result<()> {
        self.stray.take().map_or(Ok(()), Err)?;
        let (rows, columns) = (self.table.matrix.rows(), self.table.matrix.columns());
        self.is_double_spaced |= self.after_gap && rows == 1;
        let is_anonymous = self.table.title.is_empty() && self.table.column_letters.is_none();
        let gap_ends_it = match columns {
            4 => is_anonymous && !self.is_double_spaced,
            _ => {
                rows == 4 && self.table.column_letters.is_none() && !self.table.matrix.is_numbered()
            }
        };
        if !self.table.row_letters.is_empty() || (self.after_gap && gap_ends_it) {
            self.end_table();
        }
        (self.after_gap, self.prose) = (false, 0);
        match &self.table.column_letters {
            Some(letters)
                if words.len() > letters.codes.len() || self.table.matrix.has_row_numbers() =>
            {
                self.table.matrix.push_numbered(source, words)
            }
            _ => self.table.matrix.push(source, words.iter().copied()),
        }
    }

    /// Takes the last line of prose as a title, or the lines in which CIS-BP or UniPROBE names a motif.
    fn take_prose(&mut self, line: &str) {
        self.end_table();
        self.prose += 1;
        self.in_scores = SCORE_TITLES.iter().any(|title| after(line, title).is_some());
        self.has_skipped_scores |= self.in_scores;
        let Title::Prose { id, name } = &mut self.table.title else { return };
        match split_word(line) {
            _ if self.in_scores || after(line, "Probability matrix").is_some() => {}
            ("Gene:" | "Protein:" | "Motif:", value) => {
                (*id, *name) = (split_word(value).0.into(), String::new())
            }
            ("Motif", value) => *id = value.into(),
            ("TF", value) => *name = value.strip_prefix("Name").unwrap_or("").trim().into(),
            ("Gene", value) if name.is_empty() => *name = value.into(),
            ("Gene" | "Family" | "Species", _) => {}
            _ if line.split_whitespace().skip(1).filter(|word| is_number(word)).count() >= 3 => {}
            _ if !line.starts_with(char::is_alphanumeric) => {}
            (first, rest) => (*id, *name) = (first.into(), rest.into()),
        }
    }

    fn end_table(&mut self) {
        if self.table.matrix.rows() > 0 {
            self.finished.push(std::mem::take(&mut self.table));
            self.is_double_spaced = false;
        }
    }

    fn expect_no_header(&self, source: &Source) -> Result<()> {
        let Title::Header(header, line) = &self.table.title else { return Ok(()) };
        Err(source.error_at(Some(*line), format!("motif {:?} has no matrix", split_word(header).0)))
    }

    pub fn finish(mut self, source: &Source) -> Result<Vec<Motif>> {
        self.end_table();
        self.expect_no_header(source)?;
        // What one table leaves open, its neighbours may settle.
        let usual = self.finished.iter().find_map(Table::layout);
        let is_rna = self.finished.iter().any(Table::spells_rna);
        let bases = Letters::sorted(if is_rna { &Alphabet::Rna } else { &Alphabet::Dna });
        let is_word = |table: &Table| {
            !table.row_letters.is_empty() && matches!(table.layout(), Some(Layout::Positions))
        };
        let has_words = self.finished.iter().any(is_word);
        self.finished
            .into_iter()
            .map(|table| table.into_motif(source, usual, has_words, &bases))
            .collect()
    }
}

/// The letter of a row such as `A [ 1 2 ]` or `a: 1 2`.
fn row_letter(words: &[&str]) -> Option<u8> {
    let ([letter] | [letter, b':' | b'=']) = words[0].as_bytes() else { return None };
    let has_numbers = 2 * words.iter().filter(|word| is_number(word)).count() >= words.len();
    (letter.is_ascii_alphabetic() && has_numbers).then(|| letter.to_ascii_uppercase())
}

/// The word in UniPROBE's line of a rank, a seed and its enrichment score.
fn uniprobe_seed<'a>(words: &[&'a str]) -> Option<&'a str> {
    let [rank, .., seed, score] = words else { return None };
    let is_seed = seed.len() >= 6 && seed.bytes().all(|byte| b"ACGT.".contains(&byte));
    (is_seed && is_number(rank) && is_number(score)).then_some(seed)
}
