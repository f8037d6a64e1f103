//! What discovery returns.

use super::options::SiteModel;
use crate::{Motif, Strand};

/// A place where a motif occurs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// The index of the sequence.
    pub sequence: usize,
    /// The first letter, counted from 0 on the forward strand.
    pub start: usize,
    /// The strand that the motif reads along.
    pub strand: Strand,
    /// The probability of a site at this start, on either strand, if every start is as likely.
    pub posterior: f64,
}

/// What a motif is part of, if it is not a short pattern of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// Its sites go on agreeing beyond the widest motif, as those of Alu or a protein domain do.
    Wide,
    /// It is one short unit three or more times over: a microsatellite, or a run of one letter.
    Tandem,
}

impl Repeat {
    /// `wide` or `tandem`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wide => "wide",
            Self::Tandem => "tandem",
        }
    }
}

/// What a motif does to a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Sequences with a site tend to have higher values.
    Raises,
    /// They tend to have lower ones.
    Lowers,
}

impl Effect {
    /// `raises` or `lowers`.
    pub fn name(self) -> &'static str {
        ["raises", "lowers"][self as usize]
    }
}

/// A motif that was found, with its evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct DiscoveredMotif {
    /// Its id is `motif` and its rank from 1, its name its consensus, and its E-value
    /// 2^-`bits_saved`.
    pub motif: Motif,
    /// How much shorter it makes the description, its own cost included. It is above 0 unless
    /// `min_motifs` or `start` asked for a motif that is not there.
    pub bits_saved: f64,
    /// The share of the sequences that have one of its `sites`.
    pub share: f64,
    /// With a control: the share of its sequences with a site, once they are cut to the same lengths.
    pub control_share: Option<f64>,
    /// With a control: `share` over `control_share`. A control with no site counts as having one.
    pub fold: Option<f64>,
    /// With a signal: what the motif does to it.
    pub effect: Option<Effect>,
    /// Whether it is a class of aligned peptides. Its `sites` are then its members.
    pub is_class: bool,
    /// How many sites a sequence may have: never [`Auto`](SiteModel::Auto).
    pub site_model: SiteModel,
    /// Whether it lies on both strands.
    pub both_strands: bool,
    /// `None` for an ordinary motif.
    pub repeat: Option<Repeat>,
    /// In the order of sequence and start.
    pub sites: Vec<Site>,
}

impl DiscoveredMotif {
    /// A motif with its sites, and as yet no evidence.
    pub fn new(motif: Motif, sites: Vec<Site>) -> Self {
        let (bits_saved, share, control_share, fold, both_strands, repeat) = Default::default();
        let site_model = SiteModel::ZeroOrOne;
        Self {
            motif,
            bits_saved,
            share,
            control_share,
            fold,
            effect: None,
            is_class: false,
            site_model,
            both_strands,
            repeat,
            sites,
        }
    }
}

/// Two motifs that lie at a preferred distance from each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// The motif that comes first, on the strand that both are written for.
    pub first: Motif,
    /// The one that follows it.
    pub second: Motif,
    /// The numbers of letters between them that occur, in rising order.
    pub gaps: Vec<usize>,
    /// The probability of each gap.
    pub probabilities: Vec<f64>,
    /// How much shorter the sequences are than if the two lay independently.
    pub bits_saved: f64,
}

/// The result of [`discover`](super::discover).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Discovery {
    /// In the order of their `bits_saved`, but that a motif from `start` comes first.
    pub motifs: Vec<DiscoveredMotif>,
    /// In the order of their `bits_saved`. Only nucleotides have any.
    pub pairs: Vec<Pair>,
    /// The composition of the sequences.
    pub background: Vec<f64>,
    /// The order of the background's Markov chain.
    pub background_order: usize,
    /// The letters that all the sequences begin with, and end with. They are not searched.
    pub constant_ends: [String; 2],
    /// Letters left out as ambiguous, or as lower case on request.
    pub skipped_letters: usize,
    /// Letters left out of the search as copies of others, constant ends included.
    pub repeated_letters: usize,
    /// Sequences with no room for a motif of the least width.
    pub skipped_sequences: usize,
    /// Sequences left out because their signal is NaN.
    pub missing_signals: usize,
    /// Motifs that were found and are not reported: variants of one that is, and those that the
    /// control has as often.
    pub set_aside: usize,
}
