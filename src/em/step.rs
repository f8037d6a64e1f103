//! The E and M steps of a [`Model`].

use std::f64::consts::LN_2;

use ndarray::{Array2, ArrayView2};

use super::context::Context;
use super::engine::{Engine, Keep, Placement, Query};
use super::model::{Contexts, Model, Occurrence};
use super::position::PositionCounts;
use crate::background::{self, Background};
use crate::checks::checked_sum;
use crate::limits::Limit;
use crate::sequences::{Runs, Sample};
use crate::simd::em::count_letters;
use crate::sums::add_to;
use crate::{Monitor, Motif, Result, Sequences, limits, simd};

/// A position prior takes tables as long as the longest sequence.
const POSITIONED_LENGTH: Limit =
    Limit { what: "the length of a sequence with a position prior", most: 2_000_000 };

/// Expected counts. Those of several shards of sequences [`add`](Self::add) up.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// The log-likelihood of the sequences, in nats.
    pub log_likelihood: f64,
    /// The letters in sites, of shape (width, letters).
    pub motif_counts: Array2<f64>,
    /// The letters upstream of sites. With a shared context, half of those outside sites.
    pub left_counts: Vec<f64>,
    /// The letters downstream of sites. With a shared context, the other half.
    pub right_counts: Vec<f64>,
    /// For each sequence, the posterior that it holds a site.
    pub presence: Vec<f64>,
    /// For each sequence, whether it has a valid start.
    pub eligible: Vec<bool>,
    /// Where the sites lie. Empty unless the model has a position prior.
    pub positions: PositionCounts,
    /// The posterior of every start, if it was asked for.
    pub posteriors: Option<Posteriors>,
}

/// The posterior of a site at each start of each sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Posteriors {
    /// The sequences' matrices of shape (strands, starts), end to end.
    pub values: Vec<f64>,
    /// Sequence `i` has `values[offsets[i]..offsets[i + 1]]`.
    pub offsets: Vec<usize>,
    /// 1 or 2.
    pub strands: usize,
}

impl Posteriors {
    /// One sequence's matrix of shape (strands, starts), by start on the forward strand. What it
    /// lacks of 1 is the posterior of having no site.
    pub fn of(&self, sequence: usize) -> Option<ArrayView2<'_, f64>> {
        let &[start, end, ..] = self.offsets.get(sequence..)? else { return None };
        let values = self.values.get(start..end)?;
        ArrayView2::from_shape((self.strands, values.len().checked_div(self.strands)?), values).ok()
    }
}

impl Expectation {
    /// Adds the counts of later sequences under the same model. Posteriors are dropped.
    pub fn add(&mut self, later: &Self) -> Result<()> {
        let shapes = [self, later].map(|shard| shard.motif_counts.dim());
        if shapes[0] != shapes[1] {
            refuse!(
                "expectation",
                "the motifs have the shapes {:?} and {:?}",
                shapes[0],
                shapes[1]
            );
        }
        self.log_likelihood += later.log_likelihood;
        self.motif_counts += &later.motif_counts;
        add_to(&mut self.left_counts, &later.left_counts);
        add_to(&mut self.right_counts, &later.right_counts);
        self.presence.extend(&later.presence);
        self.eligible.extend(&later.eligible);
        self.positions += &later.positions;
        self.posteriors = None;
        Ok(())
    }
}

/// The expected counts under `model`, and with `posteriors` the posterior of every start.
///
/// A window with an ambiguous letter is no start, and in a context such a letter counts for
/// nothing. A sequence with no valid start has only the two motif-free states.
pub fn e_step(
    sequences: &Sequences,
    model: &Model,
    posteriors: bool,
    monitor: &dyn Monitor,
) -> Result<Expectation> {
    model.check_for(sequences.alphabet(), sequences.len())?;
    Stepper::new(sequences, model, monitor)?.expect(&Sample::all(sequences), model, posteriors)
}

