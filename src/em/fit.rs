//! Running EM to convergence, from a given start or from many random ones.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::Array2;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::model::{Contexts, Model, Occurrence};
use super::position::PositionPrior;
use super::step::{Posteriors, Stepper, m_step};
use crate::background::{self, Background};
use crate::checks::checked_sum;
use crate::limits::{self, Limit};
use crate::sequences::Sample;
use crate::{Error, Monitor, Motif, Result, Sequences};

const RESTARTS: Limit = Limit { what: "restarts", most: 1_000_000 };
/// Random starts are compared after this many steps, on about this many letters.
const TRIAL_STEPS: usize = 20;
const TRIAL_LETTERS: usize = 200_000;
/// A random start gives this share of each column to the letter of one window.
const WINDOW_SHARE: f64 = 0.5;
/// EM cannot slide a motif along its sites, so these moves are tried for it.
const SHIFTS: [isize; 6] = [-1, 1, -2, 2, -3, 3];

/// Where EM begins.
#[derive(Clone, Debug)]
pub enum Start {
    /// At this motif.
    Motif(Motif),
    /// At the best of many random motifs of this width.
    Width(usize),
}

/// The choices of [`fit_motif`]. The default is one strand, with separate contexts.
#[derive(Clone, Debug)]
pub struct FitOptions {
    /// The starting left context. By default it is the sequences' composition.
    pub left: Option<Background>,
    /// The starting right context, likewise.
    pub right: Option<Background>,
    /// Fit one background for both sides, starting from `left`.
    pub shared_background: bool,
    /// The starting occurrence, and whether it is shared.
    pub occurrence: Occurrence,
    /// Learn a [`PositionPrior`].
    pub learn_positions: bool,
    /// Look on the reverse complement too.
    pub both_strands: bool,
    /// Added to each distribution's counts: see [`m_step`].
    pub pseudocounts: f64,
    /// The most steps to take.
    pub max_iterations: usize,
    /// Stop when a step gains fewer nats per sequence than this. With 0, take every step.
    pub tolerance: f64,
    /// The number of random starts for [`Start::Width`].
    pub restarts: usize,
    /// Chooses the random starts.
    pub seed: u64,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            left: None,
            right: None,
            shared_background: false,
            occurrence: Occurrence::Shared(0.5),
            learn_positions: false,
            both_strands: false,
            pseudocounts: 1.0,
            max_iterations: 500,
            tolerance: 1e-6,
            restarts: 40,
            seed: 0,
        }
    }
}

/// The result of [`fit_motif`].
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The model after the last step.
    pub model: Model,
    /// The posteriors under that model.
    pub posteriors: Posteriors,
    /// In nats: at the start, then after each step.
    pub log_likelihoods: Vec<f64>,
    /// Whether the tolerance was met.
    pub converged: bool,
}

/// Fits one motif by EM. The result does not depend on the number of threads.
pub fn fit_motif(
    sequences: &Sequences,
    start: Start,
    options: &FitOptions,
    monitor: &dyn Monitor,
) -> Result<Fit> {
    checked_sum("pseudocounts", &[options.pseudocounts])?;
    checked_sum("tolerance", &[options.tolerance])?;
    let composition = composition(sequences)?;
    let motif = match &start {
        Start::Motif(motif) => motif.clone(),
        Start::Width(0) => refuse!("width", "must be at least 1"),
        &Start::Width(width) => {
            limits::FITTED_WIDTH.check(width)?;
            motif_of(sequences, width, |_, letter| composition[letter])?
        }
    };
    let mut model =
        first_model(motif, Background::new(sequences.alphabet(), &composition)?, options)?;
    model.check_for(sequences.alphabet(), sequences.len())?;
    // The packed words, and the posteriors of each strand in single and double precision.
    let letters = limits::FITTED_LETTERS.check(sequences.all_codes().len())?;
    crate::memory::ensure("the fit", letters * (8 + 12 * (1 + usize::from(options.both_strands))))?;
    let stepper = Stepper::new(sequences, &model, monitor)?;
    let fitter = Fitter { sequences, stepper, composition, options, monitor };
    if let Start::Width(_) = start {
        model.motif = fitter.best_start(&model)?;
    }
    let all = Sample::all(sequences);
    let report = |step: usize| monitor.progress("fitting", step as u64, 0);
    let run = fitter.run(&all, model, options.max_iterations, report)?;
    let posteriors = fitter.stepper.expect(&all, &run.model, true)?.posteriors;
    Ok(Fit {
        posteriors: posteriors.expect("they were asked for"),
        model: run.model,
        log_likelihoods: run.log_likelihoods,
        converged: run.converged,
    })
}

fn composition(sequences: &Sequences) -> Result<Vec<f64>> {
    let counts = &sequences.letter_counts()[..sequences.alphabet().size()];
    match counts.iter().sum::<u64>() {
        0 => Err(Error::argument("sequences", "there are no letters to fit")),
        total => Ok(counts.iter().map(|&count| count as f64 / total as f64).collect()),
    }
}

fn motif_of(
    sequences: &Sequences,
    width: usize,
    cell: impl Fn(usize, usize) -> f64,
) -> Result<Motif> {
    let alphabet = sequences.alphabet();
    let matrix =
        Array2::from_shape_fn((width, alphabet.size()), |(column, letter)| cell(column, letter));
    Motif::new(alphabet.clone(), matrix, 1.0)
}

