//! The choices of a search.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::background::WordCounts;
use crate::limits::{self, Limit};
use crate::{Alphabet, Error, Motif, Result, Sequences, prepare};

const MAX_WIDTH: usize = 30;
const MIN_MOTIFS: Limit = Limit { what: "min_motifs", most: 1000 };

/// How many sites a sequence may hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SiteModel {
    /// `auto`: for each motif, whichever of the others saves most.
    #[default]
    Auto,
    /// `zoops`: none or one.
    ZeroOrOne,
    /// `oops`: exactly one.
    One,
    /// `anr`: any number that do not overlap.
    AnyNumber,
}

impl SiteModel {
    /// The name that [`str::parse`] reads.
    pub fn name(self) -> &'static str {
        ["auto", "zoops", "oops", "anr"][self as usize]
    }
}

impl FromStr for SiteModel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "zoops" => Ok(Self::ZeroOrOne),
            "oops" => Ok(Self::One),
            "anr" => Ok(Self::AnyNumber),
            _ => Err(Error::argument(
                "site_model",
                format!("{name:?} is not \"auto\", \"zoops\", \"oops\" or \"anr\""),
            )),
        }
    }
}

/// The choices of [`discover`](super::discover). With the default, description length decides all.
#[derive(Clone, Debug)]
pub struct Options<'a> {
    /// Report at most this many motifs.
    pub max_motifs: Option<usize>,
    /// Report this many even if they save nothing, as long as there are letters to search.
    pub min_motifs: usize,
    /// Report only motifs that are more common in the sequences than in these.
    pub control: Option<&'a Sequences>,
    /// One number for each sequence, or NaN. Report the motifs that raise or lower it.
    pub signal: Option<&'a [f64]>,
    /// How many sites a sequence may hold.
    pub site_model: SiteModel,
    /// The least width: 4 bases or 2 amino acids, or `max_width` if that is less.
    pub min_width: Option<usize>,
    /// The greatest width: 30, or `min_width` or the width of `start` if that is more.
    pub max_width: Option<usize>,
    /// Whether sites lie on both strands. By default each motif in DNA has what saves most.
    pub both_strands: Option<bool>,
    /// Look only for motifs that equal their reverse complement.
    pub palindromes: bool,
    /// The first motif is refined from this one, and not searched for.
    pub start: Option<&'a Motif>,
    /// Leave out the letters that were written in lower case.
    pub mask_lower_case: bool,
    /// Count duplicates, constant ends and repeats longer than a motif only once.
    pub mask_repeats: bool,
    /// The order of the background's Markov chain. By default, the one up to 2 that codes shortest.
    pub background_order: Option<usize>,
    /// Train each matrix against the control or against shuffles, and rank motifs in nucleotides by
    /// how well they tell the sequences from those. Shuffles need 200 sequences.
    pub discriminative: bool,
    /// Chooses the shuffles, and the samples of sequences that candidates are tried on.
    pub seed: u64,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            max_motifs: None,
            min_motifs: 0,
            control: None,
            signal: None,
            site_model: SiteModel::default(),
            min_width: None,
            max_width: None,
            both_strands: None,
            palindromes: false,
            start: None,
            mask_lower_case: false,
            mask_repeats: true,
            background_order: None,
            discriminative: true,
            seed: 0,
        }
    }
}

/// What a motif may be like: the options, checked and with their defaults filled in.
#[derive(Clone)]
pub(super) struct Rules {
    pub min_motifs: usize,
    pub max_motifs: Option<usize>,
    /// `None` leaves it to description length.
    pub site_model: Option<SiteModel>,
    pub min_width: usize,
    pub max_width: usize,
    /// The numbers of strands that a motif may lie on.
    pub strands: RangeInclusive<usize>,
    pub palindromes: bool,
    pub has_control: bool,
    pub mask_repeats: bool,
    pub background_order: Option<usize>,
    pub discriminative: bool,
    pub seed: u64,
}

impl Rules {
    pub fn widths(&self) -> RangeInclusive<usize> {
        self.min_width..=self.max_width
    }

    /// The bits that say which of the allowed widths a motif has.
    pub fn width_bits(&self) -> f64 {
        ((self.max_width - self.min_width + 1) as f64).log2()
    }

    /// The width past which likeness means a repeat. Narrow limits don't make long motifs repeats.
    pub fn widest_motif(&self) -> usize {
        self.max_width.max(MAX_WIDTH)
    }
}

impl Options<'_> {
    pub(super) fn rules(&self, sequences: &Sequences) -> Result<Rules> {
        let alphabet = sequences.alphabet();
        let bad = |name, message: String| Err(Error::argument(name, message));
        prepare::check_labels(sequences, self.control, self.signal)?;
        if let Some(other) = self.start.map(Motif::alphabet) {
            prepare::check_alphabet("start", other, alphabet)?;
        }
        for (name, wanted) in
            [("both_strands", self.both_strands == Some(true)), ("palindromes", self.palindromes)]
        {
            if wanted && !alphabet.is_nucleotide() {
                return bad(name, format!("{alphabet} has no reverse complement"));
            }
        }
        if self.max_motifs.is_some_and(|most| most < self.min_motifs.max(1)) {
            return bad("max_motifs", format!("must be at least {}", self.min_motifs.max(1)));
        }
        MIN_MOTIFS.check(self.min_motifs)?;
        let most = WordCounts::highest_order(alphabet);
        Limit { what: "background_order", most: most.min(8) }
            .check(self.background_order.unwrap_or(0))?;

        // Words of fewer than eight bits are the background's to describe.
        let narrowest = 8usize.div_ceil(alphabet.bits_per_letter());
        let start_width = self.start.map(Motif::width);
        let least = [Some(narrowest), self.max_width, start_width].into_iter().flatten().min();
        let min_width = self.min_width.or(least).unwrap_or(narrowest);
        let max_width =
            self.max_width.unwrap_or(MAX_WIDTH.max(min_width).max(start_width.unwrap_or(0)));
        if min_width == 0 || min_width > limits::FITTED_WIDTH.check(max_width)? {
            return bad(
                "width",
                format!("there is none from {min_width} to {max_width}; the least is 1"),
            );
        }
        let strands = match self.both_strands {
            Some(true) => 2..=2,
            None if *alphabet == Alphabet::Dna => 1 + usize::from(self.palindromes)..=2,
            _ => 1..=1,
        };
        Ok(Rules {
            min_motifs: self.min_motifs,
            max_motifs: self.max_motifs,
            site_model: Some(self.site_model).filter(|model| *model != SiteModel::Auto),
            min_width,
            max_width,
            strands,
            palindromes: self.palindromes,
            has_control: self.control.is_some(),
            mask_repeats: self.mask_repeats,
            background_order: self.background_order,
            discriminative: self.discriminative,
            seed: self.seed,
        })
    }
}
