//! Cutting windows out of a genome in one pass, with memory for the windows alone.

use super::{Chromosome, Chromosomes};
use crate::io::Source;
use crate::io::kind::Kind;
use crate::{Error, Result};

/// Lines that may stand above the first record, as a title does.
const TITLE_LINES: usize = 5;

/// Fills the windows, and gives the names of all the genome's records.
pub(super) fn cut(mut genome: Source, chromosomes: &mut Chromosomes) -> Result<Vec<String>> {
    let (mut names, mut titles) = (Vec::new(), 0);
    while titles <= TITLE_LINES && genome.advance_to_text()? {
        let Some(header) = genome.line().strip_prefix(b">") else {
            titles += usize::from(names.is_empty() && !is_comment(genome.line()));
            continue;
        };
        let name = record_name(header);
        names.push(String::from_utf8_lossy(name).into_owned());
        if let Some(chromosome) = chromosomes.get_mut(name) {
            if chromosome.length.is_some() {
                return Err(
                    genome.error(format!("a second record is named {:?}", names[names.len() - 1]))
                );
            }
            cut_record(&mut genome, chromosome)?;
        }
    }
    let has_any = chromosomes.values().any(|chromosome| chromosome.length.is_some());
    if names.is_empty() || (!has_any && genome.kind() == Some(Kind::Motifs)) {
        let error =
            genome.error_at(None, "the genome is not FASTA, with '>' lines above its letters");
        return Err(genome.explain(error, &[Kind::Fasta]));
    }
    Ok(names)
}

/// The first word of what follows `>`.
pub(super) fn record_name(header: &[u8]) -> &[u8] {
    header.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// Whether any byte is white space, a control character or not ASCII.
pub(super) fn has_spaces(letters: &[u8]) -> bool {
    let any = |bytes: &[u8]| {
        bytes.iter().fold(false, |any, &byte| any | (byte.cast_signed() <= b' '.cast_signed()))
    };
    // Blocks of a fixed size, the last overlapping, leave a short line no tail to take byte by byte.
    match letters.last_chunk::<16>() {
        Some(last) => any(last) || letters.as_chunks::<16>().0.iter().any(|block| any(block)),
        None => any(letters),
    }
}

fn is_comment(line: &[u8]) -> bool {
    matches!(line[0], b';' | b'#')
}

fn cut_record(genome: &mut Source, chromosome: &mut Chromosome) -> Result<()> {
    let mut waiting = chromosome.windows.iter_mut().peekable();
    let (mut open, mut position, mut unspaced) = (Vec::new(), 0, String::new());
    while genome.advance_to_text()? {
        let mut letters = genome.line();
        if letters[0] == b'>' {
            genome.put_back();
            break;
        }
        if is_comment(letters) {
            continue;
        }
        if has_spaces(letters) {
            unspaced.clear();
            unspaced.extend(genome.text().split_whitespace());
            letters = unspaced.as_bytes();
            // Counted as letters, such bytes would shift every later peak.
            if has_spaces(letters) {
                return Err(genome.error(format!("{} is not letters", genome.quoted())));
            }
        }
        let end = position + letters.len() as u64;
        while let Some(window) = waiting.next_if(|window| window.span.start < end) {
            open.push(window);
        }
        for window in &mut open {
            let [from, to] = [window.span.start, window.span.end]
                .map(|at| (at.clamp(position, end) - position) as usize);
            window.letters.try_reserve(to - from).map_err(Error::Memory)?;
            window.letters.extend_from_slice(&letters[from..to]);
        }
        open.retain(|window| window.span.end > end);
        position = end;
    }
    chromosome.length = Some(position);
    Ok(())
}
