//! Bindings of `parsimotif::em`.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use parsimotif::em::{
    self, Contexts, Expectation, FitOptions, Model, Occurrence, PositionCounts, PositionPrior,
    Posteriors, Start,
};
use pyo3::prelude::*;

use crate::convert::background;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::{MotifArgument, MotifFields};
use crate::sequences::Encoded;

type Vector<'py> = Bound<'py, PyArray1<f64>>;
type VectorArgument<'py> = PyReadonlyArray1<'py, f64>;

fn values(array: &VectorArgument) -> Vec<f64> {
    array.as_array().to_vec()
}

#[derive(FromPyObject)]
enum OccurrenceArgument<'py> {
    PerSequence(VectorArgument<'py>),
    Shared(f64),
}

impl From<OccurrenceArgument<'_>> for Occurrence {
    fn from(argument: OccurrenceArgument) -> Self {
        match argument {
            OccurrenceArgument::PerSequence(each) => Self::PerSequence(values(&each)),
            OccurrenceArgument::Shared(all) => Self::Shared(all),
        }
    }
}

#[derive(IntoPyObject)]
enum OccurrenceField<'py> {
    PerSequence(Vector<'py>),
    Shared(f64),
}

/// A `parsimotif.em.Model`.
#[derive(FromPyObject)]
struct ModelArgument<'py> {
    motif: MotifArgument<'py>,
    left: VectorArgument<'py>,
    right: VectorArgument<'py>,
    shared_background: bool,
    occurrence: OccurrenceArgument<'py>,
    position_weights: Option<VectorArgument<'py>>,
    both_strands: bool,
}

impl ModelArgument<'_> {
    fn into_model(self) -> PyResult<Model> {
        let motif = self.motif.into_motif()?;
        let left = background("left", motif.alphabet(), &values(&self.left))?;
        let right = background("right", motif.alphabet(), &values(&self.right))?;
        let position = self.position_weights.map(|weights| PositionPrior::new(values(&weights)));
        Ok(Model {
            motif,
            contexts: if self.shared_background {
                Contexts::Shared(left)
            } else {
                Contexts::Separate { left, right }
            },
            occurrence: self.occurrence.into(),
            position: position.transpose().or_raise()?,
            both_strands: self.both_strands,
        })
    }
}

#[derive(IntoPyObject)]
struct ModelFields<'py> {
    motif: MotifFields<'py>,
    left: Vector<'py>,
    right: Vector<'py>,
    shared_background: bool,
    occurrence: OccurrenceField<'py>,
    position_weights: Option<Vector<'py>>,
    both_strands: bool,
}

impl<'py> ModelFields<'py> {
    fn new(py: Python<'py>, model: Model) -> Self {
        let [left, right] = model.contexts.sides().map(|side| side.to_pyarray(py));
        Self {
            motif: MotifFields::new(py, &model.motif),
            left,
            right,
            shared_background: matches!(model.contexts, Contexts::Shared(_)),
            occurrence: match model.occurrence {
                Occurrence::PerSequence(each) => {
                    OccurrenceField::PerSequence(each.into_pyarray(py))
                }
                Occurrence::Shared(all) => OccurrenceField::Shared(all),
            },
            position_weights: model.position.map(|prior| prior.weights().to_pyarray(py)),
            both_strands: model.both_strands,
        }
    }
}

/// A `parsimotif.em.Expectation`.
#[derive(FromPyObject)]
struct ExpectationArgument<'py> {
    log_likelihood: f64,
    motif_counts: PyReadonlyArray2<'py, f64>,
    left_counts: VectorArgument<'py>,
    right_counts: VectorArgument<'py>,
    presence: VectorArgument<'py>,
    eligible: PyReadonlyArray1<'py, bool>,
    position_sites: VectorArgument<'py>,
    position_exposure: VectorArgument<'py>,
}

impl From<ExpectationArgument<'_>> for Expectation {
    fn from(argument: ExpectationArgument) -> Self {
        Self {
            log_likelihood: argument.log_likelihood,
            motif_counts: argument.motif_counts.as_array().to_owned(),
            left_counts: values(&argument.left_counts),
            right_counts: values(&argument.right_counts),
            presence: values(&argument.presence),
            eligible: argument.eligible.as_array().to_vec(),
            positions: PositionCounts {
                sites: values(&argument.position_sites),
                exposure: values(&argument.position_exposure),
            },
            posteriors: None,
        }
    }
}

#[derive(IntoPyObject)]
struct ExpectationFields<'py> {
    log_likelihood: f64,
    motif_counts: Bound<'py, PyArray2<f64>>,
    left_counts: Vector<'py>,
    right_counts: Vector<'py>,
    presence: Vector<'py>,
    eligible: Bound<'py, PyArray1<bool>>,
    position_sites: Vector<'py>,
    position_exposure: Vector<'py>,
    posteriors: Option<PosteriorFields<'py>>,
}

