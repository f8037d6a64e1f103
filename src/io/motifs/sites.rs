//! Reading JASPAR's lists of sites: FASTA in which upper case marks the site.

use super::matrix::split_word;
use crate::io::Source;
use crate::{Motif, Result, SequencesBuilder, limits};

/// Whether a line is letters of a sequence, aligned or not.
pub(super) fn is_sequence(line: &str) -> bool {
    line.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-.*".contains(&byte))
}

/// Reads from the line after the first `header`.
///
/// Ordinary FASTA must not pass for sites, so each record needs flanks in lower case or the id
/// of the first.
pub(super) fn read(source: &mut Source, header: &str) -> Result<Motif> {
    let refusal = |source: &Source| {
        let hint = "for the motif of aligned sites, use Motif.from_sites";
        source.error_at(
            None,
            format!("not a motif file: this looks like sequences or an alignment; {hint}"),
        )
    };
    let (id, rest) = split_word(header);
    let (mut sites, mut width) = (SequencesBuilder::for_file(source.name(), None), None);
    let (mut has_id, mut ids_agree) = (true, true);
    loop {
        let (letters, next_id) = read_record(source)?;
        let site = letters.trim_matches(|letter: char| letter.is_ascii_lowercase());
        let is_site = !site.is_empty() && site.bytes().all(|base| b"ACGTUN".contains(&base));
        if !is_site || *width.get_or_insert(site.len()) != site.len() || !has_id && site == letters
        {
            return Err(refusal(source));
        }
        sites.extend(site.as_bytes(), source.line_number())?;
        sites.end_sequence("")?;
        let Some(next_id) = next_id else { break };
        has_id = next_id == id;
        ids_agree &= has_id;
    }
    let sites = sites.finish()?;
    if sites.len() < 2 {
        return Err(refusal(source));
    }
    let mut motif = Motif::from_sites(&sites)?;
    if ids_agree {
        // A header ends with the number of its site.
        let name = rest.rsplit_once(char::is_whitespace).map_or("", |(name, _)| name.trim_end());
        (motif.id, motif.name) = (id.into(), name.into());
    }
    Ok(motif)
}

/// The letters up to the next header, and that header's id. Too many for a site come back as none.
fn read_record(source: &mut Source) -> Result<(String, Option<String>)> {
    let mut letters = String::new();
    while source.advance_past_comments(b"#")? {
        let line = source.text();
        if let Some(header) = line.strip_prefix('>') {
            return Ok((letters, Some(split_word(header).0.into())));
        }
        if letters.len() + line.len() > limits::MOTIF_WIDTH.most {
            return Ok(Default::default());
        }
        letters.extend(line.split_whitespace());
    }
    Ok((letters, None))
}
