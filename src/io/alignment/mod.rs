//! Reading multiple alignments (aligned FASTA, A2M, A3M, Stockholm and Clustal), and writing A3M.

mod blocks;
mod stream;

use std::io::{self, Write};
use std::path::Path;

use blocks::Blocks;
pub use stream::{Built, Input, ProfileStream};

use super::hits::Format;
use super::kind::Kind;
use super::{Source, TITLE_LINES};
use crate::profile::{Alignment, AlignmentBuilder, AlignmentFormat};
use crate::{Error, Monitor, Result, Silent};

const KINDS: &[Kind] = &[Kind::Alignment, Kind::Fasta];
/// The records in which HH-suite keeps structure. They are no sequences.
const ANNOTATIONS: [&[u8]; 6] =
    [b"ss_pred", b"ss_conf", b"ss_dssp", b"sa_dssp", b"aa_pred", b"aa_dssp"];

/// Reads every alignment of a file. With no `format`, its content and name tell.
///
/// ```
/// use parsimotif::Silent;
/// use parsimotif::io::{Source, alignment::read_alignments};
///
/// let text = b"# STOCKHOLM 1.0\n#=GF ID demo\na MK.L\nb MRVL\n//\n";
/// let alignments = read_alignments(Source::new("memory", &text[..], &Silent)?, None)?;
/// assert_eq!((&*alignments[0].name, alignments[0].columns()), ("demo", 4));
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn read_alignments(source: Source, format: Option<AlignmentFormat>) -> Result<Vec<Alignment>> {
    AlignmentReader::new(source, format)?.collect()
}

/// Reads a file that holds one alignment, and refuses one that holds several.
pub fn read_alignment(source: Source, format: Option<AlignmentFormat>) -> Result<Alignment> {
    let mut reader = AlignmentReader::new(source, format)?;
    let alignment = reader.read(&Silent)?;
    if reader.has_more {
        let message = "a second alignment starts here: \
                       use build_profiles, or choose one from read_alignments";
        return Err(reader.source.error(message));
    }
    Ok(alignment)
}

/// Writes an alignment as A3M, whose columns are the residues of its first row.
pub fn write_a3m(mut out: impl Write, alignment: &Alignment) -> io::Result<()> {
    let alignment = alignment.on_first_row().map_err(io::Error::other)?;
    for (name, row) in alignment.names().zip(alignment.rows()) {
        writeln!(out, ">{}", Format::Tsv.escaped(name))?;
        out.write_all(row).and_then(|()| out.write_all(b"\n"))?;
    }
    Ok(())
}

/// Reads the alignments of a file one by one. It goes on after one whose rows are faulty, and ends
/// after an error in reading.
pub struct AlignmentReader<'a> {
    source: Source<'a>,
    /// `None` is FASTA that may turn out to be A3M.
    format: Option<AlignmentFormat>,
    has_more: bool,
}

impl<'a> AlignmentReader<'a> {
    /// Finds the first alignment. With no `format`, the file's content and name tell.
    pub fn new(mut source: Source<'a>, format: Option<AlignmentFormat>) -> Result<Self> {
        use AlignmentFormat::{A3m, Clustal, Fasta, Stockholm};
        let format = match (find_start(&mut source, format)?, format) {
            (Fasta, None) => is_named(source.name(), &["a2m", "a3m"]).then_some(A3m),
            (Fasta, Some(Fasta | A3m)) => format,
            (found, None) => Some(found),
            (Stockholm, Some(Stockholm)) | (Clustal, Some(Clustal)) => format,
            (found, Some(given)) => {
                return Err(source.error(format!("this is {found}, but the format is {given}")));
            }
        };
        Ok(Self { source, format, has_more: true })
    }

    /// Reads the next alignment, which must exist. `monitor` can be another than the source's.
    fn read(&mut self, monitor: &dyn Monitor) -> Result<Alignment> {
        self.has_more = false;
        let blocks = match self.format {
            Some(AlignmentFormat::Stockholm) => self.read_stockholm(monitor)?,
            Some(AlignmentFormat::Clustal) => self.read_clustal(monitor)?,
            _ => {
                return self.read_fasta(monitor).map_err(|error| self.source.explain(error, KINDS));
            }
        };
        blocks.assemble(&self.source)?.finish(self.format)
    }

    fn read_fasta(&mut self, monitor: &dyn Monitor) -> Result<Alignment> {
        let source = &mut self.source;
        let (mut builder, mut is_row) = (AlignmentBuilder::new(Some(source.name())), false);
        while source.advance_to_text()? {
            monitor.check()?;
            match source.line() {
                [b'>', header @ ..] => {
                    let name = first_word(header.trim_ascii_start()).0;
                    is_row = !ANNOTATIONS.contains(&name);
                    if is_row {
                        builder.start_row(&String::from_utf8_lossy(name), source.line_number())?;
                    }
                }
                [b';' | b'#', ..] => {}
                letters if is_row => builder.extend(letters, source.line_number())?,
                _ => {}
            }
        }
        builder.finish(self.format)
    }