impl<'py> ExpectationFields<'py> {
    fn new(py: Python<'py>, expectation: Expectation) -> Self {
        Self {
            log_likelihood: expectation.log_likelihood,
            motif_counts: expectation.motif_counts.into_pyarray(py),
            left_counts: expectation.left_counts.into_pyarray(py),
            right_counts: expectation.right_counts.into_pyarray(py),
            presence: expectation.presence.into_pyarray(py),
            eligible: expectation.eligible.into_pyarray(py),
            position_sites: expectation.positions.sites.into_pyarray(py),
            position_exposure: expectation.positions.exposure.into_pyarray(py),
            posteriors: expectation.posteriors.map(|posteriors| posterior_fields(py, posteriors)),
        }
    }
}

/// Values, offsets and strands.
type PosteriorFields<'py> = (Vector<'py>, Bound<'py, PyArray1<usize>>, usize);

fn posterior_fields(py: Python<'_>, posteriors: Posteriors) -> PosteriorFields<'_> {
    (posteriors.values.into_pyarray(py), posteriors.offsets.into_pyarray(py), posteriors.strands)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct OptionsArgument<'py> {
    left: Option<VectorArgument<'py>>,
    right: Option<VectorArgument<'py>>,
    shared_background: bool,
    occurrence: OccurrenceArgument<'py>,
    learn_positions: bool,
    both_strands: bool,
    pseudocounts: f64,
    max_iterations: usize,
    tolerance: f64,
    restarts: usize,
    seed: u64,
}

#[pyfunction]
fn fit_motif<'py>(
    py: Python<'py>,
    sequences: &Encoded,
    width: usize,
    start: Option<MotifArgument<'py>>,
    options: OptionsArgument<'py>,
    job: Job,
) -> PyResult<(ModelFields<'py>, PosteriorFields<'py>, Vector<'py>, bool)> {
    let start = match start {
        None => Start::Width(width),
        Some(motif) => Start::Motif(motif.into_motif()?),
    };
    let side = |name, given: Option<VectorArgument>| {
        given.map(|given| background(name, sequences.0.alphabet(), &values(&given))).transpose()
    };
    let options = FitOptions {
        left: side("left", options.left)?,
        right: side("right", options.right)?,
        shared_background: options.shared_background,
        occurrence: options.occurrence.into(),
        learn_positions: options.learn_positions,
        both_strands: options.both_strands,
        pseudocounts: options.pseudocounts,
        max_iterations: options.max_iterations,
        tolerance: options.tolerance,
        restarts: options.restarts,
        seed: options.seed,
    };
    let fit = job.run(py, |monitor| em::fit_motif(&sequences.0, start, &options, monitor))?;
    let trace = fit.log_likelihoods.into_pyarray(py);
    Ok((
        ModelFields::new(py, fit.model),
        posterior_fields(py, fit.posteriors),
        trace,
        fit.converged,
    ))
}

#[pyfunction]
fn check_model(model: ModelArgument<'_>) -> PyResult<()> {
    model.into_model()?.check().or_raise()
}

#[pyfunction]
fn e_step<'py>(
    py: Python<'py>,
    sequences: &Encoded,
    model: ModelArgument<'py>,
    posteriors: bool,
    job: Job,
) -> PyResult<ExpectationFields<'py>> {
    let model = model.into_model()?;
    let expectation =
        job.run(py, |monitor| em::e_step(&sequences.0, &model, posteriors, monitor))?;
    Ok(ExpectationFields::new(py, expectation))
}

#[pyfunction]
fn m_step<'py>(
    py: Python<'py>,
    model: ModelArgument<'py>,
    expectation: ExpectationArgument<'py>,
    pseudocounts: f64,
) -> PyResult<ModelFields<'py>> {
    let next = em::m_step(&model.into_model()?, &expectation.into(), pseudocounts).or_raise()?;
    Ok(ModelFields::new(py, next))
}

#[pyfunction]
fn add_expectations<'py>(
    py: Python<'py>,
    first: ExpectationArgument<'py>,
    later: ExpectationArgument<'py>,
) -> PyResult<ExpectationFields<'py>> {
    let mut sum = Expectation::from(first);
    sum.add(&later.into()).or_raise()?;
    Ok(ExpectationFields::new(py, sum))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fit_motif, module)?)?;
    module.add_function(wrap_pyfunction!(check_model, module)?)?;
    module.add_function(wrap_pyfunction!(e_step, module)?)?;
    module.add_function(wrap_pyfunction!(m_step, module)?)?;
    module.add_function(wrap_pyfunction!(add_expectations, module)?)
}
