//! Whether a motif is more common in the sequences than in a control set.

use std::ops::Range;

use super::candidate::{Candidate, Refiner};
use super::columns::ColumnCode;
use super::corpus::Corpus;
use super::options::{Rules, SiteModel};
use super::sites;
use crate::Result;
use crate::em::engine::Keep;

/// With any number of sites, the likelihood of a rate is recovered from the windows listed.
const LISTED: Keep = Keep::Above(1e-3);

/// The bits saved by giving the motif a higher rate in the first corpus than in the second, and the
/// letters of its sites in the second.
pub(super) fn compare(
    corpora: [&Corpus; 2],
    rules: &Rules,
    code: &ColumnCode,
    candidate: &Candidate,
) -> Result<(f64, Vec<Range<usize>>)> {
    // Only the rate may differ between the sets, and it must be free to.
    let site_model =
        if rules.site_model == SiteModel::One { SiteModel::ZeroOrOne } else { rules.site_model };
    let rules = Rules { site_model, ..*rules };
    let candidate =
        Candidate { rate: candidate.rate.min(0.5), position: None, ..candidate.clone() };
    let [ours, theirs] =
        corpora.map(|corpus| Refiner { corpus, rules: &rules, code, sample: &corpus.all });
    let (here, there) =
        (ours.score(candidate.clone(), LISTED)?, theirs.score(candidate.clone(), LISTED)?);
    let bits = ours
        .evidence(&candidate, &here.tally)
        .enrichment_over(&theirs.evidence(&candidate, &there.tally));
    Ok((bits, sites::footprint(&theirs, &there)?))
}
