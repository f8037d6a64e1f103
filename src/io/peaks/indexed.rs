//! Cutting windows out of a genome through its index, once the index is seen to fit the file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::path::Path;

use noodles_core::{Position, Region};
use noodles_fasta::fai;
use noodles_fasta::io::{BufReader, IndexedReader, indexed_reader};

use super::streamed::has_spaces;
use super::{Chromosomes, Window};
use crate::io::fasta::record_name;
use crate::{Monitor, Result};

/// Bytes before a record in which its header is looked for.
const LONGEST_HEADER: u64 = 4096;
/// Windows that start within one stretch of letters are read together, since every seek costs a
/// buffer's worth of reading, or a block's worth of inflating.
const PLAIN_STRETCH: u64 = 1 << 13;
const BGZIP_STRETCH: u64 = 1 << 17;

/// An open genome, and its index by name.
pub(super) struct Indexed {
    pub file: BufReader<File>,
    pub records: HashMap<Vec<u8>, fai::Record>,
}

/// Fills the windows. Returns `false` if there is no index that can be trusted with all of them.
pub(super) fn cut(
    path: &Path,
    chromosomes: &mut Chromosomes,
    monitor: &dyn Monitor,
) -> Result<bool> {
    open(path).map_or(Ok(false), |mut genome| cut_from(&mut genome, chromosomes, monitor))
}

/// Opens a genome that has an index.
pub(super) fn open(path: &Path) -> Option<Indexed> {
    // Opening a pipe here would use it up.
    let opened = path.is_file().then(|| indexed_reader::Builder::default().build_from_path(path));
    let reader = opened?.ok()?;
    let records = reader.index().as_ref().iter();
    let records = records.map(|record| (record.name().to_vec(), record.clone())).collect();
    Some(Indexed { file: reader.into_inner(), records })
}

/// [`cut`] from a genome that is open.
pub(super) fn cut_from(
    Indexed { file, records }: &mut Indexed,
    chromosomes: &mut Chromosomes,
    monitor: &dyn Monitor,
) -> Result<bool> {
    let stretch = if matches!(file, BufReader::Bgzf(_)) { BGZIP_STRETCH } else { PLAIN_STRETCH };
    for (name, chromosome) in chromosomes {
        let record = records.get(*name).filter(|record| fits(file, record) == Some(true));
        let Some(record) = record else { return Ok(false) };
        chromosome.length = Some(record.length());
        // An index of one record spares each query a search through the others.
        let mut reader = IndexedReader::new(&mut *file, vec![record.clone()].into());
        let is_near =
            |left: &Window, right: &Window| left.span.start / stretch == right.span.start / stretch;
        for windows in chromosome.windows.chunk_by_mut(is_near) {
            monitor.check()?;
            if fetch(&mut reader, record, windows).is_none() {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Fills neighbouring windows from one query.
fn fetch(
    reader: &mut IndexedReader<impl BufRead + Seek>,
    record: &fai::Record,
    windows: &mut [Window],
) -> Option<()> {
    let clipped = |at: u64| at.min(record.length()) as usize;
    let start = clipped(windows.first()?.span.start);
    let end = clipped(windows.iter().map(|window| window.span.end).max()?);
    if start < end {
        let region = Region::new(record.name(), Position::new(start + 1)?..=Position::new(end)?);
        let found = reader.query(&region).ok()?;
        let letters = Some(found.sequence().as_ref()).filter(|letters| !has_spaces(letters))?;
        for window in windows {
            let own = letters
                .get(clipped(window.span.start) - start..clipped(window.span.end) - start)?;
            window.letters.try_reserve_exact(own.len()).ok()?;
            window.letters.extend_from_slice(own);
        }
    }
    Some(())
}

/// Whether the record's header, its first and last line ends, and the next header or the file's
/// end are all where the index has them. A file's age would not tell: copying changes it.
fn fits(file: &mut (impl Read + Seek), record: &fai::Record) -> Option<bool> {
    let (start, per_line, stride) =
        (record.position(), record.line_base_count().get(), record.line_width().get());
    let mut bytes = |from: u64, count: u64| -> io::Result<Vec<u8>> {
        file.seek(SeekFrom::Start(from))?;
        let mut found = Vec::new();
        file.take(count).read_to_end(&mut found).map(|_| found)
    };
    let before = bytes(start.saturating_sub(LONGEST_HEADER), start.min(LONGEST_HEADER)).ok()?;
    let header =
        before.strip_suffix(b"\n")?.rsplit(|&byte| byte == b'\n').next()?.strip_prefix(b">")?;
    let line_end = [&b"\n"[..], b"\r\n"]
        .into_iter()
        .find(|end| stride.checked_sub(per_line) == Some(end.len() as u64))?;

    let last = record.length().checked_sub(1)?;
    let last_line = start.checked_add((last / per_line).checked_mul(stride)?)?;
    let tail = bytes(last_line.checked_add(last % per_line)?, 16).ok()?;
    let (last_letter, after) = tail.split_first()?;
    let mut fits = record_name(header) == &**record.name()
        && last_letter.is_ascii_graphic()
        && (after.is_empty() || after.starts_with(line_end))
        && matches!(after.trim_ascii_start().first(), None | Some(b'>'));
    if last_line > start {
        for next_line in [start + stride, last_line] {
            fits &=
                bytes(next_line - line_end.len() as u64, line_end.len() as u64).ok()? == line_end;
        }
    }
    Some(fits)
}
