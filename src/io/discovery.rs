//! Writing the sites of discovered motifs.

use std::io::Write;

use super::hits::Format;
use super::peaks::Region;
use crate::discover::{DiscoveredMotif, Site};
use crate::{Error, Result, Sequences};

/// A table with a header and one row for each site: the motif's id, the sequence's name, start, end,
/// strand, posterior, and the letters as the motif reads them. Positions count from 0 on the
/// sequence's forward strand, and exclude the end.
pub fn sites_tsv(motifs: &[DiscoveredMotif], sequences: &Sequences) -> Result<Vec<u8>> {
    let mut text = b"motif\tsequence\tstart\tend\tstrand\tposterior\tmatch\n".to_vec();
    let alphabet = sequences.alphabet();
    for (found, site) in each_site(motifs) {
        let (start, end) = (site.start, site.start.saturating_add(found.motif.width()));
        let codes =
            sequences.codes(site.sequence).get(start..end).ok_or_else(|| misplaced(site))?;
        Format::Tsv.push_name(&mut text, &found.motif.id, false);
        text.push(b'\t');
        Format::Tsv.push_name(&mut text, &sequences.name(site.sequence), true);
        let letters = match site.reverse {
            true => codes.iter().rev().map(|&code| alphabet.letter(code ^ 3)).collect(),
            false => alphabet.decode(codes),
        };
        // Writing to memory cannot fail.
        let _ = write!(text, "\t{start}\t{end}\t{}\t{:.4}\t", sign(site.reverse), site.posterior);
        Format::Tsv.push_name(&mut text, &letters, false);
        text.push(b'\n');
    }
    Ok(text)
}

/// BED6 in genome coordinates, sorted, given the region that each sequence was cut from. The name
/// is the motif's id, and the score 1000 times the posterior.
pub fn sites_bed(motifs: &[DiscoveredMotif], regions: &[Region]) -> Result<Vec<u8>> {
    let mut rows = Vec::new();
    for (found, site) in each_site(motifs) {
        let (offset, width) = (site.start as u64, found.motif.width() as u64);
        let holds_site = |region: &&Region| {
            region.end.saturating_sub(region.start) >= offset.saturating_add(width)
        };
        let region =
            regions.get(site.sequence).filter(holds_site).ok_or_else(|| misplaced(site))?;
        let start =
            if region.strand < 0 { region.end - offset - width } else { region.start + offset };
        rows.push((
            region.chromosome.as_str(),
            start,
            start + width,
            found,
            site.reverse != (region.strand < 0),
            site.posterior,
        ));
    }
    rows.sort_by_key(|&(chromosome, start, end, ..)| (chromosome, start, end));
    let mut text = Vec::new();
    for (chromosome, start, end, found, reverse, posterior) in rows {
        Format::Bed.push_name(&mut text, chromosome, true);
        let _ = write!(text, "\t{start}\t{end}\t");
        Format::Bed.push_name(&mut text, &found.motif.id, false);
        let _ = writeln!(text, "\t{:.0}\t{}", 1000.0 * posterior, sign(reverse));
    }
    Ok(text)
}

fn each_site(motifs: &[DiscoveredMotif]) -> impl Iterator<Item = (&DiscoveredMotif, &Site)> {
    motifs.iter().flat_map(|found| found.sites.iter().map(move |site| (found, site)))
}

fn sign(reverse: bool) -> char {
    if reverse { '-' } else { '+' }
}

fn misplaced(site: &Site) -> Error {
    let message = format!("sequence {} has no room for a site at {}", site.sequence, site.start);
    Error::argument("motifs", message)
}
