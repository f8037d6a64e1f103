//! The code for labels: which sequences are the user's and which are the negatives, given them all.
//!
//! If both sets are one background with a site in some of their sequences, Bayes' rule gives
//!
//! ```text
//! odds(positive) = exp(a + κ·c) · (1 + X) / (1 + ρX),    X = mean over windows of exp(b + score)
//! ```
//!
//! Here c is what composition says, and ρ is below 1 by as much as the negatives have fewer sites.
//! A signal's ranks are coded with the same odds, which then multiply those of lying above any rank.
//! Few windows add anything to X, so those are listed once, and a fit takes its steps on the list.

mod evidence;
mod fit;

use std::f64::consts::LOG2_E;

use ndarray::Array2;
use rayon::prelude::*;

pub(in crate::discover) use evidence::{DEVIATIONS, Derivatives};
pub(in crate::discover) use fit::WeightPrior;

use crate::discover::corpus::Corpus;
use crate::em::Occurrence;
use crate::em::context::Context;
use crate::em::engine::{Keep, Placement, Query, Window};
use crate::mdl::labels::Band;
use crate::sequences::{Runs, Sample};
use crate::{Result, Strand, complement};

/// Composition's log odds are rounded to these parts of a nat, so that sequences can be pooled.
const LEVELS_PER_NAT: f64 = 8.0;
/// A sequence whose best window adds less than this to X is taken to have none.
const LEAST_ODDS: f64 = 0.01;
/// The means and deviations of the priors on b, a, κ and the logit of ρ.
const LINK_PRIOR: [[f64; 4]; 2] = [[0.0, 0.0, 1.0, -5.0], [5.0, 5.0, 1.0, 3.0]];

/// A matrix of weights, and the link from its scores to the odds of a label.
#[derive(Clone)]
pub(in crate::discover) struct Classifier {
    /// In nats, of shape (width, letters).
    pub weights: Array2<f64>,
    /// b, a, κ and the logit of ρ.
    link: [f64; 4],
    pub strands: usize,
}

impl Classifier {
    /// `weights` are log odds, and `share` of the positives are thought to have a site.
    pub fn new(weights: Array2<f64>, share: f64, strands: usize) -> Self {
        let share = share.clamp(1e-6, 0.9);
        Self {
            weights,
            link: [(share / (1.0 - share)).ln(), (1.0 - share).ln(), 1.0, -5.0],
            strands,
        }
    }
}

/// A set of sequences.
pub(in crate::discover) struct Side<'a> {
    pub corpus: &'a Corpus<'a>,
    pub open: &'a Runs,
    pub sample: Sample,
    /// Composition's log odds for each sequence, or nothing.
    pub composition: &'a [f32],
}

impl<'a> Side<'a> {
    /// All the open letters of a set.
    pub fn all_of(corpus: &'a Corpus, composition: &'a [f32]) -> Self {
        Self { corpus, open: &corpus.open, sample: corpus.all.clone(), composition }
    }
}

pub(in crate::discover) struct LabelCode<'a> {
    /// The user's sequences, then any negatives.
    sides: Vec<Side<'a>>,
    /// The ranks of each label.
    bands: Vec<Band>,
    /// The label of each sequence. If it is empty, each side has a label of its own.
    labels: &'a [u8],
}

/// A sequence with listed windows.
struct Example {
    label: u8,
    level: u8,
    /// One over the number of its windows.
    per_window: f64,
    sequence: u32,
}

/// The windows that matter to one classifier, and to any near it.
pub(in crate::discover) struct Examples<'a> {
    code: &'a LabelCode<'a>,
    examples: Vec<Example>,
    /// For each label and level, the number of sequences that have no listed window.
    others: Vec<(u8, u8, f64)>,
    /// The positives' windows come first.
    windows: Vec<Window>,
    positive_windows: usize,
    /// The example of each window.
    owners: Vec<u32>,
    /// Each window's letters on the motif's strand, as one byte for each `per_word` columns.
    words: Vec<u8>,
    per_word: usize,
    /// Nats of the labels with no motif.
    plain_nats: f64,
}

