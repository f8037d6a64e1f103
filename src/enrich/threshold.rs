//! The threshold at which a motif's sites say most of the labels, and what that choice costs.

use std::f64::consts::LN_10;

use super::code::{Evidence, LabelCode};
use crate::scan::BestWindow;
use crate::sums::add_to;

/// Thresholds are multiples of this, from 0. Finer ones would cost more to choose from than they gain.
const STEP_BITS: f32 = 0.5;

pub(super) struct Choice {
    pub threshold_bits: f32,
    /// The sequences with a site, in each cell.
    pub with_site: Vec<u32>,
    pub evidence: Evidence,
    /// The thresholds that there were to choose from. They do not depend on the labels.
    pub thresholds: usize,
}

impl Choice {
    /// With `may_lower`, sites may go with low labels too.
    pub fn new(code: &LabelCode, best: &[BestWindow], may_lower: bool) -> Self {
        let mut candidates = candidates(code, best);
        let strength = |(_, with_site): &(f32, Vec<u32>)| match code.score(with_site) {
            score if may_lower => score.abs(),
            score => score,
        };
        let scores = candidates.iter().map(strength).enumerate();
        let mut at = scores.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at);
        let fit = |at: usize| Some(code.evidence(&candidates.get(at)?.1, may_lower));
        let mut evidence = code.evidence(&candidates[at].1, may_lower);
        // The quick score is good for small effects, and may miss a large one's best threshold.
        for direction in [1, -1] {
            while evidence.bits() > 0.0
                && let next = at.wrapping_add_signed(direction)
                && let Some(better) = fit(next).filter(|other| other.bits() > evidence.bits())
            {
                (at, evidence) = (next, better);
            }
        }
        let thresholds = candidates.len();
        let (threshold_bits, with_site) = candidates.swap_remove(at);
        Self { threshold_bits, with_site, evidence, thresholds }
    }

    /// Under chance the signed root z of twice the gain is about normal, and its tail is below
    /// ½·exp(−z²/2). That bound leaves room for small counts, where the normal tail itself is too
    /// thin. Bonferroni's allows for every threshold, and with `may_lower` for both signs.
    pub fn log10_pvalue(&self, may_lower: bool) -> f64 {
        let tails = self.thresholds * (1 + usize::from(may_lower));
        match self.evidence.gain_nats {
            0.0 => 0.0,
            gain => ((tails as f64 / 2.0).log10() - gain / LN_10).min(0.0),
        }
    }
}

/// From high to low, each threshold that takes in more sequences, with their number in each cell.
/// There is always one.
fn candidates(code: &LabelCode, best: &[BestWindow]) -> Vec<(f32, Vec<u32>)> {
    // Row 0 takes the sequences that score below 0. Steps end at 255, which no chance word reaches.
    let row = |score: f32| usize::from((score / STEP_BITS) as u8) + usize::from(score >= 0.0);
    let top = best.iter().map(|window| row(window.score)).fold(1, usize::max);
    let cells = code.cells.len();
    let mut counts = vec![0; (top + 1) * cells];
    for (window, &cell) in best.iter().zip(&code.cell_of) {
        counts[row(window.score) * cells + usize::from(cell)] += 1;
    }
    let (mut with_site, mut candidates) = (vec![0; cells], Vec::new());
    for (step, counts) in counts[cells..].chunks_exact(cells).enumerate().rev() {
        if counts.iter().any(|&count| count > 0) || (step == 0 && candidates.is_empty()) {
            add_to(&mut with_site, counts);
            candidates.push((step as f32 * STEP_BITS, with_site.clone()));
        }
    }
    candidates
}
