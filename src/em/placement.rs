//! Site models: from the scores of a sequence's windows to their posteriors.

use super::context::{Baseline, Weights};
use super::windows::{Place, Windows};
use crate::simd::em::{self as kernels, LANES, Lanes};

/// At most one site. `best` is the largest score, `occurrence` the prior of a site, and
/// `total_weight` the sum of the starts' prior weights. Returns the likelihood in bits too.
pub(crate) fn at_most_one(
    at: &Place,
    windows: &mut Windows,
    best: f32,
    baseline: &Baseline,
    occurrence: f64,
    total_weight: f64,
) -> (f64, Weights) {
    let has_starts = !windows.stretches.is_empty();
    let occurrence = if has_starts { occurrence } else { 0.0 };
    let halves = kernels::exponentiate(at.level, windows.all_values(), best);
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

/// A window that may hold a site.
pub(crate) struct Contender {
    start: usize,
    /// Its lane, numbered through the sequence's vectors.
    lane: usize,
    /// Its posterior odds if nothing overlapped it, in bits.
    bits: f64,
    /// The sum over all choices of sites that end before it, in bits.
    before: f64,
}

/// Any number of sites that do not overlap, each of the `starts` being one with probability
/// `rate`. A forward and a backward sum, over the windows whose odds reach `least_odds`.
pub(crate) fn any_number(
    at: &Place,
    windows: &mut Windows,
    [rate, least_odds]: [f64; 2],
    starts: usize,
    lanes: &mut Vec<usize>,
    contenders: &mut Vec<Contender>,
) -> (f64, Weights) {
    let prior = (rate / (1.0 - rate) / at.strands as f64).log2();
    contenders.clear();
    for stretch in &windows.stretches {
        let values = &windows.values[stretch.vectors.clone()];
        kernels::lanes_above(at.level, values, (least_odds.log2() - prior) as f32, lanes);
        contenders.extend(lanes.iter().map(|&lane| Contender {
            start: windows.locate(stretch, lane).0,
            lane: stretch.vectors.start * LANES + lane,
            bits: f64::from(values[lane / LANES].0[lane % LANES]) + prior,
            before: 0.0,
        }));
    }
    contenders.sort_by_key(|contender| contender.start);

    let (mut sum, mut ended) = (0.0, 0);
    for index in 0..=contenders.len() {
        let start = contenders.get(index).map_or(usize::MAX, |contender| contender.start);
        while ended < index && contenders[ended].start + at.width <= start {
            sum = add_bits(sum, contenders[ended].before + contenders[ended].bits);
            ended += 1;
        }
        if let Some(contender) = contenders.get_mut(index) {
            contender.before = sum;
        }
    }

    kernels::fill(at.level, Lanes::default(), windows.all_values());
    let (mut after, mut begun, mut sites) = (0.0, contenders.len(), 0.0);
    for index in (0..contenders.len()).rev() {
        while contenders[begun - 1].start >= contenders[index].start + at.width {
            begun -= 1;
            after = add_bits(after, contenders[begun].bits);
        }
        // From here on, `bits` includes all that may follow the site.
        let contender = &mut contenders[index];
        contender.bits += after;
        let posterior = (contender.before + contender.bits - sum).exp2();
        windows.values[contender.lane / LANES].0[contender.lane % LANES] = posterior as f32;
        sites += posterior;
    }
    let likelihood = sum + starts as f64 * (1.0 - rate).log2();
    (likelihood, Weights { free: [[0.0; 2]; 2], site: [sites, 0.0], scale: 1.0 })
}

/// log2(2^a + 2^b).
pub(crate) fn add_bits(a: f64, b: f64) -> f64 {
    a.max(b) + (1.0 + (-(a - b).abs()).exp2()).log2()
}
