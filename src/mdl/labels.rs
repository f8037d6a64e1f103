//! Labels as ranks. Two sets are two ranks, and a signal has many.
//!
//! Under proportional odds, a sequence with odds λ lies above any rank with λ times the usual odds.

/// Ranks are pooled in bands of this width in their log odds, so the tails are told apart finely.
const BAND_NATS: f64 = 0.5;

/// The ranks that the sequences of one label have, by the shares of all that lie below and above.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Band {
    pub below: f64,
    pub above: f64,
}

/// A label's probability, with the slope and curvature of its logarithm in ln λ.
pub(crate) struct Likelihood {
    pub probability: f64,
    pub slope: f64,
    pub curvature: f64,
}

impl Band {
    /// Of so many positives, and of so many negatives.
    pub fn of_sets(sizes: [usize; 2]) -> [Self; 2] {
        let [positives, negatives] = sizes.map(|size| size.max(1) as f64);
        let all = positives + negatives;
        [Self { below: negatives / all, above: 0.0 }, Self { below: 0.0, above: positives / all }]
    }

    /// The bands from the lowest values to the highest, and the band of each value. Equal values
    /// share a band.
    pub fn of_ranks(values: &[f64]) -> (Vec<Self>, Vec<u8>) {
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let (all, mut labels) = (values.len() as f64, vec![0; values.len()]);
        let (mut bands, mut below, mut last_step) = (Vec::<Self>::new(), 0.0, f64::NAN);
        for ties in order.chunk_by(|&a, &b| values[a] == values[b]) {
            let (middle, next) = (below + ties.len() as f64 / 2.0, below + ties.len() as f64);
            let step = ((middle / (all - middle)).ln() / BAND_NATS).round();
            let band = bands.pop_if(|_| step == last_step);
            let foot = band.map_or(below / all, |band| band.below);
            ties.iter().for_each(|&index| labels[index] = bands.len() as u8);
            bands.push(Self { below: foot, above: (all - next) / all });
            (below, last_step) = (next, step);
        }
        (bands, labels)
    }

    pub fn reversed(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    pub fn likelihood(self, odds: f64) -> Likelihood {
        let (over_top, over_foot) = (odds * self.above, odds * (1.0 - self.below));
        let (top, foot) = (1.0 - self.above + over_top, self.below + over_foot);
        let scale = (top * foot).recip();
        // The probabilities of lying above the band's top, and above its foot.
        let (higher, no_lower) = (over_top * foot * scale, over_foot * top * scale);
        Likelihood {
            probability: odds * (1.0 - self.below - self.above) * scale,
            slope: 1.0 - higher - no_lower,
            curvature: (higher * (1.0 - higher) + no_lower * (1.0 - no_lower)).max(0.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bands_share_all_the_probability_at_any_odds() {
        let cuts = [0.0, 0.01, 0.3, 0.35, 0.9, 1.0];
        let bands = cuts.windows(2).map(|cut| Band { below: cut[0], above: 1.0 - cut[1] });
        for odds in [1e-3, 0.5, 1.0, 40.0] {
            let total: f64 = bands.clone().map(|band| band.likelihood(odds).probability).sum();
            assert!((total - 1.0).abs() < 1e-12);
            for band in bands.clone() {
                let [here, next] = [odds, odds * 1e-6f64.exp()].map(|odds| band.likelihood(odds));
                let slope = (next.probability / here.probability).ln() / 1e-6;
                assert!((slope - here.slope).abs() < 1e-5);
                assert!(((here.slope - next.slope) / 1e-6 - here.curvature).abs() < 1e-5);
            }
        }
    }
}
