//! Hits as lines of TSV, BED and GFF3.

use std::io::Write;
use std::str::FromStr;

use crate::checks::choice;
use crate::scan::Hit;
use crate::{Alphabet, Error, Motif, Region, Result, Sequences, Strand, complement};

/// A file format for hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A table with a header, whose first six columns are laid out as BED's.
    #[default]
    Tsv,
    /// BED6, whose score is −10·log₁₀ p, up to 1000. It has no q-values.
    Bed,
    /// GFF3, which counts positions from 1.
    Gff,
}

/// Reads `tsv`, `bed`, `gff` or `gff3`.
impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let formats =
            [("tsv", Self::Tsv), ("bed", Self::Bed), ("gff", Self::Gff), ("gff3", Self::Gff)];
        choice("format", name, &formats)
    }
}

impl Format {
    pub(super) fn header(self, names_files: bool, has_qvalues: bool) -> String {
        let optional = |is_present, text| if is_present { text } else { "" };
        match self {
            Self::Tsv => format!(
                "sequence\tstart\tend\tmotif\tscore\tstrand\tname\tmatch{}\tpvalue{}\n",
                optional(names_files, "\tfile"),
                optional(has_qvalues, "\tqvalue"),
            ),
            Self::Bed => String::new(),
            Self::Gff => "##gff-version 3\n".to_owned(),
        }
    }

    /// Ends a line that [`Rows::push`] began.
    pub(super) fn push_end(self, line: &mut Vec<u8>, qvalue: Option<f64>) {
        if let Some(qvalue) = qvalue {
            line.extend_from_slice(if self == Self::Gff { b";qvalue=" } else { b"\t" });
            push_chance(line, qvalue);
        }
        line.push(b'\n');
    }

    /// Percent-encodes whatever in a user's name would act as syntax.
    pub(crate) fn push_name(self, line: &mut Vec<u8>, name: &str, is_sequence: bool) {
        for (index, byte) in name.bytes().enumerate() {
            let is_syntax = match self {
                // bedtools does not decode, so a name must stay as it is wherever it can.
                Self::Gff if is_sequence => match byte {
                    b'%' => name
                        .as_bytes()
                        .get(index + 1..index + 3)
                        .is_some_and(|next| next.iter().all(u8::is_ascii_hexdigit)),
                    _ => byte == b' ' || index == 0 && b"#>\"=".contains(&byte),
                },
                Self::Gff => b";=&,%".contains(&byte),
                // These would start a comment, a quotation or a spreadsheet's formula.
                _ => index == 0 && b"#\"=+-@".contains(&byte),
            };
            // bedtools skips a line that starts as a genome browser's settings do.
            let is_setting = index == 0
                && is_sequence
                && (name.starts_with("track") || name.starts_with("browser"));
            if is_syntax || is_setting || byte.is_ascii_control() {
                let hex = |digit: u8| b"0123456789ABCDEF"[usize::from(digit)];
                line.extend([b'%', hex(byte >> 4), hex(byte & 15)]);
            } else {
                line.push(byte);
            }
        }
    }

    /// A name that does not start a line, percent-encoded.
    pub(crate) fn escaped(self, name: &str) -> String {
        self.encoded(name, false)
    }

    /// A name, percent-encoded. That of a sequence starts its line.
    pub(crate) fn encoded(self, name: &str, is_sequence: bool) -> String {
        let mut bytes = Vec::with_capacity(name.len());
        self.push_name(&mut bytes, name, is_sequence);
        String::from_utf8(bytes).expect("only whole characters are replaced")
    }

    /// `name` between two pieces of this format's own text.
    fn field(self, before: &str, name: &str, after: &str) -> Vec<u8> {
        [before, &self.escaped(name), after].concat().into_bytes()
    }
}

/// What the lines of one file's hits share.
pub(super) struct Rows {
    format: Format,
    /// Each motif's id and name, as they are written.
    labels: Vec<(Vec<u8>, Vec<u8>)>,
    file: Vec<u8>,
}

impl Rows {
    pub fn new(format: Format, motifs: &[Motif], ids: &[String], file: Option<&str>) -> Self {
        let label = |(motif, id): (&Motif, &String)| match (format, motif.name.as_str()) {
            (Format::Gff, "") => (format.field("Name=", id, ";"), Vec::new()),
            (Format::Gff, name) => {
                (format.field("Name=", id, ";"), format.field("Alias=", name, ";"))
            }
            (_, "") => (format.field("", id, "\t"), format.field("\t", id, "\t")),
            (_, name) => (format.field("", id, "\t"), format.field("\t", name, "\t")),
        };
        let before_file = if format == Format::Gff { ";file=" } else { "\t" };
        Self {
            format,
            labels: motifs.iter().zip(ids).map(label).collect(),
            file: file.map(|file| format.field(before_file, file, "")).unwrap_or_default(),
        }
    }

