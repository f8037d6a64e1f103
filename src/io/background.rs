//! Reading a background: letter frequencies, or sequences to count them in.

use super::{SequenceReader, Source};
use crate::background::{distribution, from_counts};
use crate::{Alphabet, Result};

const BATCH_LETTERS: usize = 1 << 22;

/// Reads the frequencies of an alphabet's letters from a MEME background file, from the head of a
/// MEME motif file, or by counting them in FASTA or FASTQ.
///
/// A background file holds each letter followed by its frequency. Longer words, which make up
/// higher orders, are ignored.
///
/// ```
/// use parsimotif::{Alphabet, Silent, io};
///
/// let text = b"# order 0\nA 0.3\nC 0.2\nG 0.2\nT 0.3\n# order 1\nAA 0.1\n";
/// let source = io::Source::new("memory", &text[..], &Silent)?;
/// assert_eq!(io::read_background(source, &Alphabet::Dna)?, [0.3, 0.2, 0.2, 0.3]);
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn read_background(mut source: Source, alphabet: &Alphabet) -> Result<Vec<f64>> {
    let mut frequencies = vec![None; alphabet.size()];
    while source.advance_to_text()? && !source.line().starts_with(b"MOTIF") {
        if matches!(source.line()[0], b'>' | b'@') {
            source.put_back();
            return count_letters(source, alphabet);
        }
        // In MEME's own output, the frequencies in its data come first.
        if source.line().starts_with(b"Background letter frequencies") {
            frequencies.fill(None);
        }
        read_line(&source, alphabet, &mut frequencies)
            .map_err(|error| source.explain(error, &[]))?;
    }
    if let Some(code) = frequencies.iter().position(Option::is_none) {
        let letter = alphabet.letter(code as u8);
        let message = format!("not a background of {alphabet}: no frequency is given for {letter}");
        return Err(source.explain(source.error_at(None, message), &[]));
    }
    let frequencies: Vec<_> = frequencies.into_iter().flatten().collect();
    distribution("the frequencies", &frequencies, alphabet.size())
        .map_err(|error| source.error_at(None, error.to_string()))
}

fn read_line(source: &Source, alphabet: &Alphabet, frequencies: &mut [Option<f64>]) -> Result<()> {
    let text = source.text();
    let content = text.split('#').next().unwrap_or_default();
    let separates = |c: char| c.is_whitespace() || ",;:=\"".contains(c);
    let fields: Vec<_> = content.split(separates).filter(|field| !field.is_empty()).collect();
    let is_letter = |field: &str| {
        field.len() == 1
            && (field.as_bytes()[0].is_ascii_alphabetic() || alphabet.letters().contains(field))
    };
    if !fields.first().is_some_and(|field| is_letter(field)) {
        return Ok(());
    }
    let codes = alphabet.code_table();
    for pair in fields.chunks(2) {
        let (letter, value) = (pair[0], pair.get(1).and_then(|value| value.parse::<f64>().ok()));
        let Some(value) = value.filter(|value| is_letter(letter) && (0.0..=1.0).contains(value))
        else {
            let found = source.quoted();
            return Err(source.error(format!("expected a letter and its frequency, not {found}")));
        };
        let frequency = frequencies.get_mut(usize::from(codes[usize::from(letter.as_bytes()[0])]));
        let foreign = || source.error(format!("{letter} is not a letter of {alphabet}"));
        if frequency.ok_or_else(foreign)?.replace(value).is_some() {
            return Err(source.error(format!("{letter} has a frequency already")));
        }
    }
    Ok(())
}

fn count_letters(source: Source, alphabet: &Alphabet) -> Result<Vec<f64>> {
    let mut reader = SequenceReader::new(source, Some(alphabet.clone()))?;
    let mut counts = vec![0; alphabet.size()];
    while let Some(batch) = reader.read_batch(BATCH_LETTERS)? {
        counts.iter_mut().zip(batch.letter_counts()).for_each(|(sum, count)| *sum += count);
    }
    from_counts(&counts)
}
