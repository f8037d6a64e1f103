//! A signal as labels: the rank of each sequence, and what is known of it so far.

use super::composition;
use super::labels::{LabelCode, Side};
use crate::discover::corpus::Corpus;
use crate::discover::results::Effect;
use crate::mdl::labels::Band;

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
    /// There is a value for each sequence of the corpus.
    pub fn new(corpus: &Corpus, values: &[f64]) -> Self {
        let (bands, labels) = Band::of_ranks(values);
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