    /// Appends a hit's line, up to where its q-value would stand.
    pub fn push(&self, line: &mut Vec<u8>, hit: &Hit, batch: &Sequences, region: Option<&Region>) {
        let (format, (id, name)) = (self.format, &self.labels[hit.motif]);
        let Hit { start, end, strand, .. } = region.map_or(*hit, |region| hit.placed(region));
        let strand = match strand {
            Strand::Forward if !batch.alphabet().is_nucleotide() && format == Format::Gff => b'.',
            _ => strand.symbol() as u8,
        };
        match region {
            Some(region) => format.push_name(line, &region.chromosome, true),
            None => format.push_name(line, &batch.name(hit.sequence), true),
        }
        if format == Format::Gff {
            line.extend_from_slice(b"\tparsimotif\t");
            line.extend_from_slice(feature_type(batch.alphabet()).as_bytes());
        }
        for position in [start + usize::from(format == Format::Gff), end] {
            line.push(b'\t');
            push_integer(line, position as u64);
        }
        line.push(b'\t');
        match format {
            Format::Bed => {
                line.extend_from_slice(id);
                push_integer(line, (-10.0 * hit.pvalue.log10()).round().min(1000.0) as u64);
                line.extend([b'\t', strand]);
                line.extend_from_slice(&self.file);
            }
            Format::Tsv => {
                line.extend_from_slice(id);
                push_score(line, hit.score);
                line.extend([b'\t', strand]);
                line.extend_from_slice(name);
                self.push_match(line, hit, batch);
                line.push(b'\t');
                push_chance(line, hit.pvalue);
            }
            Format::Gff => {
                push_score(line, hit.score);
                line.extend([b'\t', strand, b'\t', b'.', b'\t']);
                line.extend_from_slice(id);
                line.extend_from_slice(name);
                line.extend_from_slice(b"match=");
                self.push_match(line, hit, batch);
                line.extend_from_slice(b";pvalue=");
                push_chance(line, hit.pvalue);
            }
        }
    }

    /// The window's letters as the motif reads them, and the file that holds them.
    fn push_match(&self, line: &mut Vec<u8>, hit: &Hit, batch: &Sequences) {
        let (codes, alphabet) = (&batch.codes(hit.sequence)[hit.start..hit.end], batch.alphabet());
        let letters = alphabet.letters().as_bytes();
        let letter = |code: u8| letters[usize::from(code)];
        match (alphabet, hit.strand) {
            (Alphabet::Custom(_), _) => self.format.push_name(line, &alphabet.decode(codes), false),
            (_, Strand::Forward) => line.extend(codes.iter().copied().map(letter)),
            (_, Strand::Reverse) => line.extend(complement::reverse_codes(codes).map(letter)),
        }
        line.extend_from_slice(&self.file);
    }
}

/// A term of the Sequence Ontology.
fn feature_type(alphabet: &Alphabet) -> &'static str {
    match alphabet {
        Alphabet::Dna | Alphabet::Rna => "nucleotide_motif",
        Alphabet::Protein => "polypeptide_motif",
        _ => "sequence_motif",
    }
}

// Numbers are spelled out here because `write!` would take longer than the scan.

fn push_integer(line: &mut Vec<u8>, value: u64) {
    line.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

fn push_thousandths(line: &mut Vec<u8>, value: u64) {
    push_integer(line, value / 1000);
    let digit = |place: u64| b'0' + (value / place % 10) as u8;
    line.extend([b'.', digit(100), digit(10), digit(1)]);
}

/// As `{:.3}`.
pub(crate) fn push_score(line: &mut Vec<u8>, score: f64) {
    let thousandths = (score * 1000.0).round() as i64;
    line.extend((thousandths < 0).then_some(b'-'));
    push_thousandths(line, thousandths.unsigned_abs());
}

/// As `{:.3e}`, for a value above 0 and at most 1.
pub(crate) fn push_chance(line: &mut Vec<u8>, chance: f64) {
    let (mut thousandths, mut exponent) = (chance * 1000.0, 0);
    while thousandths < 999.95 {
        (thousandths, exponent) = (thousandths * 10.0, exponent + 1);
    }
    push_thousandths(line, (thousandths + 0.5) as u64);
    line.extend_from_slice(if exponent == 0 { b"e" } else { b"e-" });
    push_integer(line, exponent);
}

/// A GFF3 comment that records the background.
pub(super) fn push_background(line: &mut Vec<u8>, alphabet: &Alphabet, background: &[f64]) {
    line.extend_from_slice(b"# background");
    for (letter, frequency) in alphabet.letters().chars().zip(background) {
        write!(line, " {letter} {frequency:.6}").unwrap_or_default();
    }
    line.push(b'\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelled_as_the_standard_library_spells_them() {
        let spell = |push: fn(&mut Vec<u8>, f64), value| {
            let mut line = Vec::new();
            push(&mut line, value);
            String::from_utf8(line).unwrap()
        };
        for chance in
            [1.0, 0.99996, 0.99994, 0.1, 1e-4, 9.5367e-7, 1.2345678e-300, f64::MIN_POSITIVE]
        {
            assert_eq!(spell(push_chance, chance), format!("{chance:.3e}"));
        }
        for score in [0.0, 0.0123, -0.0123, 12.9996, -1234.5678] {
            assert_eq!(spell(push_score, score), format!("{score:.3}"));
        }
    }
}
