//! Telling what kind of file was given in place of another, for the message that refuses it.

use super::fasta::looks_like_letters;
use crate::Region;

/// What a text file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Fasta,
    Fastq,
    /// Sequences, one a line.
    List,
    Alignment,
    Motifs,
    Profile,
    Bed,
    /// A format that nothing here reads, by its name.
    Foreign(&'static str),
}

use Kind::{Alignment, Bed, Fasta, Fastq, Foreign, List, Motifs, Profile};

/// How a line near the top of each kind starts.
const STARTS: [(&str, Kind); 30] = [
    ("CLUSTAL", Alignment),
    ("MUSCLE (", Alignment),
    ("Kalign (", Alignment),
    ("# STOCKHOLM", Alignment),
    ("#A3M", Alignment),
    ("MEME ", Motifs),
    ("STREME ", Motifs),
    ("# DREME", Motifs),
    ("MOTIF ", Motifs),
    ("P0 ", Motifs),
    ("P0\t", Motifs),
    ("PO ", Motifs),
    ("PO\t", Motifs),
    ("Last position-specific", Profile),
    ("PssmWithParameters", Profile),
    ("track ", Bed),
    ("browser ", Bed),
    ("HMMER", Foreign("a HMMER model")),
    ("!!", Foreign("MSF")),
    ("PileUp", Foreign("MSF")),
    ("#NEXUS", Foreign("NEXUS")),
    ("LOCUS ", Foreign("GenBank")),
    ("##gff-version", Foreign("GFF")),
    ("##fileformat=VCF", Foreign("VCF")),
    ("@HD\t", Foreign("SAM")),
    ("@SQ\t", Foreign("SAM")),
    ("{\\rtf", Foreign("rich text; save it as plain text")),
    ("version https://git-lfs", Foreign("a Git LFS pointer; fetch the file with git lfs pull")),
    ("<", Foreign("XML or HTML; of MEME's output, give the text file")),
    ("@", Fastq),
];

/// Where each kind of file that is no text has which bytes, and what to say about it.
const SIGNATURES: [(usize, &[u8], &str); 15] = [
    (0, b"BZh", "compressed with bzip2: decompress it, or use gzip"),
    (0, b"\xfd7zXZ", "compressed with xz: decompress it, or use gzip"),
    (0, b"\x28\xb5\x2f\xfd", "compressed with zstd: decompress it, or use gzip"),
    (0, b"\x1f\x8b", "gzipped twice: decompress it once"),
    (0, b"PK\x03\x04", "a zip archive or an Office document: unpack it, or save it as text"),
    (0, b"\xd0\xcf\x11\xe0", "an Office document: save it as text"),
    (257, b"ustar\0", "a tar archive: unpack it"),
    (257, b"ustar  \0", "a tar archive: unpack it"),
    (0, b"BAM\x01", "BAM, not a text file"),
    (0, b"BCF\x02", "BCF: convert it with bcftools view"),
    (0, b"\x43\x27\x41\x1a", "2bit: convert it with twoBitToFa"),
    (0, b"\xeb\xf2\x89\x87", "bigBed: convert it with bigBedToBed"),
    (0, b"\x26\xfc\x8f\x88", "bigWig, not a text file"),
    (0, b"%PDF-", "a PDF, not a text file"),
    (0, b"\x93NUMPY", "a NumPy array, not a text file"),
];

/// What a file that starts with `head` is, if it is known to be no text.
pub(super) fn binary(head: &[u8]) -> Option<&'static str> {
    let has = |at, bytes| head.get(at..).is_some_and(|rest: &[u8]| rest.starts_with(bytes));
    let found = SIGNATURES.iter().find(|&&(at, bytes, _)| has(at, bytes));
    // Text can spell a signature by chance, but is UTF-8 without control bytes.
    let is_binary = |_: &_| {
        head.iter().any(|&byte| byte < b'\t')
            || str::from_utf8(head).is_err_and(|error| error.error_len().is_some())
    };
    found.filter(is_binary).map(|found| found.2)
}

impl Kind {
    /// The kind of a file that starts with `head`.
    pub(super) fn of_file(head: &[u8]) -> Option<Self> {
        let head = String::from_utf8_lossy(head);
        let mut lines = head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let is_counts = |line: &str| {
            line.bytes().filter(u8::is_ascii_digit).count()
                > line.bytes().filter(u8::is_ascii_alphabetic).count()
        };
        let mut listed = None;
        while let Some(line) = lines.next() {
            if line.starts_with('>') {
                return Some(
                    if lines.find(|line| !line.starts_with(['>', ';', '#'])).is_some_and(is_counts)
                    {
                        Motifs
                    } else {
                        Fasta
                    },
                );
            }
            let kind = Self::of_line(line).or_else(|| Self::of_row(line));
            if kind.is_some() {
                return kind;
            }
            let word = line.trim_matches(['"', ',']).as_bytes();
            let is_sequence = word.len() >= 4 && !word.contains(&b' ') && looks_like_letters(word);
            // Only a title, above the sequences, has several fields.
            let has_fields =
                !line.starts_with(['#', ';']) && word.iter().any(|byte| b" \t,;:=".contains(byte));
            listed = listed.filter(|_| !has_fields).or(is_sequence.then_some(List));
        }
        listed
    }

    /// The kind of file that has such a line before its data.
    pub(super) fn of_line(line: &str) -> Option<Self> {
        let found = STARTS.iter().find(|(start, _)| line.starts_with(start));
        let is_peak = || line.starts_with("chr") && Self::of_row(line) == Some(Bed);
        found.map(|found| found.1).or_else(|| is_peak().then_some(Bed))
    }

    /// The kind of file that a line of a table suggests.
    fn of_row(line: &str) -> Option<Self> {
        let words = line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty());
        let words: Vec<_> = words.map(|word| word.trim_matches('"')).collect();
        let whole = |word: &str| word.parse::<u64>().ok();
        let is_number = |word: &str| word.parse::<f64>().is_ok();
        match words[..] {
            _ if words.contains(&"score_A") => Some(Profile),
            [rows, columns] if whole(rows).and(whole(columns)).is_some() => Some(Foreign("PHYLIP")),
            [_, _, _, _, ..] if words.iter().all(|word| is_number(word)) => Some(Motifs),
            ["A" | "A:", _, count, ..] if is_number(count) => Some(Motifs),
            [region, ..] if Region::parse(region, 0).is_some() => Some(Bed),
            [_, start, end, ..] if whole(start)? <= whole(end)? => Some(Bed),
            _ => None,
        }
    }

    /// The words that follow "this looks like".
    pub(super) fn description(self) -> &'static str {
        match self {
            Fasta => "FASTA",
            Fastq => "FASTQ",
            List => "sequences, one a line",
            Alignment => "an alignment",
            Motifs => "a motif file",
            Profile => "a profile (PSSM)",
            Bed => "BED peaks, which go with a genome",
            Foreign(name) => name,
        }
    }
}
