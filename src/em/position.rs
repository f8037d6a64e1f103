//! A prior on where a site lies, as a function of its distance from the sequence's centre.

use std::ops::Range;

use crate::Result;
use crate::checks::checked_sum;
use crate::simd::em::GROUP_LANES;

/// The second knot, in half letters. Each later one is twice as far out.
const FIRST_KNOT: usize = 10;
/// No distance is ruled out altogether.
const LEAST_WEIGHT: f64 = 1e-6;
const REFITS: usize = 12;

/// Relative weights at 0, 5, 10, 20, 40, ... letters from the centre, joined by straight lines and
/// level after the last. Each sequence normalises them over its own valid starts.
#[derive(Clone, Debug, PartialEq)]
pub struct PositionPrior {
    weights: Vec<f64>,
}

/// What an E step learns about positions, indexed by distance from the centre in half letters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PositionCounts {
    /// The expected number of sites.
    pub sites: Vec<f64>,
    /// The number that a weight of 1 would lead one to expect.
    pub exposure: Vec<f64>,
}

impl PositionPrior {
    /// The same weight everywhere.
    pub fn flat() -> Self {
        Self { weights: vec![1.0] }
    }

    /// Takes the weights at the knots, which must be above 0.
    pub fn new(weights: Vec<f64>) -> Result<Self> {
        checked_sum("position_weights", &weights)?;
        if !(1..=40).contains(&weights.len()) || weights.iter().any(|w| !(1e-9..=1e9).contains(w)) {
            refuse!("position_weights", "must be 1 to 40 numbers between 1e-9 and 1e9");
        }
        Ok(Self { weights })
    }

    /// The weights at the knots.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    pub(crate) fn weight(&self, half_letters: usize) -> f64 {
        let (knot, onward) = between_knots(half_letters);
        let at = |knot: usize| self.weights[knot.min(self.weights.len() - 1)];
        at(knot) + onward * (at(knot + 1) - at(knot))
    }

    /// The M step. Each round is a minorise-maximise update, so the likelihood cannot fall.
    pub(crate) fn refit(&self, counts: &PositionCounts) -> Self {
        let knots = between_knots(counts.sites.len().saturating_sub(2)).0 + 2;
        let mut prior = self.clone();
        prior.weights.resize(knots.max(self.weights.len()), self.weights[self.weights.len() - 1]);
        let exposure = share_among_knots(counts.exposure.iter().copied(), prior.weights.len());
        for _ in 0..REFITS {
            let pulls = counts.sites.iter().enumerate().map(|(at, sites)| sites / prior.weight(at));
            let pulls = share_among_knots(pulls, prior.weights.len());
            for ((weight, pull), &exposure) in prior.weights.iter_mut().zip(pulls).zip(&exposure) {
                if exposure > 1e-12 {
                    *weight = (*weight * pull / exposure).clamp(LEAST_WEIGHT, 1.0 / LEAST_WEIGHT);
                }
            }
        }
        prior
    }
}

/// The knot at or before a distance, and the share of the way on to the next.
fn between_knots(half_letters: usize) -> (usize, f64) {
    let knot = (half_letters / FIRST_KNOT).checked_ilog2().map_or(0, |log| log as usize + 1);
    let gap = FIRST_KNOT << knot.saturating_sub(1);
    (knot, (half_letters - if knot == 0 { 0 } else { gap }) as f64 / gap as f64)
}

fn share_among_knots(by_distance: impl Iterator<Item = f64>, knots: usize) -> Vec<f64> {
    let mut shares = vec![0.0; knots];
    for (at, value) in by_distance.enumerate() {
        let (knot, onward) = between_knots(at);
        shares[knot.min(knots - 1)] += value * (1.0 - onward);
        shares[(knot + 1).min(knots - 1)] += value * onward;
    }
    shares
}

/// [`PositionCounts`] for each side of the centre, which is the middle entry.
#[derive(Clone, Default)]
pub(crate) struct OffsetCounts {
    pub sites: Vec<f64>,
    pub exposure: Vec<f64>,
}

impl OffsetCounts {
    pub fn by_distance(&self) -> PositionCounts {
        let fold = |values: &[f64]| {
            let centre = values.len() / 2;
            let before = |distance| if distance > 0 { values[centre - distance] } else { 0.0 };
            values[centre..].iter().enumerate().map(|(at, after)| before(at) + after).collect()
        };
        PositionCounts { sites: fold(&self.sites), exposure: fold(&self.exposure) }
    }
}

/// A prior written out so that consecutive starts of any sequence have consecutive slots. There is
/// one row of slots for sequences with a start at the very centre, and one for the others.
pub(crate) struct PositionTable {
    /// Slots on either side of a row's centre.
    reach: usize,
    /// The largest distance of a valid start, in half letters.
    farthest: usize,
    pub log_weights: Vec<f32>,
    /// The sum of the weights before each slot.
    running_total: Vec<f64>,
}

impl PositionTable {
    /// For sequences whose last start is at most `last_start`.
    pub fn new(prior: &dyn Fn(isize) -> f64, last_start: usize) -> Self {
        let (reach, farthest) = (last_start / 2 + GROUP_LANES + 1, last_start);
        let mut table = Self { reach, farthest, log_weights: Vec::new(), running_total: vec![0.0] };
        for slot in 0..4 * reach {
            let weight = prior(table.offset(slot));
            table.log_weights.push(weight.log2() as f32);
            table.running_total.push(table.running_total[slot] + weight);
        }
        table
    }

    /// The slot of a sequence's first start.
    pub fn first_slot(&self, last_start: usize) -> usize {
        (last_start % 2 * 2 + 1) * self.reach - last_start / 2
    }

    /// The sum of the weights in some slots.
    pub fn total(&self, slots: Range<usize>) -> f64 {
        self.running_total[slots.end] - self.running_total[slots.start]
    }

    fn offset(&self, slot: usize) -> isize {
        let (row, index) = (slot / (2 * self.reach), slot % (2 * self.reach));
        (2 * index) as isize - (2 * self.reach + row) as isize
    }

    /// Sums sites, and exposure given as its changes from slot to slot, by offset.
    pub fn by_offset(&self, sites: &[f32], exposure_changes: &[f64]) -> OffsetCounts {
        let zeros = vec![0.0; 2 * self.farthest + 1];
        let mut counts = OffsetCounts { sites: zeros.clone(), exposure: zeros };
        let mut exposure = 0.0;
        for (slot, (&sites, change)) in sites.iter().zip(exposure_changes).enumerate() {
            exposure += change;
            if self.offset(slot).unsigned_abs() <= self.farthest {
                let at = self.farthest.wrapping_add_signed(self.offset(slot));
                counts.sites[at] += f64::from(sites);
                counts.exposure[at] += exposure.max(0.0);
            }
        }
        counts
    }
}

impl std::ops::AddAssign<&Self> for PositionCounts {
    fn add_assign(&mut self, other: &Self) {
        crate::sums::add_to(&mut self.sites, &other.sites);
        crate::sums::add_to(&mut self.exposure, &other.exposure);
    }
}
