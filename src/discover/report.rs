//! From accepted candidates to the result: their order, final probabilities and sites.

use ndarray::{Array2, aview1, s};
use rayon::prelude::*;

use super::candidate::{Candidate, Refiner, Scored};
use super::contrast::{self, Contrast};
use super::options::{Options, SiteModel};
use super::width::Frame;
use super::{DiscoveredMotif, sites};
use crate::mdl::entropy;
use crate::sequences::Runs;
use crate::{Motif, Result, complement};

/// A motif in about two fifths of the sequences has this area, and then keeps the lead.
const SAFE_AREA: f64 = 0.7;
/// The lead goes to a motif that saves fewer bits only if its area is this many errors larger.
const CLEAR_LEAD: f64 = 1.5;
/// The most columns that sharpening adds at each end, and how many they are compared with.
const FLANK: usize = 3;
const FRAME_MARGIN: usize = 12;
/// An added column is dropped again if it ends with fewer bits than this.
const FLANK_BITS: f64 = 0.02;

/// A motif that the search accepted.
pub(super) struct Accepted {
    /// What finds its sites.
    candidate: Candidate,
    /// What is reported.
    probabilities: Array2<f64>,
    sites: f64,
    bits_saved: f64,
}

impl Accepted {
    pub fn new(
        refiner: &Refiner,
        scored: &Scored,
        bits_saved: f64,
        may_flip: bool,
    ) -> Result<Self> {
        let mut candidate = scored.candidate.clone();
        let mut probabilities =
            refiner.code.final_estimate(&refiner.tied(&candidate, &scored.tally.motif))?;
        if candidate.is_palindrome {
            probabilities = refiner.tied(&candidate, &probabilities) / 2.0;
        }
        // Of the two strands, report the one richer in purines, so that runs agree.
        let purines = || probabilities.column(0).sum() + probabilities.column(2).sum();
        if may_flip && refiner.rules.strands == 2 && 2.0 * purines() < probabilities.nrows() as f64
        {
            for matrix in [&mut probabilities, &mut candidate.motif] {
                *matrix = complement::reverse_matrix(matrix.view());
            }
        }
        Ok(Self { candidate, probabilities, sites: scored.sites(), bits_saved })
    }
}

/// Puts the motifs in order, and drops any beyond those asked for.
///
/// `accepted` is in the order found, and `searched` is the letters that the search began with.
pub(super) fn rank(
    refiner: &Refiner,
    searched: &Runs,
    options: &Options,
    accepted: &mut Vec<Accepted>,
) -> Result<()> {
    let (corpus, pinned) =
        (refiner.corpus, usize::from(options.start.is_some()).min(accepted.len()));
    accepted[pinned..].sort_by(|a, b| b.bits_saved.total_cmp(&a.bits_saved));
    let significant = accepted.iter().take_while(|motif| motif.bits_saved > 0.0).count();
    if refiner.rules.discriminative && significant > 0 {
        let contenders = &mut accepted[..significant];
        Contrast::with(corpus, searched, options.seed, |contrast| {
            choose_lead(contrast, contenders)?;
            let may_sharpen =
                !refiner.rules.palindromes && refiner.rules.site_model != SiteModel::AnyNumber;
            if may_sharpen {
                sharpen(contrast, refiner, searched, &mut contenders[0])
            } else {
                Ok(())
            }
        })?;
    }
    accepted.truncate(options.max_motifs.unwrap_or(usize::MAX));
    Ok(())
}