/// The model that follows `model`, given its expected counts.
///
/// Each distribution gets `pseudocounts` in all, shared out as [`background::standard`]. One with
/// no counts at all stays as it was.
pub fn m_step(model: &Model, expectation: &Expectation, pseudocounts: f64) -> Result<Model> {
    let Expectation { motif_counts, left_counts, right_counts, presence, eligible, .. } =
        expectation;
    let (alphabet, old_motif) = (model.motif.alphabet(), model.motif.probabilities());
    model.check_for(alphabet, presence.len())?;
    let sizes = [left_counts.len(), right_counts.len(), alphabet.size()];
    if motif_counts.dim() != old_motif.dim()
        || sizes != [sizes[2]; 3]
        || eligible.len() != presence.len()
    {
        refuse!("expectation", "its shapes are not the model's");
    }
    checked_sum("pseudocounts", &[pseudocounts])?;
    let standard = background::standard(alphabet);
    let estimate = |counts: &[f64], old: &[f64]| -> Result<Vec<f64>> {
        let total = checked_sum("expectation", counts)? + pseudocounts;
        let smoothed = counts.iter().zip(&standard).map(|(n, p)| (n + pseudocounts * p) / total);
        Ok(if total.is_normal() { smoothed.collect() } else { old.to_vec() })
    };

    let mut probabilities = old_motif.to_owned();
    for (mut row, counts) in probabilities.rows_mut().into_iter().zip(motif_counts.rows()) {
        let column = estimate(&counts.to_vec(), &row.to_vec())?;
        row.assign(&ndarray::aview1(&column));
    }
    let context = |counts: &[f64], old: &Background| {
        Background::new(alphabet, &estimate(counts, old.frequencies())?)
    };
    let contexts = match &model.contexts {
        Contexts::Shared(both) => {
            let pooled: Vec<_> = left_counts.iter().zip(right_counts).map(|(a, b)| a + b).collect();
            Contexts::Shared(context(&pooled, both)?)
        }
        Contexts::Separate { left, right } => Contexts::Separate {
            left: context(left_counts, left)?,
            right: context(right_counts, right)?,
        },
    };
    let sites = checked_sum("expectation", presence)?;
    let occurrence = match (&model.occurrence, eligible.iter().filter(|&&is| is).count()) {
        // Certainty is a fixed point, which rounding must not leave.
        (&Occurrence::Shared(old), trials) if trials == 0 || old == 1.0 => Occurrence::Shared(old),
        (Occurrence::Shared(_), trials) => Occurrence::Shared((sites / trials as f64).min(1.0)),
        (Occurrence::PerSequence(old), _) => {
            let updated = |i: usize| if eligible[i] { presence[i].min(1.0) } else { old[i] };
            Occurrence::PerSequence((0..old.len()).map(updated).collect())
        }
    };
    checked_sum("expectation", &expectation.positions.sites)?;
    checked_sum("expectation", &expectation.positions.exposure)?;
    Ok(Model {
        motif: Motif::new(alphabet.clone(), probabilities, sites.max(f64::MIN_POSITIVE))?,
        contexts,
        occurrence,
        position: model.position.as_ref().map(|prior| prior.refit(&expectation.positions)),
        both_strands: model.both_strands,
    })
}

/// What repeated E steps on the same sequences, with the same kind of model, can share.
pub(super) struct Stepper<'a> {
    engine: Engine<'a>,
    pub runs: Runs,
    /// One row for each sequence, if the context is shared.
    letter_counts: Vec<u32>,
}

impl<'a> Stepper<'a> {
    pub fn new(sequences: &'a Sequences, model: &Model, monitor: &'a dyn Monitor) -> Result<Self> {
        limits::FITTED_LETTERS.check(sequences.all_codes().len())?;
        if model.position.is_some() {
            POSITIONED_LENGTH.check(sequences.iter().map(<[u8]>::len).max().unwrap_or(0))?;
        }
        let (size, level) = (sequences.alphabet().size(), simd::level());
        let mut letter_counts = Vec::new();
        if let Contexts::Shared(_) = model.contexts {
            letter_counts.resize(sequences.len() * size, 0);
            for (codes, counts) in sequences.iter().zip(letter_counts.chunks_mut(size)) {
                monitor.check()?;
                count_letters(level, codes, counts);
            }
        }
        let engine = Engine::new(sequences, model.strands(), monitor);
        Ok(Self { engine, runs: Runs::unambiguous(sequences), letter_counts })
    }

    /// The E step of a checked model.
    pub fn expect(&self, sample: &Sample, model: &Model, posteriors: bool) -> Result<Expectation> {
        let [left, right] = model.contexts.sides();
        let position = (model.position.as_ref())
            .map(|prior| |offset: isize| prior.weight(offset.unsigned_abs()));
        let query = Query {
            motif: &model.motif.probabilities().to_owned(),
            context: match &model.contexts {
                Contexts::Shared(_) => Context::shared(left, &self.letter_counts),
                Contexts::Separate { .. } => Context::sided(left, right),
            },
            placement: Placement::AtMostOne(&model.occurrence),
            position: position.as_ref().map(|weight| weight as _),
            keep: if posteriors { Keep::All } else { Keep::None },
            counts_letters: true,
        };
        let tally = self.engine.expect(&self.runs, sample, &query)?;
        let [left_counts, right_counts] = tally.contexts;
        Ok(Expectation {
            log_likelihood: tally.bits * LN_2,
            motif_counts: tally.motif,
            left_counts,
            right_counts,
            presence: tally.presence,
            eligible: tally.starts.iter().map(|&starts| starts > 0).collect(),
            positions: tally.positions.by_distance(),
            posteriors: posteriors.then(|| {
                let (strands, mut offsets) = (model.strands(), vec![0]);
                for (index, codes) in self.engine.sequences.iter().enumerate() {
                    let starts = (codes.len() + 1).saturating_sub(model.motif.width());
                    offsets.push(offsets[index] + strands * starts);
                }
                Posteriors { values: tally.posteriors, offsets, strands }
            }),
        })
    }
}
