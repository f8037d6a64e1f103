//! Reading and writing motif files.

mod homer;
mod matrix;
mod meme;
mod odds;
mod sites;
mod table;
mod tables;
mod transfac;
mod write;

pub use write::{MotifFormat, format_motifs, format_stranded_motifs, write_motifs};

use super::Source;
use super::kind::Kind;
use crate::{Error, Motif, Result};

/// Lines of prose in a row after which a file is taken to be something else.
const MOST_PROSE: usize = 100;

/// Reads every motif of a file, in order, repeated ids included.
///
/// The format is told by the content: MEME (minimal, or the text of MEME, STREME or DREME), JASPAR
/// (matrices or sites), TRANSFAC, HOMER, ENCODE, UniPROBE, or bare matrices of counts or probabilities.
///
/// ```
/// use parsimotif::Silent;
/// use parsimotif::io::{Source, motifs::read_motifs};
///
/// let text = ">M1 half site\nA [9 0 0]\nC [0 9 1]\nG [0 0 8]\nT [0 0 0]";
/// let motifs = read_motifs(Source::new("memory", text.as_bytes(), &Silent)?)?;
/// assert_eq!((&*motifs[0].name, &*motifs[0].consensus()), ("half site", "ACG"));
/// # Ok::<(), parsimotif::Error>(())
/// ```
pub fn read_motifs(mut source: Source) -> Result<Vec<Motif>> {
    read(&mut source).map_err(|error| source.explain(error, &[Kind::Motifs, Kind::Fasta]))
}

fn read(source: &mut Source) -> Result<Vec<Motif>> {
    let mut tables = tables::Reader::default();
    let (mut stranger, mut is_declared_empty) = (None, false);
    // Lines go to the reader of tables, which takes prose as titles, until one shows another format.
    while source.advance()? {
        let line = matrix::text(source).into_owned();
        if tables.is_empty() && !line.is_empty() {
            if meme::is_start(&line) {
                source.put_back();
                return meme::read(source);
            }
            if transfac::is_start(&line) {
                source.put_back();
                return transfac::read(source);
            }
            if let Some(header) = tables.header().filter(|_| sites::is_sequence(&line)) {
                source.put_back();
                return sites::read(source, header).map(|motif| vec![motif]);
            }
            // Some of these have rows that would pass for counts.
            if Kind::of_line(&line).is_some_and(|kind| kind != Kind::Motifs) {
                return Err(unknown_format(source));
            }
            is_declared_empty = line.get(1..) == Some(write::NO_MOTIFS);
            if stranger.is_none() && !line.starts_with('#') {
                stranger = Some(unknown_format(source));
            }
        }
        tables.take(source, &line)?;
        if tables.prose() > MOST_PROSE {
            return Err(stranger.filter(|_| tables.is_empty()).unwrap_or(unknown_format(source)));
        }
    }
    match (tables.is_empty(), is_declared_empty) {
        (false, _) => tables.finish(source),
        (true, true) => Ok(Vec::new()),
        (true, false) if tables.has_skipped_scores() => {
            Err(source.error_at(None, "the file has matrices of scores, but no probability matrix"))
        }
        (true, false) => Err(stranger.unwrap_or(source.error_at(None, "the file holds no motifs"))),
    }
}

fn unknown_format(source: &Source) -> Error {
    let expected = "MEME, JASPAR, TRANSFAC, HOMER or a matrix of counts";
    source.error(format!("not a motif file: expected {expected}, but found {}", source.quoted()))
}
