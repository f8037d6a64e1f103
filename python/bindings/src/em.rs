//! Bindings of `parsimotif::em`.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use parsimotif::em::{self, Contexts, Expectation, FitOptions, Model, Occurrence, Start};
use parsimotif::em::{PositionCounts, PositionPrior, Posteriors};
use parsimotif::{Alphabet, Background, Error};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::{Dict, Object, Vector, dict, from_items, vector};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::{MotifArgument, motif_fields};
use crate::sequences::Encoded;

fn occurrence(given: Object) -> PyResult<Occurrence> {
    match given.extract::<PyReadonlyArray1<f64>>() {
        Ok(each) => Ok(Occurrence::PerSequence(each.as_array().to_vec())),
        Err(_) => given.extract().map(Occurrence::Shared),
    }
}

/// The context whose letter frequencies were given as the argument `name`.
fn context(name: &'static str, alphabet: &Alphabet, frequencies: Vec<f64>) -> PyResult<Background> {
    let renamed = |error| match error {
        Error::Argument { message, .. } => Error::Argument { name, message },
        other => other,
    };
    Background::new(alphabet, &frequencies).map_err(renamed).or_raise()
}

/// A `parsimotif.em.Model`.
fn model(given: &Object) -> PyResult<Model> {
    let motif = given.getattr("motif")?.extract::<MotifArgument>()?.into_motif()?;
    let side = |name| context(name, motif.alphabet(), vector(given, name)?);
    let contexts = match given.getattr("shared_background")?.extract()? {
        true => Contexts::Shared(side("left")?),
        false => Contexts::Separate { left: side("left")?, right: side("right")? },
    };
    let weights: Option<Vec<f64>> = given.getattr("position_weights")?.extract()?;
    let position = weights.map(PositionPrior::new).transpose().or_raise()?;
    let occurrence = occurrence(given.getattr("occurrence")?)?;
    let both_strands = given.getattr("both_strands")?.extract()?;
    Ok(Model { motif, contexts, occurrence, position, both_strands })
}

fn model_fields(py: Python<'_>, model: Model) -> PyResult<Dict<'_>> {
    let [left, right] = model.contexts.sides().map(|side| side.to_pyarray(py));
    Ok(dict! { py, model => both_strands;
        motif: motif_fields(py, &model.motif)?, left: left, right: right,
        shared_background: matches!(model.contexts, Contexts::Shared(_)),
        occurrence: match model.occurrence {
            Occurrence::PerSequence(each) => each.into_pyarray(py).into_any(),
            Occurrence::Shared(all) => all.into_bound_py_any(py)?,
        },
        position_weights: model.position.map(|prior| prior.weights().to_pyarray(py)),
    })
}

/// A `parsimotif.em.Expectation`, less its posteriors.
fn expectation(given: &Object) -> PyResult<Expectation> {
    let motif_counts: PyReadonlyArray2<f64> = given.getattr("motif_counts")?.extract()?;
    let (sites, exposure) = (vector(given, "position_sites")?, vector(given, "position_exposure")?);
    Ok(Expectation {
        log_likelihood: given.getattr("log_likelihood")?.extract()?,
        motif_counts: motif_counts.as_array().to_owned(),
        left_counts: vector(given, "left_counts")?,
        right_counts: vector(given, "right_counts")?,
        presence: vector(given, "presence")?,
        eligible: vector(given, "eligible")?,
        positions: PositionCounts { sites, exposure },
        posteriors: None,
    })
}

fn expectation_fields(py: Python<'_>, expectation: Expectation) -> PyResult<Dict<'_>> {
    Ok(dict! { py, expectation => log_likelihood;
        motif_counts: expectation.motif_counts.into_pyarray(py),
        left_counts: expectation.left_counts.into_pyarray(py),
        right_counts: expectation.right_counts.into_pyarray(py),
        presence: expectation.presence.into_pyarray(py),
        eligible: expectation.eligible.into_pyarray(py),
        position_sites: expectation.positions.sites.into_pyarray(py),
        position_exposure: expectation.positions.exposure.into_pyarray(py),
        posteriors: expectation.posteriors.map(|posteriors| posterior_fields(py, posteriors)),
    })
}

/// Values, offsets and strands.
type PosteriorFields<'py> = (Vector<'py>, Bound<'py, PyArray1<usize>>, usize);

fn posterior_fields(py: Python<'_>, posteriors: Posteriors) -> PosteriorFields<'_> {
    (posteriors.values.into_pyarray(py), posteriors.offsets.into_pyarray(py), posteriors.strands)
}

#[pyfunction]
pub fn fit_motif<'py>(
    sequences: &Encoded,
    width: usize,
    start: Option<MotifArgument<'py>>,
    given: Object<'py>,
    job: Job,
) -> PyResult<(Dict<'py>, PosteriorFields<'py>, Vector<'py>, bool)> {
    let (py, start) = (given.py(), start.map(MotifArgument::into_motif).transpose()?);
    let side = |name| {
        let frequencies: Option<Vec<f64>> = given.get_item(name)?.extract()?;
        frequencies.map(|values| context(name, sequences.0.alphabet(), values)).transpose()
    };
    let options = from_items!(given => FitOptions {
        shared_background, both_strands, pseudocounts, max_iterations, tolerance, restarts, seed,
        learn_positions;
        left: side("left")?, right: side("right")?,
        occurrence: occurrence(given.get_item("occurrence")?)?,
    });
    let start = start.map_or(Start::Width(width), Start::Motif);
    let fit = job.run(|monitor| em::fit_motif(&sequences.0, start, &options, monitor))?;
    let trace = fit.log_likelihoods.into_pyarray(py);
    Ok((model_fields(py, fit.model)?, posterior_fields(py, fit.posteriors), trace, fit.converged))
}

#[pyfunction]
pub fn check_model(given: Object) -> PyResult<()> {
    model(&given)?.check().or_raise()
}

#[pyfunction]
pub fn e_step<'a>(codes: &Encoded, given: Object, keep: bool, job: Job<'a>) -> PyResult<Dict<'a>> {
    let (py, model) = (job.py(), model(&given)?);
    expectation_fields(py, job.run(|monitor| em::e_step(&codes.0, &model, keep, monitor))?)
}

#[pyfunction]
pub fn m_step<'py>(given: Object<'py>, counts: Object, pseudocounts: f64) -> PyResult<Dict<'py>> {
    let next = em::m_step(&model(&given)?, &expectation(&counts)?, pseudocounts);
    model_fields(given.py(), next.or_raise()?)
}

#[pyfunction]
pub fn add_expectations<'py>(first: Object<'py>, later: Object) -> PyResult<Dict<'py>> {
    let mut sum = expectation(&first)?;
    sum.add(&expectation(&later)?).or_raise()?;
    expectation_fields(first.py(), sum)
}
