//! From posteriors to the sites that are reported, and the letters that later searches leave out.

use std::ops::Range;

use ndarray::Array2;

use super::candidate::{Refiner, Scored};
use super::options::SiteModel;
use crate::em::context::Context;
use crate::em::engine::{Keep, Placement, Query, Tally, Window};
use crate::{Result, Strand};

/// Windows at least this likely to be sites are hidden from the search for later motifs.
const HIDDEN_POSTERIOR: f32 = 0.15;
/// Columns at the ends with fewer bits than this stay open: another motif may begin there.
const CORE_BITS: f64 = 0.3;
/// Windows that [`call`] needs listed.
pub(super) const LISTED: Keep = Keep::Above(0.02);

/// A place where a motif occurs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// The index of the sequence.
    pub sequence: usize,
    /// The first letter, counted from 0 on the forward strand.
    pub start: usize,
    /// The strand that the motif reads along.
    pub strand: Strand,
    /// The probability of a site at this start, on either strand.
    pub posterior: f64,
}

/// The likeliest window wherever a site is more likely than not. `tally` covers every sequence.
pub(super) fn call(
    tally: &Tally,
    site_model: SiteModel,
    width: usize,
    offsets: &[usize],
) -> Vec<Site> {
    let mut sites = Vec::new();
    for windows in tally.sites.chunk_by(|a, b| a.sequence == b.sequence) {
        let (sequence, mut windows) = (windows[0].sequence as usize, windows.to_vec());
        // A palindrome's posterior is split between its strands.
        windows.sort_by(|a, b| a.start.cmp(&b.start).then(b.posterior.total_cmp(&a.posterior)));
        windows.dedup_by(|later, kept| {
            kept.posterior += if later.start == kept.start { later.posterior } else { 0.0 };
            later.start == kept.start
        });
        let site = |window: &Window| Site {
            sequence,
            start: window.start as usize - offsets[sequence],
            strand: window.strand,
            posterior: f64::from(window.posterior).min(1.0),
        };
        if site_model != SiteModel::AnyNumber {
            let best = windows.iter().max_by(|a, b| a.posterior.total_cmp(&b.posterior));
            sites.extend(best.filter(|_| tally.presence[sequence] > 0.5).map(site));
            continue;
        }
        let mut free_from = 0;
        for window in &windows {
            let start = window.start as usize;
            let first = windows.partition_point(|other| other.start as usize + width <= start);
            let rivals = || {
                windows[first..].iter().take_while(|other| (other.start as usize) < start + width)
            };
            let is_best = rivals().all(|other| {
                other.posterior <= window.posterior || (other.start as usize) < free_from
            });
            let nearby = rivals()
                .filter(|other| other.start as usize >= free_from)
                .map(|other| other.posterior);
            if start >= free_from
                && (window.posterior > 0.5 || (is_best && nearby.sum::<f32>() > 0.5))
            {
                sites.push(site(window));
                free_from = start + width;
            }
        }
    }
    sites
}

/// The letters of a motif's likely sites, those after a sequence's first included.
/// `scored` must cover the refiner's sample and list its sites.
pub(super) fn footprint(refiner: &Refiner, scored: &Scored) -> Result<Vec<Range<usize>>> {
    let (corpus, motif) = (refiner.corpus, &scored.candidate.motif);
    let starts: f64 = scored.tally.starts.iter().map(|&starts| f64::from(starts)).sum();
    let placement = Placement::AnyNumber([
        (scored.sites() / starts.max(1.0)).clamp(1e-12, 0.2),
        HIDDEN_POSTERIOR.into(),
    ]);
    let query = Query::new(
        motif,
        Context::Coded(&corpus.lengths),
        placement,
        Keep::Above(HIDDEN_POSTERIOR),
    );
    let further = corpus.engine.expect(&corpus.open, refiner.sample, &query)?.sites;
    let core = core(motif, &corpus.composition);
    let likely = scored
        .tally
        .sites
        .iter()
        .chain(&further)
        .filter(|window| window.posterior >= HIDDEN_POSTERIOR);
    Ok(likely.map(|window| core(window.start as usize, window.strand)).collect())
}

/// What gives the letters under a motif's informative columns, from a site's start and strand.
pub(super) fn core(
    motif: &Array2<f64>,
    composition: &[f64],
) -> impl Fn(usize, Strand) -> Range<usize> + use<> {
    let information = |column: &usize| -> f64 {
        motif.row(*column).iter().zip(composition).map(|(p, q)| p * (p / q).log2()).sum()
    };
    let width = motif.nrows();
    let informative = || (0..width).filter(|column| information(column) >= CORE_BITS);
    let (first, last) =
        (informative().next().unwrap_or(0), informative().next_back().unwrap_or(width - 1));
    move |start, strand| {
        let start = start + if strand == Strand::Reverse { width - 1 - last } else { first };
        start..start + last - first + 1
    }
}
