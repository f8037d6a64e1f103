//! Where in their sequences a motif's sites tend to lie.

use std::ops::Range;

use crate::em::position::OffsetCounts;

/// A prior on starts: flat, but for some intervals whose weight is scaled. Nested intervals make a
/// peak at any place, as wide as a ChIP-seq summit or as narrow as one column of aligned peptides.
#[derive(Clone, Default, Debug)]
pub(in crate::discover) struct Positions {
    /// Offsets of a window from the centre, in half letters, and their factor.
    intervals: Vec<(Range<isize>, f64)>,
    /// What it takes to state them.
    pub bits: f64,
}

impl Positions {
    /// A first guess: some offsets have a greater weight.
    pub fn within(offsets: Range<isize>, weight: f64) -> Self {
        Self { intervals: vec![(offsets, weight)], bits: 10.0 }
    }

    /// Adds the interval that saves most, for as long as one saves more than it costs.
    pub fn fit(counts: &OffsetCounts) -> Self {
        let (offsets, sites) = (counts.sites.len(), counts.sites.iter().sum::<f64>());
        // An interval is one of about eight for each offset, and its factor is a free parameter.
        let interval_bits = (8.0 * offsets as f64).log2() + 0.5 * (1.0 + sites).log2();
        let (mut fitted, mut expected) = (Self::default(), counts.exposure.clone());
        let seen_before = running_totals(&counts.sites);
        loop {
            let expected_before = running_totals(&expected);
            let scale = sites / expected_before[offsets];
            let mut best = (interval_bits, 0..0, 1.0);
            let mut length = 1;
            while length < offsets {
                for start in (0..=offsets - length).step_by(length.div_ceil(4)) {
                    let inside = |totals: &[f64]| totals[start + length] - totals[start];
                    let (seen, due) = (inside(&seen_before), scale * inside(&expected_before));
                    // χ² is a bound on the nats gained, and needs no logarithm.
                    if seen <= due
                        || (seen - due).powi(2) * sites <= 0.69 * best.0 * due * (sites - due)
                    {
                        continue;
                    }
                    let (rate, other_rate) =
                        (seen / due, (sites - seen + 0.5) / (sites - due + 0.5));
                    let gain = seen * rate.log2() + (sites - seen) * other_rate.log2();
                    if gain > best.0 && gain.is_finite() {
                        best = (gain, start..start + length, rate / other_rate);
                    }
                }
                length += length.div_ceil(2);
            }
            let (_, interval, factor) = best;
            if interval.is_empty() {
                return fitted;
            }
            expected[interval.clone()].iter_mut().for_each(|expected| *expected *= factor);
            let offset = |index: usize| index as isize - (offsets / 2) as isize;
            fitted.intervals.push((offset(interval.start)..offset(interval.end), factor));
            fitted.bits += interval_bits;
        }
    }

    pub fn is_flat(&self) -> bool {
        self.intervals.is_empty()
    }

    pub fn weight(&self, offset: isize) -> f64 {
        let covering = self.intervals.iter().filter(|(interval, _)| interval.contains(&offset));
        covering.map(|(_, factor)| factor).product()
    }

    /// The same places, for a window whose centre has moved by some half letters.
    pub fn shifted(mut self, by: isize) -> Self {
        for (interval, _) in &mut self.intervals {
            *interval = interval.start + by..interval.end + by;
        }
        self
    }
}

fn running_totals(values: &[f64]) -> Vec<f64> {
    let totals = values.iter().scan(0.0, |total, value| {
        *total += value;
        Some(*total)
    });
    std::iter::once(0.0).chain(totals).collect()
}