impl<'a> LabelCode<'a> {
    /// For positives and negatives.
    pub fn of_sets(sides: [Side<'a>; 2]) -> Self {
        let bands = Band::of_sets(sides.each_ref().map(|side| side.sample.iter().len()));
        Self { sides: sides.into(), bands: bands.into(), labels: &[] }
    }

    /// For one set, each of whose sequences lies in the band that its label says.
    pub fn of_ranks(side: Side<'a>, bands: Vec<Band>, labels: &'a [u8]) -> Self {
        Self { sides: vec![side], bands, labels }
    }

    pub fn examples(&'a self, classifier: &Classifier) -> Result<Examples<'a>> {
        let (width, size) = classifier.weights.dim();
        let per_word = (256f64.ln() / (size as f64).ln() + 1e-9) as usize;
        let odds = classifier.weights.mapv(|weight| weight.exp() / size as f64);
        let occurrence =
            Occurrence::Shared(1.0 / (1.0 + (-classifier.link[0].clamp(-30.0, 30.0)).exp()));
        // A threshold on the posterior alone would list more windows where fewer are open.
        let keep = Keep::NearBest { share: 0.3, least: LEAST_ODDS as f32 / 3.0 };
        let list = |side: &Side| {
            let query =
                Query::listing(&odds, Context::Uniform, Placement::AtMostOne(&occurrence), keep);
            side.corpus.engine(classifier.strands).expect(side.open, &side.sample, &query)
        };
        let tallies: Vec<_> = self.sides.par_iter().map(list).collect::<Result<_>>()?;
        let (mut examples, mut windows, mut words) = (Vec::new(), Vec::new(), Vec::new());
        let mut owners = Vec::new();
        let mut others = vec![[0.0; 256]; self.bands.len()];
        let (mut everyone, mut positive_windows) = (others.clone(), 0);
        for ((side, tally), side_label) in self.sides.iter().zip(&tallies).zip(0..) {
            let mut listed = &tally.sites[..];
            for ((sequence, &presence), &starts) in
                side.sample.iter().zip(&tally.presence).zip(&tally.starts)
            {
                let log_odds = side.composition.get(sequence).map_or(0.0, |&nats| f64::from(nats));
                let level = (log_odds * LEVELS_PER_NAT + 128.5) as u8;
                let count =
                    listed.iter().take_while(|window| window.sequence as usize == sequence).count();
                let own = listed.split_off(..count).unwrap_or_default();
                if starts == 0 {
                    continue;
                }
                // Closed windows count as poor ones, or having few open ones would betray a label.
                let all_starts = side.corpus.sequences.span(sequence).len() + 1 - width;
                let best =
                    own.iter().fold(0.0, |best, window| f64::from(window.posterior).max(best));
                let odds =
                    best / (1.0 - presence).max(1e-9) * f64::from(starts) / all_starts as f64;
                let before = windows.len();
                for window in own.iter().take_while(|_| odds > LEAST_ODDS) {
                    let codes = &side.corpus.codes()[window.start as usize..][..width];
                    let append = |word: u8, code: u8| word * size as u8 + code;
                    if window.strand == Strand::Reverse {
                        words.extend(codes.rchunks(per_word).map(|codes| {
                            codes.iter().rev().map(|&code| complement::base(code)).fold(0, append)
                        }));
                    } else {
                        words.extend(
                            codes
                                .chunks(per_word)
                                .map(|codes| codes.iter().copied().fold(0, append)),
                        );
                    }
                    windows.push(*window);
                    owners.push(examples.len() as u32);
                }
                let label = self.labels.get(sequence).copied().unwrap_or(side_label);
                everyone[usize::from(label)][usize::from(level)] += 1.0;
                if windows.len() > before {
                    let per_window = ((classifier.strands * all_starts) as f64).recip();
                    examples.push(Example { label, level, per_window, sequence: sequence as u32 });
                } else {
                    others[usize::from(label)][usize::from(level)] += 1.0;
                }
            }
            if side_label == 0 {
                positive_windows = windows.len();
            }
        }
        let in_use = |counts: Vec<[f64; 256]>| {
            let cells = (0..=255).zip(counts).flat_map(|(label, counts)| {
                (0..=255).zip(counts).map(move |(level, count)| (label, level, count))
            });
            cells.filter(|(_, _, count)| *count > 0.0).collect()
        };
        let mut listed = Examples {
            code: self,
            examples: Vec::new(),
            others: in_use(everyone),
            windows: Vec::new(),
            positive_windows: 0,
            owners: Vec::new(),
            words: Vec::new(),
            per_word,
            plain_nats: 0.0,
        };
        let mut plain = Classifier { link: LINK_PRIOR[0], ..classifier.clone() };
        listed.plain_nats = -listed.fit(&mut plain, None) / LOG2_E;
        Ok(Examples {
            examples,
            others: in_use(others),
            windows,
            positive_windows,
            owners,
            words,
            ..listed
        })
    }

    /// The bits that state b and ρ.
    pub fn link_bits(&self) -> f64 {
        (self.sides.iter().map(|side| side.sample.iter().len()).sum::<usize>() as f64 + 1.0).log2()
    }
}