/// Sites are called in the repeats too, but never on those of a motif that comes before.
pub(super) fn call_sites(
    refiner: &Refiner,
    accepted: Vec<Accepted>,
) -> Result<Vec<DiscoveredMotif>> {
    let (corpus, sequences) = (refiner.corpus, refiner.corpus.engine.sequences);
    let mut unclaimed = corpus.unambiguous.clone();
    let describe = |(rank, found): (usize, Accepted)| {
        let tally = refiner.expect(&found.candidate, &unclaimed, sites::LISTED)?;
        let sites = sites::call(
            &tally,
            refiner.rules.site_model,
            found.probabilities.nrows(),
            sequences.offsets(),
        );
        let core = sites::core(&found.candidate.motif, &corpus.composition);
        let mut claimed: Vec<_> = sites
            .iter()
            .map(|site| core(sequences.offsets()[site.sequence] + site.start, site.strand))
            .collect();
        claimed.sort_by_key(|letters| letters.start);
        unclaimed = unclaimed.without(claimed);
        let mut motif = Motif::new(
            sequences.alphabet().clone(),
            found.probabilities,
            found.sites.round().max(1.0),
        )?;
        (motif.id, motif.name) = (format!("motif{rank}"), motif.consensus());
        Ok(DiscoveredMotif {
            motif: motif.with_background(&corpus.composition)?,
            bits_saved: found.bits_saved,
            share: tally.presence.iter().map(|sites| sites.min(1.0)).sum::<f64>()
                / sequences.len() as f64,
            sites,
        })
    };
    (1..).zip(accepted).map(describe).collect()
}

/// If the first motif explains few of the sequences, moves to the front the one that best tells
/// them from shuffles.
fn choose_lead(contrast: &Contrast, motifs: &mut [Accepted]) -> Result<()> {
    let area = |motif: &Accepted| contrast.area(&motif.probabilities);
    let [first, others @ ..] = motifs else { return Ok(()) };
    let Some(first) = (!others.is_empty())
        .then(|| area(first))
        .transpose()?
        .filter(|area| area.value < SAFE_AREA)
    else {
        return Ok(());
    };
    let areas = [vec![first], others.par_iter().map(area).collect::<Result<_>>()?].concat();
    let best = areas.iter().fold(0.0, |best, area| area.value.max(best));
    let lead = areas.iter().position(|area| area.value + CLEAR_LEAD * area.error >= best);
    motifs[..=lead.unwrap_or(0)].rotate_right(1);
    Ok(())
}

/// Sharpens a motif, with the flanking columns that stand out. The Markov background describes
/// such weak columns better than a matrix can, so they saved no bits, but they help to tell sites.
fn sharpen(
    contrast: &Contrast,
    refiner: &Refiner,
    searched: &Runs,
    lead: &mut Accepted,
) -> Result<()> {
    let (corpus, width) = (refiner.corpus, lead.probabilities.nrows());
    let sample = corpus.sample(contrast::SAMPLED_LETTERS);
    let sites = Refiner { sample: &sample, ..*refiner }
        .expect(&lead.candidate, searched, sites::LISTED)?
        .sites;
    let frame = Frame::new(corpus, searched, &sites, width, FRAME_MARGIN);
    let most = FLANK.min((refiner.rules.max_width - width) / 2);
    let flank = |column: &dyn Fn(usize) -> usize| {
        (1..=most).rfind(|&out| frame.stands_out(column(out), refiner.code)).unwrap_or(0)
    };
    let (before, after) =
        (flank(&|out| FRAME_MARGIN - out), flank(&|out| FRAME_MARGIN + width - 1 + out));
    let padded = |motif: &Array2<f64>, padding: &[f64]| {
        let mut padded = Array2::zeros((before + width + after, padding.len()));
        padded.assign(&aview1(padding));
        padded.slice_mut(s![before..before + width, ..]).assign(motif);
        padded
    };
    let sharp = contrast.sharpen(padded(&lead.probabilities, &[0.25; 4]), lead.candidate.rate)?;
    let is_kept = |&column: &usize| {
        (before..before + width).contains(&column)
            || entropy(&sharp.row(column).to_vec()).is_ok_and(|bits| bits <= 2.0 - FLANK_BITS)
    };
    let kept = (0..sharp.nrows()).find(is_kept).unwrap_or(0)
        ..=(0..sharp.nrows()).rfind(is_kept).unwrap_or(0);
    lead.probabilities = sharp.slice(s![kept.clone(), ..]).to_owned();
    lead.candidate.motif =
        padded(&lead.candidate.motif, &corpus.composition).slice(s![kept, ..]).to_owned();
    Ok(())
}