    fn read_stockholm(&mut self, monitor: &dyn Monitor) -> Result<Blocks> {
        let (source, mut blocks) = (&mut self.source, Blocks::default());
        loop {
            monitor.check()?;
            if !source.advance()? {
                return Err(source.error("the alignment does not end with '//': it is cut short"));
            }
            match source.line() {
                b"" => blocks.mark_break(),
                [b'/', b'/', ..] => break,
                line if is_stockholm_header(line) && !blocks.is_empty() => {
                    let error = source.error("the alignment above does not end with '//'");
                    self.has_more = true;
                    return Err(error);
                }
                line @ [b'#', ..] => {
                    let (markup, rest) = first_word(line);
                    if let (b"#=GF", (b"ID", name)) = (markup, first_word(rest)) {
                        blocks.name = String::from_utf8_lossy(name).into_owned();
                    }
                }
                line => blocks.push(first_word(line), source.line_number())?,
            }
        }
        while !self.has_more && source.advance_to_text()? {
            self.has_more = source.line()[0] != b'#' || is_stockholm_header(source.line());
        }
        if self.has_more {
            source.put_back();
        }
        Ok(blocks)
    }

    fn read_clustal(&mut self, monitor: &dyn Monitor) -> Result<Blocks> {
        let (source, mut blocks) = (&mut self.source, Blocks::default());
        while !self.has_more && source.advance()? {
            monitor.check()?;
            match source.line() {
                [b'#', ..] => {}
                line if line.iter().all(|byte| b"*:.+ \t".contains(byte)) => blocks.mark_break(),
                line if is_clustal_header(line) => self.has_more = !blocks.is_empty(),
                line => {
                    let (name, text) = first_word(line);
                    // A line can end with the number of residues so far.
                    let digits = text.iter().rev().take_while(|b| b.is_ascii_digit()).count();
                    blocks.push((name, &text[..text.len() - digits]), source.line_number())?;
                }
            }
        }
        Ok(blocks)
    }
}

impl Iterator for AlignmentReader<'_> {
    type Item = Result<Alignment>;

    fn next(&mut self) -> Option<Self::Item> {
        self.has_more.then(|| self.read(&Silent))
    }
}

/// Moves to just before the first line of an alignment, and says what that line shows.
fn find_start(source: &mut Source, given: Option<AlignmentFormat>) -> Result<AlignmentFormat> {
    let (mut unknown, mut titles): (Option<Error>, _) = (None, 0);
    while titles <= TITLE_LINES && source.advance_to_text()? {
        let found = match (source.line(), given) {
            ([b'>', ..], _) => AlignmentFormat::Fasta,
            (line, _) if is_stockholm_header(line) || line.starts_with(b"#=G") => {
                AlignmentFormat::Stockholm
            }
            ([b'#' | b';', ..], _) => continue,
            (line, _) if is_clustal_header(line) => AlignmentFormat::Clustal,
            (line, Some(given @ (AlignmentFormat::Stockholm | AlignmentFormat::Clustal)))
                if looks_like_letters(first_word(line).1) =>
            {
                given
            }
            (line, _) => {
                unknown.get_or_insert_with(|| {
                    let hint = if looks_like_letters(line) {
                        "; a row needs a '>' line above it"
                    } else {
                        ""
                    };
                    let message =
                        format!("not FASTA, A3M, Stockholm or Clustal: {}{hint}", source.quoted());
                    source.explain(source.error(message), KINDS)
                });
                // Skipping letters as if they were a title would lose the query.
                titles += if looks_like_letters(line) { TITLE_LINES + 1 } else { 1 };
                continue;
            }
        };
        source.put_back();
        return Ok(found);
    }
    Err(unknown.unwrap_or_else(|| source.error_at(None, "the file holds no alignment")))
}

/// A line's first word, and what follows the white space after it.
fn first_word(line: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = line.split_at(memchr::memchr2(b' ', b'\t', line).unwrap_or(line.len()));
    (word, rest.trim_ascii_start())
}

fn starts_with(line: &[u8], start: &str) -> bool {
    line.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start.as_bytes()))
}

fn is_stockholm_header(line: &[u8]) -> bool {
    line.strip_prefix(b"#").is_some_and(|rest| starts_with(rest.trim_ascii_start(), "STOCKHOLM"))
}

/// A row can be named as a program is, so what follows the name must be no row's text.
fn is_clustal_header(line: &[u8]) -> bool {
    let programs = ["CLUSTAL", "MUSCLE", "Kalign", "PROBCONS", "MSAPROBS", "PRANK", "Biopython"];
    let (name, rest) = first_word(line);
    let has = |word: &str| rest.windows(word.len()).any(|found| starts_with(found, word));
    let is_edition = || name.eq_ignore_ascii_case(b"CLUSTAL") && rest.len() == 1;
    let is_version = || rest.first().is_none_or(u8::is_ascii_digit) || has("(");
    programs.iter().any(|program| starts_with(name, program))
        && (is_edition() || is_version() || has("alignment") || has("format"))
}

/// Whether a text is one word of letters and gaps, in one case unless it is long.
fn looks_like_letters(text: &[u8]) -> bool {
    !text.is_empty()
        && text.iter().all(|byte| byte.is_ascii_alphabetic() || b"-.*_~".contains(byte))
        && (text.len() >= 20
            || !text.iter().any(u8::is_ascii_lowercase)
            || !text.iter().any(u8::is_ascii_uppercase))
}

/// Whether a file's name has one of these extensions, before any of gzip.
pub(super) fn is_named(path: &str, extensions: &[&str]) -> bool {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.trim_end_matches(".gz").trim_end_matches(".bgz");
    name.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}
