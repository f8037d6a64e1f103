//! The cap on the saving: no code saves more than the model's whole length.
//!
//! Computing that length for each column would take as long as the search, so it is interpolated.

use super::MOST_OBSERVATIONS;
use crate::mdl::exact_model_length;

const FIRST_OCTAVE: f64 = -4.0;
const STEPS_PER_OCTAVE: f64 = 16.0;
/// More than the error of interpolation, in bits, so that the cap is never above the exact length.
const MARGIN: f64 = 1e-6;

/// The exact model length at even steps of log n, for as long as a saving can reach it.
#[derive(Clone, Debug)]
pub(super) struct Cap {
    letters: usize,
    /// For each step from 1, the cubic through the two on each side of it, in rising powers.
    cubics: Vec<[f64; 4]>,
    /// From this n on, the cap never acts.
    end: f64,
}

impl Cap {
    pub(super) fn new(letters: usize, highest_saving: f64) -> Self {
        let depth = |step: usize| (FIRST_OCTAVE + step as f64 / STEPS_PER_OCTAVE).exp2();
        let length = |step: usize| exact_model_length(depth(step), letters);
        let acts =
            |step: &usize| depth(*step) <= MOST_OBSERVATIONS && length(*step) <= highest_saving;
        let steps = (0..).take_while(acts).count();
        let cubic = |&[a, b, c, d]: &[f64; 4]| {
            let (square, cube) = ((a + c) / 2.0 - b, (d - a) / 6.0 + (b - c) / 2.0);
            [b - MARGIN, c - b - square - cube, square, cube]
        };
        let lengths: Vec<_> = (0..steps + 3).map(length).collect();
        let cubics = lengths.windows(4).filter_map(<[f64]>::first_chunk).map(cubic).collect();
        Self { letters, cubics, end: depth(steps) }
    }

    /// The cap for `n` observations, or infinity where it does not act.
    #[inline]
    pub(super) fn at(&self, n: f64) -> f64 {
        if n >= self.end {
            return f64::INFINITY;
        }
        let place = (n.log2() - FIRST_OCTAVE) * STEPS_PER_OCTAVE;
        if place < 1.0 {
            return exact_model_length(n, self.letters);
        }
        let step = place as u32;
        let (t, [a, b, c, d]) = (place - f64::from(step), self.cubics[step as usize - 1]);
        a + t * (b + t * (c + t * d))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stays_just_under_the_exact_length() {
        for letters in [2, 4, 20, 128] {
            let cap = Cap::new(letters, f64::INFINITY);
            for n in (0..=3000).map(|i| MOST_OBSERVATIONS * 0.987_f64.powi(i)) {
                let shortfall = exact_model_length(n, letters) - cap.at(n);
                assert!((0.0..2.0 * MARGIN).contains(&shortfall), "{letters}, {n}: {shortfall}");
            }
        }
    }
}
