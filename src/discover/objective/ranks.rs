//! A signal as labels: the rank of each sequence, and what is known of it so far.

use super::composition;
use super::labels::{Band, LabelCode, Side};
use crate::discover::corpus::Corpus;
use crate::discover::results::Effect;

/// Ranks are pooled in bands of this width in their log odds, so the tails are told apart finely.
const BAND_NATS: f64 = 0.5;

pub(in crate::discover) struct Ranks {
    /// From the lowest values to the highest.
    bands: Vec<Band>,
    /// The band of each sequence.
    labels: Vec<u8>,
    /// The log odds that composition and earlier motifs give each sequence: of a high rank, and
    /// of a low one.
    known: [Vec<f32>; 2],
}

impl Ranks {
    /// There is a value for each sequence of the corpus. Equal values share a band.
    pub fn new(corpus: &Corpus, values: &[f64]) -> Self {
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let (all, mut labels) = (values.len() as f64, vec![0; values.len()]);
        let (mut bands, mut below, mut last_step) = (Vec::<Band>::new(), 0.0, f64::NAN);
        for ties in order.chunk_by(|&a, &b| values[a] == values[b]) {
            let (middle, next) = (below + ties.len() as f64 / 2.0, below + ties.len() as f64);
            let step = ((middle / (all - middle)).ln() / BAND_NATS).round();
            let band = bands.pop_if(|_| step == last_step);
            let foot = band.map_or(below / all, |band| band.below);
            ties.iter().for_each(|&index| labels[index] = bands.len() as u8);
            bands.push(Band { below: foot, above: (all - next) / all });
            (below, last_step) = (next, step);
        }
        let own = labels.iter().map(|&label| bands[usize::from(label)]);
        let high = composition::log_odds_of_ranks(corpus, own);
        let low = high.iter().map(|nats| -nats).collect();
        Self { bands, labels, known: [high, low] }
    }

    /// The code for motifs that have one effect.
    pub fn code<'a>(&'a self, corpus: &'a Corpus, effect: Effect) -> LabelCode<'a> {
        self.code_of_extremes(corpus, effect, usize::MAX)
    }

    /// The same, with all the ranks pooled but those of about so many sequences at the effect's end.
    pub fn code_of_extremes<'a>(
        &'a self,
        corpus: &'a Corpus,
        effect: Effect,
        count: usize,
    ) -> LabelCode<'a> {
        let turned = |band: &Band| if effect == Effect::Raises { *band } else { band.reversed() };
        let mut bands: Vec<_> = self.bands.iter().map(turned).collect();
        let is_pooled = |band: &Band| band.above * self.labels.len() as f64 >= count as f64;
        let above = bands
            .iter()
            .filter(|band| is_pooled(band))
            .fold(1.0, |least, band| band.above.min(least));
        bands
            .iter_mut()
            .filter(|band| is_pooled(band))
            .for_each(|band| *band = Band { below: 0.0, above });
        LabelCode::of_ranks(Side::all_of(corpus, &self.known[effect as usize]), bands, &self.labels)
    }

    /// How much higher each sequence ranks than expected, in standard deviations.
    pub fn residuals(&self) -> Vec<f64> {
        let slope = |(&label, &nats): (&u8, &f32)| {
            self.bands[usize::from(label)].likelihood(f64::from(nats).exp()).slope
        };
        let slopes: ndarray::Array1<f64> =
            self.labels.iter().zip(&self.known[0]).map(slope).collect();
        let (mean, deviation) = (slopes.mean().unwrap_or(0.0), slopes.std(0.0).max(1e-9));
        slopes.iter().map(|slope| (slope - mean) / deviation).collect()
    }

    /// Takes a motif's effect as known, given the log odds that it adds to some sequences.
    pub fn explain(&mut self, effect: Effect, log_odds: &[(usize, f64)]) {
        let mean = log_odds.iter().map(|(_, nats)| nats).sum::<f64>() / self.labels.len() as f64;
        for (known, is_own) in
            self.known.iter_mut().zip([Effect::Raises, Effect::Lowers].map(|side| side == effect))
        {
            let sign = if is_own { 1.0 } else { -1.0 };
            known.iter_mut().for_each(|known| *known -= sign * mean as f32);
            log_odds.iter().for_each(|&(index, nats)| known[index] += sign * nats as f32);
        }
    }
}
