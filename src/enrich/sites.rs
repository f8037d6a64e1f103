//! Where a motif's sites lie: one in each sequence whose best window reaches the threshold.

use std::f64::consts::LN_10;

use super::sets::Sets;
use crate::scan::BestWindow;
use crate::simd::set_bits;

/// Two bytes a site, since hundreds of motifs may each have a site in every third sequence.
pub(super) struct Sites {
    width: usize,
    /// A bit for each sequence.
    has_site: Vec<u64>,
    /// Modulo 2¹⁶, which tells well enough whether two sites overlap.
    starts: Vec<u16>,
}

impl Sites {
    pub fn new(best: &[BestWindow], threshold_bits: f32, width: usize) -> Self {
        let bits = |windows: &[BestWindow]| {
            let are_sites = windows.iter().map(|window| window.score >= threshold_bits);
            are_sites.enumerate().fold(0, |bits, (bit, is_site)| bits | u64::from(is_site) << bit)
        };
        let has_site: Vec<u64> = best.chunks(64).map(bits).collect();
        let mut starts = Vec::with_capacity(has_site.iter().map(|b| b.count_ones() as usize).sum());
        starts.extend(all_set_bits(&has_site).map(|sequence| best[sequence].start as u16));
        Self { width, has_site, starts }
    }

    /// The sequences that have a site, in order.
    pub fn sequences(&self) -> impl Iterator<Item = usize> {
        all_set_bits(&self.has_site)
    }

    /// Sums `weight` over the sequences in which the two motifs' sites share at least half of the
    /// narrower one's letters.
    pub fn sum_over_shared(&self, other: &Self, weight: impl Fn(usize) -> f64) -> f64 {
        let (mut sum, mut before) = (0.0, [0, 0]);
        let least = self.width.min(other.width).div_ceil(2) as isize;
        let offsets = least - other.width as isize..=self.width as isize - least;
        for (word, (&ours, &theirs)) in self.has_site.iter().zip(&other.has_site).enumerate() {
            for bit in set_bits(ours & theirs) {
                let earlier = |bits: u64| (bits & ((1 << bit) - 1)).count_ones() as usize;
                let start = self.starts[before[0] + earlier(ours)];
                let offset = other.starts[before[1] + earlier(theirs)].wrapping_sub(start) as i16;
                sum += f64::from(offsets.contains(&offset.into())) * weight(64 * word + bit);
            }
            before =
                [before[0] + ours.count_ones() as usize, before[1] + theirs.count_ones() as usize];
        }
        sum
    }

    /// How many times more of the user's sites lie in the central quarter of their sequences than
    /// even placement gives, and the log10 of Hoeffding's bound on the chance of as many.
    pub fn centrality(&self, best: &[BestWindow], sets: &Sets) -> (f64, f64) {
        let (mut sites, mut central, mut expected) = (0.0, 0.0, 0.0);
        for sequence in self.sequences().take_while(|&sequence| sequence < sets.given) {
            let span = sets.sequences.span(sequence);
            let starts = span.len() + 1 - self.width;
            let (from, to) = (span.start + 3 * starts / 8, span.start + starts - 3 * starts / 8);
            // Only windows with no ambiguous letter could have been the site.
            let (mut all, mut inside) = (0, 0);
            for run in sets.runs.of(sequence) {
                let end = (run.end + 1).saturating_sub(self.width);
                all += end.saturating_sub(run.start);
                inside += end.min(to).saturating_sub(run.start.max(from));
            }
            sites += 1.0;
            central +=
                f64::from((from..to).contains(&(span.start + best[sequence].start as usize)));
            expected += inside as f64 / all as f64;
        }
        if central <= expected {
            return (if expected > 0.0 { central / expected } else { 1.0 }, 0.0);
        }
        let nats =
            |seen: f64, expected: f64| if seen > 0.0 { seen * (seen / expected).ln() } else { 0.0 };
        let divergence = nats(central, expected) + nats(sites - central, sites - expected);
        (central / expected, -divergence.max(0.0) / LN_10)
    }
}

fn all_set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    let of_word = |(index, &word): (usize, &u64)| set_bits(word).map(move |bit| 64 * index + bit);
    words.iter().enumerate().flat_map(of_word)
}
