//! Reading queries: sequences, alignments or profiles.

use crate::io::alignment::{AlignmentReader, is_named, read_alignment};
use crate::io::fasta::COMMENT_MARKS;
use crate::io::kind::Kind;
use crate::io::pssm::{looks_like_profiles, read_profiles};
use crate::io::{SequenceReader, Source};
use crate::search::{Chunk, Query};
use crate::{Error, Result, Sequences};

/// Reads every query of a file, or why it is none. A bad one stops no other.
///
/// A file of profiles gives a query for each, and so does one of Stockholm or Clustal alignments.
/// FASTA gives one for each record, but is one alignment if it has gaps and its rows line up, or if
/// its name ends in `.a2m`, `.a3m` or `.afa`.
pub fn read_queries(mut source: Source) -> Result<Vec<Result<Query>>> {
    let path = source.name().to_owned();
    let located = |query: Result<Query>| match query {
        Err(Error::Argument { message, .. }) => {
            Err(Error::Format { path: path.clone(), line: None, message })
        }
        query => query,
    };
    if looks_like_profiles(&source) {
        return Ok(read_profiles(source)?.into_iter().map(Query::from_profile).collect());
    }
    if source.kind() == Some(Kind::Alignment) || is_named(&path, &["a2m", "a3m", "afa"]) {
        let alignments = AlignmentReader::new(source, None)?;
        return Ok(alignments.map(|rows| located(Query::from_alignment(&rows?))).collect());
    }
    let whole = source.split_off(usize::MAX, b'>')?;
    let again = || Source::new(&path, whole.pending(), source.monitor());
    let lines = whole.pending().split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    let is_row = |first: &u8| *first != b'>' && !COMMENT_MARKS.contains(first);
    let has_gaps = |line: &[u8]| line.first().is_some_and(is_row) && line.contains(&b'-');
    if lines.skip_while(|line| !line.starts_with(b">")).any(has_gaps)
        && let Ok(alignment) = read_alignment(again()?, None)
    {
        return Ok(vec![located(Query::from_alignment(&alignment))]);
    }
    let mut reader = SequenceReader::new(again()?, Some(Chunk::alphabet()))?;
    let mut queries = Vec::new();
    while let Some(mut record) = reader.split_off(1)? {
        queries.extend(
            record.read_batch(usize::MAX).map_or_else(|error| vec![Err(error)], each_query),
        );
    }
    queries.extend(each_query(reader.read_batch(usize::MAX)?));
    Ok(queries.into_iter().map(located).collect())
}

fn each_query(sequences: Option<Sequences>) -> Vec<Result<Query>> {
    match sequences.map(Chunk::new) {
        Some(Ok(chunk)) => chunk
            .names()
            .zip(chunk.sequences())
            .map(|(name, text)| Query::from_sequence(&name, &text))
            .collect(),
        Some(Err(error)) => vec![Err(error)],
        None => Vec::new(),
    }
}
