//! Site models: from the scores of a sequence's windows to their posteriors.

use fearless_simd::Simd;

use super::context::{Baseline, Weights};
use super::windows::{Place, Windows};
use crate::simd::em::{self as kernels, GROUP_LANES, Group};

/// At most one site. `best` is the largest score, `halves` the sums of the odds over its own in each
/// half of the vectors, `occurrence` the prior of a site, and `total_weight` the sum of the starts'
/// prior weights. Returns the likelihood in bits too.
pub(crate) fn at_most_one(
    at: &Place,
    windows: &Windows,
    best: f32,
    halves: [f64; 2],
    baseline: &Baseline,
    occurrence: f64,
    total_weight: f64,
) -> (f64, Weights) {
    let has_starts = !windows.stretches.is_empty();
    let occurrence = if has_starts { occurrence } else { 0.0 };
    let odds = if at.strands == 2 { halves } else { [halves[0] + halves[1], 0.0] };

    // Everything is taken relative to the likeliest state that has a prior above 0.
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    let [forward, reverse] = baseline.free.map(|[before, after]| larger(before, after));
    let (best, best_free) = (f64::from(best), larger(forward, reverse));
    let unit =
        if occurrence == 1.0 || (occurrence > 0.0 && best > best_free) { best } else { best_free };
    let relative = |bits: f64, unit: f64| if bits >= unit { 1.0 } else { (bits - unit).exp2() };

    let per_strand = if at.strands == 2 { 0.5 } else { 1.0 };
    let free_prior = (1.0 - occurrence) / 2.0 * per_strand * relative(best_free, unit);
    let mut free = [[0.0; 2]; 2];
    for (free, &[before, after]) in free.iter_mut().zip(&baseline.free).take(at.strands) {
        free[0] = free_prior * relative(before, best_free);
        free[1] = if after == before { free[0] } else { free_prior * relative(after, best_free) };
    }
    let scale = if occurrence > 0.0 {
        occurrence * per_strand / total_weight * relative(best, unit)
    } else {
        0.0
    };
    let total = (free[0][0] + free[0][1]) + (free[1][0] + free[1][1]) + scale * (odds[0] + odds[1]);
    let (total, scale) =
        (larger(total, f64::MIN_POSITIVE), scale / larger(total, f64::MIN_POSITIVE));
    let free = free.map(|states| states.map(|weight| weight / total));
    (
        baseline.offset + unit + total.log2(),
        Weights { free, site: odds.map(|odds| odds * scale), scale },
    )
}

/// [`at_most_one`] where likelihoods are relative to a fixed context, so that having no site has the
/// likelihood 1. Returns the likelihood as bits and a factor.
#[inline(always)]
pub(crate) fn at_most_one_in_fixed(
    at: &Place,
    windows: &Windows,
    best: f32,
    halves: [f64; 2],
    [occurrence, total_weight]: [f64; 2],
    weights: &mut Weights,
) -> (f64, f64) {
    if windows.stretches.is_empty() {
        (weights.site, weights.scale) = ([0.0; 2], 0.0);
        return (0.0, 1.0);
    }
    let odds = halves[0] + halves[1];
    let bits = if occurrence == 1.0 || best > 100.0 { best } else { 0.0 };
    let free = if bits == 0.0 {
        1.0 - occurrence
    } else {
        (1.0 - occurrence) * f64::from(-bits).min(0.0).exp2()
    };
    let scale = occurrence * f64::from((best - bits).exp2()) / (total_weight * at.strands as f64);
    let total = free + scale * odds;
    weights.scale = scale / total;
    weights.site = [weights.scale * odds, 0.0];
    (bits.into(), total)
}

/// A window that may hold a site.
pub(crate) struct Contender {
    start: usize,
    /// Its lane, numbered through the sequence's groups.
    lane: usize,
    /// Its posterior odds if nothing overlapped it. The forward pass makes them the odds given the
    /// contenders before it, and the backward pass its posterior.
    value: f64,
}

/// The rate of sites among starts, in bits.
pub(crate) struct SiteRate {
    /// The prior odds of a window.
    prior: f64,
    /// The score that a contender is above.
    least_score: f32,
    /// The probability that a start is no site.
    empty_bits: f64,
}

impl SiteRate {
    /// Each start is a site with probability `rate`. Windows under `least_odds` are taken for none.
    pub fn new(rate: f64, least_odds: f64, strands: usize) -> Self {
        let prior = (rate / (1.0 - rate) / strands as f64).log2();
        Self {
            prior,
            least_score: (least_odds.log2() - prior) as f32,
            empty_bits: (1.0 - rate).log2(),
        }
    }
}

/// Any number of sites that do not overlap, among so many `starts`. A forward and a backward pass
/// over the contenders.
#[inline(always)]
pub(crate) fn any_number<S: Simd>(
    simd: S,
    at: &Place,
    windows: &mut Windows,
    &SiteRate { prior, least_score, empty_bits }: &SiteRate,
    starts: usize,
    lanes: &mut Vec<u32>,
    contenders: &mut Vec<Contender>,
) -> (f64, Weights) {
    /// Larger odds are cut to these, so that a product of two stays finite.
    const MOST_BITS: f64 = 400.0;
    contenders.clear();
    for stretch in &windows.stretches {
        let values = &windows.values[stretch.groups.clone()];
        for &lane in kernels::lanes_above(simd, values, least_score, lanes) {
            let lane = lane as usize;
            let score = f64::from(values[lane / GROUP_LANES].0[lane % GROUP_LANES]);
            contenders.push(Contender {
                start: windows.locate(stretch, lane).0,
                lane: stretch.groups.start * GROUP_LANES + lane,
                value: (score + prior).min(MOST_BITS).exp2(),
            });
        }
    }
    contenders.sort_unstable_by_key(|contender| (contender.start, contender.lane));

    // Each contender multiplies the sum over all choices of sites by 1 + its odds. `overlapping`
    // is the product of those factors for the contenders that overlap the one in hand.
    let (mut bits, mut product, mut overlapping, mut ended) = (0.0, 1.0, 1.0, 0);
    for index in 0..contenders.len() {
        while contenders[ended].start + at.width <= contenders[index].start {
            overlapping /= 1.0 + contenders[ended].value;
            ended += 1;
        }
        let odds = &mut contenders[index].value;
        *odds /= overlapping;
        (overlapping, product) = (overlapping * (1.0 + *odds), product * (1.0 + *odds));
        if product > 1e100 {
            bits += std::mem::replace(&mut product, 1.0).log2();
        }
    }

    // A contender is a site with those odds, unless a later one that overlaps it is.
    windows.all_values().fill(Group::default());
    let (mut covered, mut begun, mut sites) = (0.0f64, contenders.len(), 0.0);
    for index in (0..contenders.len()).rev() {
        while contenders[begun - 1].start >= contenders[index].start + at.width {
            begun -= 1;
            covered -= contenders[begun].value;
        }
        let Contender { lane, value, .. } = &mut contenders[index];
        *value = (1.0 - covered).max(0.0) * *value / (1.0 + *value);
        windows.values[*lane / GROUP_LANES].0[*lane % GROUP_LANES] = *value as f32;
        (covered, sites) = (covered + *value, sites + *value);
    }
    let likelihood = bits + product.log2() + starts as f64 * empty_bits;
    (likelihood, Weights { free: [[0.0; 2]; 2], site: [sites, 0.0], scale: 1.0 })
}

/// log2(2^a + 2^b).
pub(crate) fn add_bits(a: f64, b: f64) -> f64 {
    a.max(b) + (1.0 + (-(a - b).abs()).exp2()).log2()
}