fn first_model(motif: Motif, composition: Background, options: &FitOptions) -> Result<Model> {
    let side = |given: &Option<Background>| given.as_ref().unwrap_or(&composition).clone();
    let contexts = if !options.shared_background {
        Contexts::Separate { left: side(&options.left), right: side(&options.right) }
    } else if options.right.is_none() || options.right == options.left {
        Contexts::Shared(side(&options.left))
    } else {
        refuse!("right", "a shared background starts from `left` alone");
    };
    Ok(Model {
        motif,
        contexts,
        occurrence: options.occurrence.clone(),
        position: options.learn_positions.then(PositionPrior::flat),
        both_strands: options.both_strands,
    })
}

struct Run {
    model: Model,
    log_likelihoods: Vec<f64>,
    /// The last log-likelihood plus the log prior that the pseudocounts stand for.
    objective_nats: f64,
    converged: bool,
}

struct Fitter<'a> {
    sequences: &'a Sequences,
    stepper: Stepper<'a>,
    composition: Vec<f64>,
    options: &'a FitOptions,
    monitor: &'a dyn Monitor,
}

impl Fitter<'_> {
    fn run(
        &self,
        sample: &Sample,
        model: Model,
        steps: usize,
        report: impl Fn(usize),
    ) -> Result<Run> {
        let least_gain = self.options.tolerance * sample.iter().len() as f64;
        let mut run =
            Run { model, log_likelihoods: Vec::new(), objective_nats: f64::NAN, converged: false };
        loop {
            let expectation = self.stepper.expect(sample, &run.model, false)?;
            let objective_nats = expectation.log_likelihood + self.log_prior_nats(&run.model);
            run.converged = least_gain > 0.0 && objective_nats - run.objective_nats < least_gain;
            run.objective_nats = objective_nats;
            run.log_likelihoods.push(expectation.log_likelihood);
            if run.converged || run.log_likelihoods.len() > steps {
                return Ok(run);
            }
            run.model = m_step(&run.model, &expectation, self.options.pseudocounts)?;
            report(run.log_likelihoods.len());
        }
    }

    fn log_prior_nats(&self, model: &Model) -> f64 {
        let standard = background::standard(model.motif.alphabet());
        let sides = model.contexts.sides();
        let contexts = sides[..if self.options.shared_background { 1 } else { 2 }].iter().copied();
        let probabilities = model.motif.probabilities().into_iter().chain(contexts.flatten());
        let logs = probabilities.map(|p| p.max(f64::MIN_POSITIVE).ln());
        self.options.pseudocounts
            * logs.zip(standard.iter().cycle()).map(|(log, p)| log * p).sum::<f64>()
    }

    /// The motif that does best in short trials: from random windows, then from shifts of the best.
    fn best_start(&self, model: &Model) -> Result<Motif> {
        let (sequences, width, restarts) =
            (self.sequences, model.motif.width(), self.options.restarts);
        if RESTARTS.check(restarts)? == 0 {
            refuse!("restarts", "must be at least 1");
        }
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.options.seed);
        let mut order: Vec<u32> = (0..sequences.len() as u32).collect();
        order.retain(|&index| self.stepper.runs.of(index as usize).any(|run| run.len() >= width));
        order.shuffle(&mut rng);
        let sample = Sample::first_of(sequences, &order, TRIAL_LETTERS);
        let runs = sample.iter().flat_map(|index| self.stepper.runs.of(index));
        let runs: Vec<_> = runs.filter(|run| run.len() >= width).collect();
        if runs.is_empty() {
            refuse!("width", "no sequence has {width} unambiguous letters in a row");
        }
        let windows: Vec<usize> = (0..restarts)
            .map(|_| {
                let run = &runs[rng.random_range(0..runs.len())];
                rng.random_range(run.start..=run.end - width)
            })
            .collect();

        // A sequence's own occurrence would let every start explain it equally well.
        let occurrence = match model.occurrence {
            Occurrence::Shared(occurrence) => Occurrence::Shared(occurrence),
            Occurrence::PerSequence(_) => Occurrence::Shared(0.5),
        };
        let done = AtomicU64::new(0);
        let trial = |motif: Result<Motif>| -> Result<(Motif, Run)> {
            let start = Model { motif: motif?, occurrence: occurrence.clone(), ..model.clone() };
            let run = self.run(&sample, start.clone(), TRIAL_STEPS, drop)?;
            self.monitor.progress("trying starts", done.fetch_add(1, Ordering::Relaxed) + 1, 0);
            Ok((start.motif, run))
        };
        let better = |a: (Motif, Run), b: (Motif, Run)| {
            Ok(if b.1.objective_nats > a.1.objective_nats { b } else { a })
        };
        let from_window = |&start: &usize| {
            motif_of(sequences, width, |column, letter| {
                let is_seen = usize::from(sequences.all_codes()[start + column]) == letter;
                (1.0 - WINDOW_SHARE) * self.composition[letter]
                    + if is_seen { WINDOW_SHARE } else { 0.0 }
            })
        };
        let best = windows.par_iter().map(from_window).map(trial).try_reduce_with(better);
        let (mut start, mut best) = best.expect("there is at least one restart")?;
        for _ in 0..width {
            let fitted = best.model.motif.probabilities();
            let shifted = |&shift: &isize| {
                motif_of(sequences, width, |column, letter| {
                    let cell =
                        column.checked_add_signed(shift).and_then(|c| fitted.get([c, letter]));
                    // Blurred, so that a zero is not for ever.
                    0.9 * cell.unwrap_or(&self.composition[letter]) + 0.1 * self.composition[letter]
                })
            };
            let moved = SHIFTS.par_iter().map(shifted).map(trial).try_reduce_with(better);
            match moved.transpose()? {
                Some(moved) if moved.1.objective_nats > best.objective_nats + 0.1 => {
                    (start, best) = moved
                }
                _ => break,
            }
        }
        Ok(start)
    }
}
