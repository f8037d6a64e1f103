//! Cutting windows out of a genome in one pass, with memory for the windows alone.

use super::{Chromosome, Chromosomes};
use crate::io::fasta::{COMMENT_MARKS, record_name};
use crate::io::kind::Kind;
use crate::io::{Source, TITLE_LINES};
use crate::{Error, Result};

/// Fills the windows, and gives the names of all the genome's records.
pub(super) fn cut(mut genome: Source, chromosomes: &mut Chromosomes) -> Result<Vec<String>> {
    read_records(&mut genome, |genome, name| match chromosomes.get_mut(name.as_bytes()) {
        Some(chromosome) if chromosome.length.is_some() => Err(second_record(genome, name)),
        Some(chromosome) => cut_record(genome, chromosome).map(|()| true),
        None => Ok(false),
    })
}

/// Calls `read` at each record's header, and gives all the names. `read` says whether it read the
/// record's letters.
pub(super) fn read_records(
    genome: &mut Source,
    mut read: impl FnMut(&mut Source, &str) -> Result<bool>,
) -> Result<Vec<String>> {
    let mut has_any = false;
    let (mut names, mut titles) = (Vec::new(), 0);
    while titles <= TITLE_LINES && genome.advance_past_comments(COMMENT_MARKS)? {
        let Some(header) = genome.line().strip_prefix(b">") else {
            titles += usize::from(names.is_empty());
            continue;
        };
        let name = String::from_utf8_lossy(record_name(header)).into_owned();
        has_any |= read(genome, &name)?;
        names.push(name);
    }
    if names.is_empty() || (!has_any && genome.kind() == Some(Kind::Motifs)) {
        let error =
            genome.error_at(None, "the genome is not FASTA, with '>' lines above its letters");
        return Err(genome.explain(error, &[Kind::Fasta]));
    }
    Ok(names)
}

pub(super) fn second_record(genome: &Source, name: &str) -> Error {
    genome.error(format!("a second record is named {name:?}"))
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

/// Hands `take` each line of a record's letters with its position, and gives the record's length.
pub(super) fn read_letters(
    genome: &mut Source,
    mut take: impl FnMut(u64, &[u8]) -> Result<()>,
) -> Result<u64> {
    let (mut position, mut unspaced) = (0, String::new());
    while genome.advance_past_comments(COMMENT_MARKS)? {
        let mut letters = genome.line();
        if letters[0] == b'>' {
            genome.put_back();
            break;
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
        take(position, letters)?;
        position += letters.len() as u64;
    }
    Ok(position)
}

fn cut_record(genome: &mut Source, chromosome: &mut Chromosome) -> Result<()> {
    let (mut waiting, mut open) = (chromosome.windows.iter_mut().peekable(), Vec::new());
    let length = read_letters(genome, |position, letters| {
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
        Ok(())
    })?;
    chromosome.length = Some(length);
    Ok(())
}
