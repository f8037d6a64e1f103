//! Reading what to scan for: motifs, or profiles as motifs.

use crate::io::Source;
use crate::io::motifs::read_motifs;
use crate::io::pssm::{looks_like_profiles, read_profiles};
use crate::limits::Limit;
use crate::{Error, Monitor, Motif, Result};

/// Bytes of a file of motifs or profiles to scan for.
pub const QUERY_BYTES: Limit = Limit { what: "the size of the motif file", most: 1 << 28 };

/// Reads a file of motifs or of protein profiles, whichever it is.
pub fn read_queries(mut source: Source, monitor: &dyn Monitor) -> Result<Vec<Motif>> {
    let is_profile = looks_like_profiles(&source);
    // A pipe can be read only once, and there are two readers to try.
    let mut text = Vec::new();
    while text.len() <= QUERY_BYTES.most && source.advance()? {
        text.try_reserve(source.raw_line().len() + 1).map_err(Error::Memory)?;
        text.extend_from_slice(source.raw_line());
        text.push(b'\n');
    }
    let again = || Source::new(source.name(), &text[..], monitor);
    let motifs = match read_profiles(again()?) {
        Ok(profiles) => profiles.iter().map(|profile| profile.to_motif()).collect(),
        // The reader that got further knows better what is wrong.
        Err(first) => read_motifs(again()?).map_err(|second| match (&first, &second) {
            _ if is_profile => first,
            (Error::Format { line: a, .. }, Error::Format { line: b @ Some(_), .. }) if a > b => {
                first
            }
            _ => second,
        }),
    }?;
    QUERY_BYTES.check(text.len()).map(|_| motifs)
}
