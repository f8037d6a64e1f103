//! Writing hits in BLAST's twelve columns.

use std::collections::HashMap;
use std::io::{self, Write};

use crate::io::hits::Format;
use crate::search::{Hit, Outcome, Tally};

/// Writes a line for each hit, as `blastp -outfmt 6` does: the query, the target, percent identity,
/// length, mismatches, gaps, both ranges from 1 with their ends included, the E-value and the bits.
///
/// The hits of one target follow its best, since programs that read this format expect them together.
pub fn write_hits(mut out: impl Write, query_name: &str, outcome: &Outcome) -> io::Result<()> {
    let (query_name, query) = (Format::Tsv.escaped(query_name), outcome.profile.query());
    let mut ranks: HashMap<&str, usize> = HashMap::new();
    let hits = outcome.hits.iter().enumerate();
    let mut hits: Vec<(usize, &Hit)> =
        hits.map(|(rank, hit)| (*ranks.entry(&hit.name).or_insert(rank), hit)).collect();
    hits.sort_by_key(|&(rank, _)| rank);
    for (_, hit @ Hit { query_range, target_range, evalue, bits, .. }) in hits {
        let tally @ Tally { length, mismatches, gaps, .. } = hit.tally(&query);
        let identity = 100.0 * tally.identity();
        write!(
            out,
            "{query_name}\t{}\t{identity:.3}\t{length}\t{mismatches}\t{gaps}",
            Format::Tsv.escaped(&hit.name)
        )?;
        for range in [query_range, target_range] {
            write!(out, "\t{}\t{}", range.start + 1, range.end)?;
        }
        writeln!(out, "\t{evalue:.2e}\t{bits:.1}")?;
    }
    Ok(())
}
