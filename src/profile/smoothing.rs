//! Mixing a column's observed frequencies with pseudocounts.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::LazyLock;

use super::letters::{ALL, STANDARD, X, ratio};
use super::weights::Evidence;
use crate::background::ROBINSON;
use crate::pseudocount::blosum62::BACKGROUND;
use crate::pseudocount::{INITIAL_PSEUDOCOUNTS, PseudocountModel, REFERENCE_DEPTH};
use crate::{Error, Result};

const ACCEPTED_COUNTS: RangeInclusive<f64> = 1e-3..=1e6;

/// For each of the 28 letters, its odds ratio with each standard one.
pub(super) static RATIOS: LazyLock<[[f64; STANDARD]; ALL]> =
    LazyLock::new(|| std::array::from_fn(|c| std::array::from_fn(|a| ratio(a as u8, c as u8))));

/// How many pseudocounts a column gets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Pseudocounts {
    /// psiblast's formula, which was fitted to the description-length optimum.
    #[default]
    Psiblast,
    /// That optimum itself, found for each column at 500 observations and scaled to its own number
    /// by the cube root. Shallow alignments get fewer pseudocounts than from psiblast.
    Mdl,
    /// This many in every column, from 0.001 to 1,000,000.
    Fixed(f64),
}

/// Reads `psiblast`, `mdl` or a number.
impl FromStr for Pseudocounts {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "psiblast" => Ok(Self::Psiblast),
            "mdl" => Ok(Self::Mdl),
            other => {
                let message = format!("{text:?} is not \"psiblast\", \"mdl\" or a number");
                let count = other.parse().map_err(|_| Error::argument("pseudocounts", message))?;
                Self::Fixed(count).checked()
            }
        }
    }
}

/// A column after smoothing.
pub(super) struct Smoothed {
    /// Robinson's frequencies times the odds of each letter. All are 0 where the column is unknown.
    pub(super) targets: [f64; STANDARD],
    pub(super) observations: f64,
    pub(super) pseudocounts: f64,
}

impl Pseudocounts {
    pub(crate) fn checked(self) -> Result<Self> {
        match self {
            Self::Fixed(count) if !ACCEPTED_COUNTS.contains(&count) => {
                let (least, most) = ACCEPTED_COUNTS.into_inner();
                let message = format!("must be from {least} to {most}, but got {count}");
                Err(Error::argument("pseudocounts", message))
            }
            _ => Ok(self),
        }
    }

    pub(super) fn smooth(self, evidence: &Evidence, query: u8) -> Result<Smoothed> {
        let (f, odds) = (&evidence.frequencies, expected_odds(&evidence.frequencies));
        let (n, is_empty) = (evidence.observations, evidence.depth == 1);
        let (n, m) = match self {
            Self::Fixed(count) => (n, count),
            Self::Mdl if !is_empty => (n, optimum(f, &odds, n)?),
            Self::Psiblast | Self::Mdl => fitted_formula(f, n),
        };
        let target = |a: usize| (n * f[a] + m * ROBINSON[a] * odds[a]) / (n + m);
        let targets = if query == X { [0.0; STANDARD] } else { std::array::from_fn(target) };
        Ok(Smoothed { targets, observations: n, pseudocounts: m })
    }
}

/// Σ f(c)·R(a, c) for each standard letter a: its odds after one substitution.
fn expected_odds(frequencies: &[f64; ALL]) -> [f64; STANDARD] {
    let mut odds = [0.0; STANDARD];
    for (frequency, ratios) in frequencies.iter().zip(&*RATIOS) {
        odds.iter_mut().zip(ratios).for_each(|(odds, ratio)| *odds += frequency * ratio);
    }
    odds
}

/// The observations and pseudocounts that psiblast mixes (Altschul et al. 2009). The pseudocounts'
/// share at the reference depth is 0.0457 / D^0.8, for a column D nats from the background.
fn fitted_formula(f: &[f64; ALL], n: f64) -> (f64, f64) {
    let counts: [f64; STANDARD] =
        std::array::from_fn(|a| n * f[a] + INITIAL_PSEUDOCOUNTS * BACKGROUND[a]);
    let total: f64 = counts.iter().sum();
    let shares = counts.iter().map(|count| count / total).zip(BACKGROUND);
    let distance: f64 = shares.filter(|&(g, _)| g > 1e-4).map(|(g, b)| g * (g / b).ln()).sum();
    let alpha = 0.0457 / distance.max(1e-4).powf(0.8);
    let m = REFERENCE_DEPTH * alpha / (1.0 - alpha);
    // A column like the background is left to pseudocounts alone, whose number then has no effect.
    if alpha >= 0.9999 || m >= 1e6 { (0.0, 30.0) } else { (n, m) }
}

/// The pseudocounts that describe the column in the fewest bits.
///
/// At the few observations that are usual, the direct optimum would discard the data. So it is
/// taken at the reference depth and brought to the column's own, n + 1, by the law that it obeys
/// where the theory holds: it goes as the cube root of the depth (the supplement to Altschul et
/// al. 2009).
fn optimum(f: &[f64; ALL], odds: &[f64; STANDARD], n: f64) -> Result<f64> {
    let counts: [f64; STANDARD] =
        std::array::from_fn(|a| n * f[a] + INITIAL_PSEUDOCOUNTS * BACKGROUND[a] * odds[a]);
    let total: f64 = counts.iter().sum();
    if total == 0.0 {
        return Ok(*ACCEPTED_COUNTS.end());
    }
    let column = counts.map(|count| count / total);
    let (best, depth) = PseudocountModel::blosum62().optimize_deep(&column, n)?;
    let m = best.pseudocounts * ((n + 1.0) / depth).cbrt();
    Ok(m.clamp(*ACCEPTED_COUNTS.start(), *ACCEPTED_COUNTS.end()))
}
