//! Reading FASTA, FASTQ and lists of sequences, one a line.

use super::kind::Kind;
use super::{Source, TITLE_LINES};
use crate::{Alphabet, Result, Sequences, SequencesBuilder};

/// How a comment starts.
pub(super) const COMMENT_MARKS: &[u8] = b";#";
const KINDS: &[Kind] = &[Kind::Fasta, Kind::Fastq, Kind::List];
/// Names that a list's one column may have. R gives it `x` or `V1`, and pandas `0`.
const COLUMN_NAMES: [&str; 19] = [
    "sequence",
    "sequences",
    "seq",
    "seqs",
    "peptide",
    "peptides",
    "protein",
    "proteins",
    "site",
    "sites",
    "read",
    "reads",
    "kmer",
    "motif",
    "dna",
    "rna",
    "x",
    "v1",
    "0",
];
/// The widths at which a long sequence is usually wrapped.
const WRAPPED_WIDTHS: [usize; 3] = [60, 70, 80];

/// Reads every record of a FASTA or FASTQ file, or each line of a list. With no `alphabet`, it is detected.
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

/// Reads a FASTA or FASTQ file, or a list of sequences, a few records at a time.
///
/// A record's name is the first word of its header. Blank lines, and lines that start with `;` or
/// `#`, are skipped. The sequences of a list are named `seq1`, `seq2`, ...
pub struct SequenceReader<'a> {
    source: Source<'a>,
    alphabet: Option<Alphabet>,
    layout: Layout,
    records_read: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Fasta,
    Fastq,
    /// With the length of the lines so far, while they could be one wrapped sequence.
    List {
        wrapped_width: Option<usize>,
    },
}

impl<'a> SequenceReader<'a> {
    /// Finds the first record. With no `alphabet`, the first batch decides it.
    pub fn new(mut source: Source<'a>, alphabet: Option<Alphabet>) -> Result<Self> {
        let (mut not_fasta, mut may_be_list) =
            (None, matches!(source.kind(), None | Some(Kind::List)));
        for _ in 0..=TITLE_LINES {
            if !source.advance_past_comments(COMMENT_MARKS)? {
                break;
            }
            let word = listed_word(source.line());
            let is_name =
                COLUMN_NAMES.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()));
            let is_word = !word.iter().any(u8::is_ascii_whitespace);
            let layout = match source.line()[0] {
                b'>' => Some(Layout::Fasta),
                b'@' => Some(Layout::Fastq),
                _ if may_be_list && is_word && !is_name && looks_like_letters(word) => {
                    Some(Layout::List {
                        wrapped_width: Some(word.len())
                            .filter(|width| WRAPPED_WIDTHS.contains(width)),
                    })
                }
                _ => None,
            };
            if let Some(layout) = layout {
                source.put_back();
                return Ok(Self { source, alphabet, layout, records_read: 0 });
            }
            // One word is likelier a list's first sequence, with a typing error, than its title.
            may_be_list &= is_name || !is_word;
            not_fasta.get_or_insert_with(|| {
                let message = format!(
                    "not FASTA or FASTQ: expected '>' or one sequence a line, but found {}",
                    source.quoted()
                );
                source.explain(source.error(message), KINDS)
            });
            // Skipping letters as if they were a title would lose a sequence.
            if !is_name && looks_like_letters(source.line()) {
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
            && self.source.advance_past_comments(COMMENT_MARKS)?
        {
            // A spreadsheet saves an empty row so.
            if matches!(self.layout, Layout::List { .. })
                && listed_word(self.source.line()).is_empty()
            {
                continue;
            }
            self.records_read += 1;
            let read_letters = match self.layout {
                Layout::Fasta => Self::read_fasta,
                Layout::Fastq => Self::read_fastq,
                Layout::List { .. } => Self::read_listed,
            };
            self.read_name(&mut name)
                .and_then(|()| read_letters(self, &mut builder))
                .map_err(|error| self.source.explain(error, KINDS))?;
            builder.end_sequence(&name)?;
        }
        if self.records_read == first {
            return Ok(None);
        }
        let batch = builder.finish_watched(self.source.monitor())?;
        self.alphabet = Some(batch.alphabet().clone());
        Ok(Some(batch))
    }

