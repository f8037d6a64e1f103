//! Reading a background: the frequencies of words, or sequences to count them in.

use std::collections::HashMap;

use super::kind::Kind;
use super::{SequenceReader, Source};
use crate::background::WordCounts;
use crate::checks::distribution;
use crate::sequences::words;
use crate::{Alphabet, Background, Result};

const BATCH_LETTERS: usize = 1 << 22;

/// Frequencies, by the codes of their words.
type Given = HashMap<Vec<u8>, f64>;

/// Reads the letter frequencies of a [background](Background::read), whatever its order.
///
/// ```
/// use parsimotif::{Alphabet, Silent, io};
///
/// let text = b"# order 0\nA 0.3\nC 0.2\nG 0.2\nT 0.3\n# order 1\nAA 0.1\n";
/// let source = io::Source::new("memory", &text[..], &Silent)?;
/// assert_eq!(io::read_background(source, &Alphabet::Dna)?, [0.3, 0.2, 0.2, 0.3]);
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn read_background(source: Source, alphabet: &Alphabet) -> Result<Vec<f64>> {
    Ok(Background::read(source, alphabet, 0)?.frequencies().to_vec())
}

impl Background {
    /// Reads a MEME background file or the head of a MEME motif file, or [fits](Self::fit) FASTA
    /// or FASTQ. A background file holds each word followed by its frequency; it must have every
    /// word of up to `order + 1` letters, and longer ones are ignored.
    pub fn read(mut source: Source, alphabet: &Alphabet, order: usize) -> Result<Self> {
        let mut counts = WordCounts::zeros(alphabet, order)?;
        let is_list = source.kind() == Some(Kind::List);
        let (mut given, mut in_alphabet) = (Given::new(), false);
        while source.advance_to_text()? && !source.line().starts_with(b"MOTIF") {
            let line = source.line();
            // MEME's ALPHABET block starts its lines with letters too.
            if in_alphabet || line.starts_with(b"ALPHABET") && !line.contains(&b'=') {
                in_alphabet =
                    !line.starts_with(b"END ALPHABET") && !line.starts_with(b"Background");
                continue;
            }
            if matches!(line[0], b'>' | b'@') || is_list {
                source.put_back();
                let mut reader = SequenceReader::new(source, Some(alphabet.clone()))?;
                while let Some(batch) = reader.read_batch(BATCH_LETTERS)? {
                    counts.add(&batch);
                }
                return counts.fit();
            }
            // In MEME's own output, the frequencies in its data come first.
            if source.line().starts_with(b"Background letter frequencies") {
                given.clear();
            }
            read_line(&source, alphabet, order, &mut given)
                .map_err(|error| source.explain(error, &[]))?;
        }
        for (length, table) in (1..).zip(&mut counts.tables) {
            for (word, frequency) in table.iter_mut().enumerate() {
                let codes = words::unpack(word, length, alphabet.bits_per_letter());
                let codes: Vec<_> = codes.map(|code| code as u8).collect();
                if let Some(&value) = given.get(&codes) {
                    *frequency = value;
                } else if codes.iter().all(|&code| usize::from(code) < alphabet.size()) {
                    let word = alphabet.decode(&codes);
                    let message =
                        format!("not a background of {alphabet}: no frequency is given for {word}");
                    return Err(source.explain(source.error_at(None, message), &[]));
                }
            }
        }
        let size = alphabet.size();
        let letters = distribution("the frequencies", &counts.tables[0][..size], size)
            .map_err(|error| source.error_at(None, error.to_string()))?;
        if order == 0 { Self::new(alphabet, &letters) } else { counts.normalised(|_| 0.0) }
    }
}

fn read_line(source: &Source, alphabet: &Alphabet, order: usize, given: &mut Given) -> Result<()> {
    let text = source.text();
    let content = text.split('#').next().unwrap_or_default();
    let separates = |c: char| c.is_whitespace() || ",;:=\"".contains(c);
    let fields: Vec<_> = content.split(separates).filter(|field| !field.is_empty()).collect();
    let is_letter = |c: char| c.is_ascii_alphabetic() || alphabet.letters().contains(c);
    let is_word = |field: &str| field.len() <= order + 1 && field.chars().all(is_letter);
    if !fields.first().is_some_and(|field| is_word(field)) {
        return Ok(());
    }
    let table = alphabet.code_table();
    for pair in fields.chunks(2) {
        let (word, value) = (pair[0], pair.get(1).and_then(|value| value.parse::<f64>().ok()));
        let Some(value) = value.filter(|value| is_word(word) && (0.0..=1.0).contains(value)) else {
            let found = source.quoted();
            return Err(source.error(format!("expected a letter and its frequency, not {found}")));
        };
        let codes: Vec<_> = word.bytes().map(|byte| table[usize::from(byte)]).collect();
        if let Some(at) = codes.iter().position(|&code| usize::from(code) >= alphabet.size()) {
            return Err(source.error(format!("{} is not a letter of {alphabet}", &word[at..=at])));
        }
        if given.insert(codes, value).is_some() {
            return Err(source.error(format!("{word} has a frequency already")));
        }
    }
    Ok(())
}
