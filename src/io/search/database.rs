//! Reading targets from FASTA. One thread cuts the text between records, and all of them parse it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::io::{SequenceReader, Source};
use crate::search::{CHUNK_RESIDUES, Chunk, Database, LARGE_RESIDUES, Size, Targets, check_chunks};
use crate::{Error, Monitor, Result, Sequences, memory};

/// Reads a whole FASTA file of proteins into memory, on the current rayon pool.
pub fn read_database(source: Source) -> Result<Database> {
    read_first(source, usize::MAX).map(|chunks| Database { chunks })
}

/// A FASTA file of proteins, of any size. One of under 100 million residues is kept in memory, as is
/// a pipe. A larger one is read again in every pass.
#[derive(Debug)]
pub struct DatabaseFile(Kept);

#[derive(Debug)]
enum Kept {
    Whole(Database),
    Path { path: PathBuf, known_size: Size },
}

impl DatabaseFile {
    /// Opens a file, plain or gzipped, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>, monitor: &dyn Monitor) -> Result<Self> {
        let path = path.as_ref();
        let can_reopen = path != Path::new("-") && path.is_file();
        let most = if can_reopen { LARGE_RESIDUES } else { usize::MAX };
        let database = Database { chunks: read_first(Source::open(path, monitor)?, most)? };
        Ok(Self(match database.size() {
            known_size if known_size.residues >= most => {
                Kept::Path { path: path.into(), known_size }
            }
            _ => Kept::Whole(database),
        }))
    }
}

impl Targets for DatabaseFile {
    fn known_size(&self) -> Size {
        match &self.0 {
            Kept::Whole(database) => database.size(),
            Kept::Path { known_size, .. } => *known_size,
        }
    }

    fn map_chunks<T: Send>(
        &self,
        monitor: &dyn Monitor,
        work: impl Fn(&Chunk) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        match &self.0 {
            Kept::Whole(database) => database.map_chunks(monitor, work),
            Kept::Path { path, .. } => {
                map_file(Source::open(path, monitor)?, usize::MAX, |chunk| work(&chunk))
            }
        }
    }
}

/// The chunks of a file, until they have `residues` residues or a few chunks more.
fn read_first(source: Source, residues: usize) -> Result<Vec<Chunk>> {
    let path = source.name().to_owned();
    let keep = |chunk: Chunk| memory::ensure("the database", chunk.size().residues).map(|()| chunk);
    let chunks = map_file(source, residues, keep)?;
    check_chunks(&chunks).map_err(|text| Error::Format {
        path,
        line: None,
        message: text.into(),
    })?;
    Ok(chunks)
}

/// Records that one thread has taken from the file.
enum Taken {
    Text(Box<SequenceReader<'static>>),
    /// FASTQ and lists cannot be cut without reading them.
    Parsed(Sequences),
}

/// Runs `work` on each chunk of a file, until they have `most` residues. Of several errors, the
/// first in the file is returned.
fn map_file<T: Send>(
    source: Source,
    most: usize,
    work: impl Fn(Chunk) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut reader = SequenceReader::new(source, Some(Chunk::alphabet()))?;
    let mut take = || match reader.split_off(CHUNK_RESIDUES)? {
        Some(part) => Ok(Some(Taken::Text(part.into()))),
        None => Ok(reader.read_batch(CHUNK_RESIDUES)?.map(Taken::Parsed)),
    };
    let (residues, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let goes_on = || residues.load(Ordering::Relaxed) < most && !has_failed.load(Ordering::Relaxed);
    let run = |taken: Result<Taken>| {
        let sequences = match taken? {
            Taken::Text(mut part) => part.read_batch(usize::MAX)?,
            Taken::Parsed(sequences) => Some(sequences),
        };
        let chunk = sequences.map(Chunk::new).transpose()?;
        residues.fetch_add(chunk.as_ref().map_or(0, |c| c.size().residues), Ordering::Relaxed);
        chunk.map(&work).transpose()
    };
    let parts = std::iter::from_fn(|| goes_on().then(&mut take)?.transpose()).enumerate();
    let results = parts.par_bridge().map(|(index, taken)| {
        (index, run(taken).inspect_err(|_| has_failed.store(true, Ordering::Relaxed)))
    });
    let mut results: Vec<_> = results.collect();
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().filter_map(|(_, result)| result.transpose()).collect()
}
