//! Reading FASTA and FASTQ.

use super::Source;
use super::kind::Kind;
use crate::{Alphabet, Result, Sequences, SequencesBuilder};

/// Lines that may stand above the first record, as a title does.
const TITLE_LINES: usize = 5;
const KINDS: &[Kind] = &[Kind::Fasta, Kind::Fastq];

/// Reads every record of a FASTA or FASTQ file. With no `alphabet`, it is detected.
///
/// ```
/// use parsimotif::{Silent, io};
///
/// let source = io::Source::new("memory", &b">first peak\nACGT\nacgt\n"[..], &Silent)?;
/// let sequences = io::read_sequences(source, None)?;
/// assert_eq!((&*sequences.name(0), sequences.codes(0).len()), ("first", 8));
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn read_sequences(source: Source, alphabet: Option<Alphabet>) -> Result<Sequences> {
    let mut reader = SequenceReader::new(source, alphabet)?;
    let sequences = reader.read_batch(usize::MAX)?;
    sequences.filter(|sequences| !sequences.all_codes().is_empty()).ok_or_else(|| {
        reader.source.error_at(None, "every record is empty: there are names but no letters")
    })
}

/// Reads a FASTA or FASTQ file a few records at a time.
///
/// A record's name is the first word of its header. Blank lines, and lines that start with `;` or
/// `#`, are skipped.
pub struct SequenceReader<'a> {
    source: Source<'a>,
    alphabet: Option<Alphabet>,
    is_fastq: bool,
    records_read: usize,
}

impl<'a> SequenceReader<'a> {
    /// Finds the first record. With no `alphabet`, the first batch decides it.
    pub fn new(mut source: Source<'a>, alphabet: Option<Alphabet>) -> Result<Self> {
        let mut not_fasta = None;
        for _ in 0..=TITLE_LINES {
            if !advance_to_content(&mut source)? {
                break;
            }
            let marker = source.line()[0];
            if matches!(marker, b'>' | b'@') {
                source.put_back();
                return Ok(Self { source, alphabet, is_fastq: marker == b'@', records_read: 0 });
            }
            not_fasta.get_or_insert_with(|| {
                let message =
                    format!("not FASTA or FASTQ: expected '>' but found {}", source.quoted());
                source.explain(source.error(message), KINDS)
            });
            // Skipping letters as if they were a title would lose a sequence.
            if looks_like_letters(source.line()) {
                break;
            }
        }
        Err(not_fasta.unwrap_or_else(|| source.error_at(None, "the file holds no sequences")))
    }

    /// Reads whole records until they have `letters` letters. Returns `None` at the end.
    pub fn read_batch(&mut self, letters: usize) -> Result<Option<Sequences>> {
        let mut builder = SequencesBuilder::for_file(self.source.name(), self.alphabet.clone());
        let (first, mut name) = (self.records_read, String::new());
        // Each record counts as a letter too, so that empty ones cannot pile up.
        while builder.letters() + (self.records_read - first) < letters.max(1)
            && advance_to_content(&mut self.source)?
        {
            self.records_read += 1;
            let read_letters = if self.is_fastq { Self::read_fastq } else { Self::read_fasta };
            self.read_name(&mut name)
                .and_then(|()| read_letters(self, &mut builder))
                .map_err(|error| self.source.explain(error, KINDS))?;
            builder.end_sequence(&name);
        }
        if self.records_read == first {
            return Ok(None);
        }
        let batch = builder.finish_watched(self.source.monitor())?;
        self.alphabet = Some(batch.alphabet().clone());
        Ok(Some(batch))
    }

    fn read_name(&self, name: &mut String) -> Result<()> {
        let line = self.source.line();
        if self.is_fastq && line[0] != b'@' {
            let found = self.source.quoted();
            return Err(self.source.error(format!("expected a FASTQ '@' line but found {found}")));
        }
        let word = line[1..].trim_ascii_start().split(u8::is_ascii_whitespace).next();
        name.clear();
        match word {
            None | Some([]) => name.push_str(&format!("seq{}", self.records_read)),
            Some(word) => name.push_str(&String::from_utf8_lossy(word)),
        }
        Ok(())
    }

    fn read_fasta(&mut self, builder: &mut SequencesBuilder) -> Result<()> {
        while advance_to_content(&mut self.source)? {
            if self.source.line()[0] == b'>' {
                self.source.put_back();
                break;
            }
            let source = &self.source;
            builder.extend_watched(source.line(), source.line_number(), source.monitor())?;
        }
        Ok(())
    }

    fn read_fastq(&mut self, builder: &mut SequencesBuilder) -> Result<()> {
        let (source, start) = (&mut self.source, builder.letters());
        loop {
            if !advance_to_content(source)? {
                return Err(source.error("the last FASTQ record has no '+' line: it is cut short"));
            }
            if source.line()[0] == b'+' {
                break;
            }
            builder.extend(source.line(), source.line_number())?;
        }
        // Qualities can start with '@' or '#', so only their number tells where they end.
        let (letters, mut qualities) = (builder.letters() - start, 0);
        while qualities < letters && source.advance_to_text()? {
            qualities += source.line().len();
        }
        if qualities != letters {
            return Err(source.error(format!("{qualities} qualities for {letters} letters")));
        }
        Ok(())
    }
}

fn advance_to_content(source: &mut Source) -> Result<bool> {
    while source.advance_to_text()? {
        if !matches!(source.line()[0], b';' | b'#') {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a line is letters of one case, or bases: a sequence and not a title.
fn looks_like_letters(line: &[u8]) -> bool {
    line.iter().all(|byte| b"ACGTUN ".contains(&byte.to_ascii_uppercase()))
        || line.iter().all(|byte| byte.is_ascii_uppercase() || b"-*".contains(byte))
        || (line.len() >= 20 && line.iter().all(u8::is_ascii_alphabetic))
}
