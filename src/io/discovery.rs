//! Writing the sites and pairs of discovered motifs.

use std::io::Write;

use super::hits::Format;
use crate::discover::{DiscoveredMotif, Pair, Site};
use crate::{Error, Region, Result, Sequences};

/// Writes a table with a header and one row for each site: the motif's id, the sequence's name,
/// start, end, strand, posterior, and the letters as the motif reads them. Positions count from 0
/// on the sequence's forward strand, and exclude the end.
pub fn write_sites_tsv(
    mut out: impl Write,
    motifs: &[DiscoveredMotif],
    sequences: &Sequences,
) -> Result<()> {
    let (alphabet, name) = (sequences.alphabet(), |name: &str| Format::Tsv.escaped(name));
    writeln!(out, "motif\tsequence\tstart\tend\tstrand\tposterior\tmatch").map_err(failed)?;
    for (found, site) in each_site(motifs) {
        let Site { sequence, start, strand, posterior } = *site;
        let end = start.saturating_add(found.motif.width());
        let codes = sequences.get(sequence).and_then(|codes| codes.get(start..end));
        let codes = strand.read(codes.ok_or_else(|| misplaced(site))?);
        let letters = name(&codes.map(|code| alphabet.letter(code)).collect::<String>());
        let (id, sequence, sign) =
            (name(&found.motif.id), name(&sequences.name(sequence)), strand.symbol());
        writeln!(out, "{id}\t{sequence}\t{start}\t{end}\t{sign}\t{posterior:.4}\t{letters}")
            .map_err(failed)?;
    }
    Ok(())
}

/// Writes BED6 in genome coordinates, sorted, given the region that each sequence was cut from.
/// The name is the motif's id, and the score 1000 times the posterior.
pub fn write_sites_bed(
    mut out: impl Write,
    motifs: &[DiscoveredMotif],
    regions: &[Region],
) -> Result<()> {
    let mut rows = Vec::new();
    for (found, site) in each_site(motifs) {
        let end = site.start.saturating_add(found.motif.width());
        let holds_site = |region: &&Region| region.end.saturating_sub(region.start) >= end;
        let region =
            regions.get(site.sequence).filter(holds_site).ok_or_else(|| misplaced(site))?;
        let (span, strand) = region.place(site.start..end, site.strand);
        let place = (&region.chromosome, span.start, span.end);
        rows.push((place, &found.motif.id, 1000.0 * site.posterior, strand.symbol()));
    }
    rows.sort_by_key(|&(place, ..)| place);
    rows.into_iter().try_for_each(|((chromosome, start, end), id, score, sign)| {
        let (chromosome, id) = (Format::Bed.encoded(chromosome, true), Format::Bed.escaped(id));
        writeln!(out, "{chromosome}\t{start}\t{end}\t{id}\t{score:.0}\t{sign}").map_err(failed)
    })
}

/// Writes a table with a header and one row for each gap of each pair: the pair's rank, the two
/// motifs' consensus, the gap, its probability, and the pair's bits saved.
pub fn write_pairs_tsv(mut out: impl Write, pairs: &[Pair]) -> Result<()> {
    writeln!(out, "pair\tfirst\tsecond\tgap\tprobability\tbits_saved").map_err(failed)?;
    for (rank, pair) in (1..).zip(pairs) {
        let (first, second, bits) =
            (pair.first.consensus(), pair.second.consensus(), pair.bits_saved);
        for (gap, probability) in pair.gaps.iter().zip(&pair.probabilities) {
            writeln!(out, "pair{rank}\t{first}\t{second}\t{gap}\t{probability:.4}\t{bits:.1}")
                .map_err(failed)?;
        }
    }
    Ok(())
}

fn each_site(motifs: &[DiscoveredMotif]) -> impl Iterator<Item = (&DiscoveredMotif, &Site)> {
    motifs.iter().flat_map(|found| found.sites.iter().map(move |site| (found, site)))
}

fn failed(source: std::io::Error) -> Error {
    Error::Io { path: "the sites".into(), source }
}

fn misplaced(site: &Site) -> Error {
    let message = format!("sequence {} has no room for a site at {}", site.sequence, site.start);
    Error::argument("motifs", message)
}
