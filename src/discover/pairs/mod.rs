//! Pairs of motifs that lie at a preferred distance.
//!
//! Each motif that was found is an anchor, and its partner is sought in the flanks of its sites.
//! There it spends few bits on its place, so it can be too weak to be found alone.

mod flanks;
mod partner;

use ndarray::{Array2, s};
use rayon::prelude::*;

use super::objective::worth::Objective;
use super::options::SiteModel;
use super::results::{DiscoveredMotif, Pair, Repeat};
use super::search::Found;
use super::search::likeness::SAME_MOTIF;
use super::search::width::best_run;
use super::sites::{CORE_BITS, Matcher, column_bits};
use crate::motif::Shape;
use crate::sequences::Runs;
use crate::{Motif, Result, complement};
use flanks::Flanks;

/// The most sites of an anchor that are looked at.
const MOST_SITES: f64 = 1000.0;
/// So many columns in a row that say little part a motif into blocks. Two blocks at a smaller fixed
/// gap are one motif.
const LEAST_GAP: usize = 3;

/// The pairs, best first. `motifs` are the descriptions of what was `found` among the `searched`.
pub(super) fn find(
    objective: &Objective,
    searched: &Runs,
    motifs: &[DiscoveredMotif],
    found: &[Found],
) -> Result<Vec<Pair>> {
    if !objective.corpus.sequences.alphabet().is_nucleotide() {
        return Ok(Vec::new());
    }
    let anchors = motifs
        .par_iter()
        .zip(found)
        .filter(|(motif, _)| motif.repeat != Some(Repeat::Tandem) && motif.bits_saved > 0.0);
    let by_anchor = anchors
        .map(|(motif, found)| with_anchor(objective, searched, motif, found.candidate.sites));
    let mut all: Vec<Pair> = by_anchor.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    all.sort_by(|a, b| b.bits_saved.total_cmp(&a.bits_saved));
    let mut pairs: Vec<Pair> = Vec::new();
    for pair in all {
        if !pairs.iter().any(|better| are_one_pair(objective, better, &pair)) {
            pairs.push(pair);
        }
    }
    Ok(pairs)
}

/// The pairs of a motif that has so many `sites`.
fn with_anchor(
    objective: &Objective,
    searched: &Runs,
    found: &DiscoveredMotif,
    sites: f64,
) -> Result<Vec<Pair>> {
    let Objective { corpus, reference, .. } = objective;
    let (anchor, strands) =
        (strongest_block(&found.motif, reference), 1 + usize::from(found.both_strands));
    // The rest of a wide element is no partner. But a pair may be wider than any motif, too.
    if found.repeat.is_some() && 2 * anchor.nrows() > found.motif.width() {
        return Ok(Vec::new());
    }
    let site_model = if found.site_model == SiteModel::AnyNumber {
        found.site_model
    } else {
        SiteModel::ZeroOrOne
    };
    let matcher = Matcher::new(
        &anchor,
        &objective.columns.composition,
        site_model,
        strands,
        sites,
        &corpus.all,
    );
    // The sequences are in a random order, so the first ones are a fair sample.
    let (share, letters) = ((MOST_SITES / sites).min(1.0), corpus.all.letters);
    let sample = searched.without(std::iter::once((share * letters as f64) as usize..letters));
    let mut matches = matcher.matches(corpus.engine(strands), &sample)?;
    matches.sort_unstable_by(|a, b| {
        b.bits.total_cmp(&a.bits).then(a.window.start.cmp(&b.window.start))
    });
    let mut windows: Vec<_> =
        matches.iter().take((share * sites) as usize).map(|found| found.window).collect();
    windows.sort_by_key(|window| window.start);

    let mut pairs = Vec::new();
    for is_before in [false, true] {
        let flanks = Flanks::new(corpus, searched, &windows, anchor.nrows(), is_before);
        for partner in flanks.leads().iter().filter_map(|lead| partner::fit(&flanks, lead)) {
            let [first, second] = match is_before {
                true => [complement::reverse_matrix(partner.matrix.view()), anchor.clone()],
                false => [anchor.clone(), partner.matrix],
            }
            .map(|matrix| {
                Motif::new(found.motif.alphabet().clone(), matrix, partner.sites.max(1.0))
            });
            let (gaps, probabilities) = partner.gaps.into_iter().unzip();
            pairs.push(Pair {
                first: first?,
                second: second?,
                gaps,
                probabilities,
                bits_saved: partner.bits_saved,
            });
        }
    }
    Ok(pairs)
}

/// A motif may hold both of a pair, at their commonest gap. This is the part that says most, less
/// any outlying columns that leave it under half a bit a column.
fn strongest_block(motif: &Motif, background: &[f64]) -> Array2<f64> {
    let matrix = motif.probabilities().to_owned();
    let bits: Vec<f64> = column_bits(&matrix, background).collect();
    let informative: Vec<usize> =
        (0..bits.len()).filter(|&column| bits[column] >= CORE_BITS).collect();
    let blocks = informative
        .chunk_by(|a, b| b - a <= LEAST_GAP)
        .map(|block| block[0]..block[block.len() - 1] + 1);
    let strength = |block: &std::ops::Range<usize>| bits[block.clone()].iter().sum::<f64>();
    let block = blocks.max_by(|a, b| strength(a).total_cmp(&strength(b)));
    let block = block.unwrap_or(0..bits.len());
    let gains: Vec<f64> = bits[block.clone()].iter().map(|bits| bits - 0.5).collect();
    let core = best_run(&gains, 1..=gains.len());
    let is_weak = |column: &usize| bits[*column] < CORE_BITS;
    let start = (0..block.start + core.start).rfind(is_weak).map_or(0, |weak| weak + 1);
    let end = (block.start + core.end..bits.len()).find(is_weak).unwrap_or(bits.len());
    matrix.slice(s![start..end, ..]).to_owned()
}

/// Whether `b` at its commonest gap spells what `a` does at any, as when each motif is an anchor.
fn are_one_pair(objective: &Objective, a: &Pair, b: &Pair) -> bool {
    let commonest = |pair: &Pair| {
        let gaps = pair.gaps.iter().zip(&pair.probabilities);
        gaps.max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(gap, _)| *gap)
    };
    let joined = |pair: &Pair, gap: usize| {
        let mut matrix =
            Array2::from_elem((pair.first.width() + gap + pair.second.width(), 4), 0.25);
        matrix.slice_mut(s![..pair.first.width(), ..]).assign(&pair.first.probabilities());
        matrix.slice_mut(s![pair.first.width() + gap.., ..]).assign(&pair.second.probabilities());
        Shape::new(&matrix, &objective.reference, *objective.rules.strands.end())
    };
    let spelled = joined(b, commonest(b));
    a.gaps.iter().any(|&gap| spelled.likeness(&joined(a, gap)) >= SAME_MOTIF)
}
