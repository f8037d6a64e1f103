//! The parameters that EM fits.

use super::position::PositionPrior;
use crate::{Alphabet, Background, Motif, Result, limits};

/// A motif, and all else that the probability of a sequence depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The letters of a site.
    pub motif: Motif,
    /// The letters outside it.
    pub contexts: Contexts,
    /// The probability that a sequence holds a site.
    pub occurrence: Occurrence,
    /// Where a site tends to lie. With `None`, every start is as likely, and stays so.
    pub position: Option<PositionPrior>,
    /// Whether the reverse complement is explained too, with half of every prior.
    pub both_strands: bool,
}

/// The backgrounds of the letters outside a site. Only their letter frequencies are used.
#[derive(Clone, Debug, PartialEq)]
pub enum Contexts {
    /// One for both sides.
    Shared(Background),
    /// One for each side, on the motif's own strand.
    Separate {
        /// Upstream of the site.
        left: Background,
        /// Downstream of it.
        right: Background,
    },
}

/// The probability that a sequence holds a site.
#[derive(Clone, Debug, PartialEq)]
pub enum Occurrence {
    /// One for all the sequences.
    Shared(f64),
    /// One for each.
    PerSequence(Vec<f64>),
}

impl Contexts {
    /// The left and the right distribution.
    pub fn sides(&self) -> [&[f64]; 2] {
        match self {
            Self::Shared(both) => [both.frequencies(); 2],
            Self::Separate { left, right } => [left.frequencies(), right.frequencies()],
        }
    }
}

impl Occurrence {
    pub(crate) fn of(&self, sequence: usize) -> f64 {
        match self {
            Self::Shared(all) => *all,
            Self::PerSequence(each) => each[sequence],
        }
    }
}

impl Model {
    /// Fails if the parameters are no distributions, or do not suit each other.
    pub fn check(&self) -> Result<()> {
        let sequences = match &self.occurrence {
            Occurrence::Shared(_) => 1,
            Occurrence::PerSequence(each) => each.len().max(1),
        };
        self.check_for(self.motif.alphabet(), sequences)
    }

    pub(crate) fn strands(&self) -> usize {
        1 + usize::from(self.both_strands)
    }

    /// Fails unless the model suits `sequences` sequences of `alphabet`.
    pub(crate) fn check_for(&self, alphabet: &Alphabet, sequences: usize) -> Result<()> {
        limits::FITTED_WIDTH.check(self.motif.width())?;
        if !self.motif.alphabet().shares_codes_with(alphabet) {
            refuse!("sequences", "they are {alphabet}, but the motif is {}", self.motif.alphabet());
        }
        if self.both_strands && !alphabet.is_nucleotide() {
            refuse!("both_strands", "{alphabet} has only one strand");
        }
        let occurrences = match &self.occurrence {
            Occurrence::Shared(all) => std::slice::from_ref(all),
            Occurrence::PerSequence(each) if each.len() == sequences => each,
            Occurrence::PerSequence(each) => {
                refuse!("occurrence", "has {} values for {sequences} sequences", each.len());
            }
        };
        if let Some(bad) = occurrences.iter().find(|value| !(0.0..=1.0).contains(*value)) {
            refuse!("occurrence", "must be from 0 to 1, but got {bad}");
        }
        let (left, right) = match &self.contexts {
            Contexts::Shared(both) => (both, both),
            Contexts::Separate { left, right } => (left, right),
        };
        left.frequencies_of("left", alphabet).and(right.frequencies_of("right", alphabet)).map(drop)
    }
}