    /// Takes records of about `bytes` bytes, for another thread to read. Returns `None` at the end,
    /// and for any other layout than FASTA.
    pub(super) fn split_off(&mut self, bytes: usize) -> Result<Option<SequenceReader<'static>>> {
        if self.layout != Layout::Fasta {
            return Ok(None);
        }
        let (source, records_read) = (self.source.split_off(bytes, b'>')?, self.records_read);
        let text = source.pending();
        let starts_line = |&at: &usize| at == 0 || matches!(text[at - 1], b'\n' | b'\r');
        self.records_read += memchr::memchr_iter(b'>', text).filter(starts_line).count();
        let (alphabet, layout) = (self.alphabet.clone(), self.layout);
        Ok((!text.is_empty()).then_some(SequenceReader { source, alphabet, layout, records_read }))
    }

    fn read_name(&self, name: &mut String) -> Result<()> {
        let line = self.source.line();
        if self.layout == Layout::Fastq && line[0] != b'@' {
            let found = self.source.quoted();
            return Err(self.source.error(format!("expected a FASTQ '@' line but found {found}")));
        }
        name.clear();
        match record_name(&line[1..]) {
            word if word.is_empty() || matches!(self.layout, Layout::List { .. }) => {
                name.push_str(&format!("seq{}", self.records_read))
            }
            word => name.push_str(&String::from_utf8_lossy(word)),
        }
        Ok(())
    }

    fn read_fasta(&mut self, builder: &mut SequencesBuilder) -> Result<()> {
        while self.source.advance_past_comments(COMMENT_MARKS)? {
            if self.source.line()[0] == b'>' {
                self.source.put_back();
                break;
            }
            let source = &self.source;
            builder.extend_watched(source.line(), source.line_number(), source.monitor())?;
        }
        Ok(())
    }

    fn read_listed(&mut self, builder: &mut SequencesBuilder) -> Result<()> {
        let source = &mut self.source;
        let (word, line) = (listed_word(source.line()), source.line_number());
        let fault = match word.first() {
            Some(b'>') => Some("the letters above this header have none"),
            _ if word.iter().any(u8::is_ascii_whitespace) => Some("expected one sequence a line"),
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(source
                .error(format!("not FASTA or a list of sequences: {fault}: {}", source.quoted())));
        }
        builder.extend_watched(word, line, source.monitor())?;
        if let Layout::List { wrapped_width: Some(width) } = self.layout
            && word.len() != width
        {
            self.layout = Layout::List { wrapped_width: None };
            if word.len() < width && self.records_read > 2 {
                if !source.advance_past_comments(COMMENT_MARKS)? {
                    let message = format!(
                        "cannot tell one sequence that is wrapped at {width} letters from one sequence a line; \
                         put a '>' line above each sequence"
                    );
                    return Err(source.error_at(Some(line), message));
                }
                source.put_back();
            }
        }
        Ok(())
    }

    fn read_fastq(&mut self, builder: &mut SequencesBuilder) -> Result<()> {
        let (source, start) = (&mut self.source, builder.letters());
        loop {
            if !source.advance_past_comments(COMMENT_MARKS)? {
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

/// The first word of what follows `>`.
pub(super) fn record_name(header: &[u8]) -> &[u8] {
    header.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// A list's line without what a spreadsheet or R puts around its one cell.
fn listed_word(mut line: &[u8]) -> &[u8] {
    while let [b'"', rest @ ..] | [rest @ .., b'"' | b',' | b';'] = line {
        line = rest;
    }
    line.trim_ascii()
}

/// Whether a line is letters of one case, or bases: a sequence and not a title.
pub(super) fn looks_like_letters(line: &[u8]) -> bool {
    let is_any_of =
        |letters: &[u8]| line.iter().all(|byte| letters.contains(&byte.to_ascii_uppercase()));
    line.iter().any(u8::is_ascii_alphabetic)
        && (is_any_of(b"ACGTUN -")
            || line.iter().all(|byte| byte.is_ascii_uppercase() || b"-*".contains(byte))
            || (line.len() >= 20 && line.iter().all(u8::is_ascii_alphabetic)))
}
