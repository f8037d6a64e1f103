//! Writing the table of an enrichment.

use std::io::Write;

use super::hits::Format;
use crate::enrich::Row;
use crate::{Error, Result};

const HEADER: &str = "motif_id\tmotif_name\tfamily_id\tfamily_name\tbits_saved\tbits_added\t\
    log10_pvalue\tqvalue\tshare\tcontrol_share\tfold\tlog2_odds_ratio\tthreshold_bits\t\
    central_fold\tlog10_central_pvalue";

/// Writes a table with a header and a line for each row. `labels` has each motif's id and name.
pub fn write_enrichment_tsv(mut out: impl Write, rows: &[Row], labels: &[[&str; 2]]) -> Result<()> {
    let failed = |source| Error::Io { path: "the table".into(), source };
    let label = |motif: usize| match labels.get(motif) {
        Some(texts) => Ok(texts.map(|text| Format::Tsv.escaped(text)).join("\t")),
        None => Err(Error::argument("labels", format!("there is none for motif {motif}"))),
    };
    writeln!(out, "{HEADER}").map_err(failed)?;
    for row in rows {
        let (motif, family) = (label(row.motif)?, label(row.family)?);
        let Row { qvalue, share, control_share, fold, threshold_bits, central_fold, .. } = row;
        let [bits_saved, bits_added, log10_pvalue, log10_central_pvalue] =
            [row.bits_saved, row.bits_added, row.log10_pvalue, row.log10_central_pvalue]
                .map(|value| fixed(value, 2));
        let log2_odds_ratio = fixed(row.log2_odds_ratio, 3);
        writeln!(
            out,
            "{motif}\t{family}\t{bits_saved}\t{bits_added}\t{log10_pvalue}\t{qvalue:.2e}\t\
             {share:.5}\t{control_share:.5}\t{fold:.3}\t{log2_odds_ratio}\t{threshold_bits}\t\
             {central_fold:.2}\t{log10_central_pvalue}"
        )
        .map_err(failed)?;
    }
    Ok(())
}

/// As `{:.decimals$}`, but what rounds to zero has no sign.
fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
}
