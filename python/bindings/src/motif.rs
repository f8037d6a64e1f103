//! Bindings of `parsimotif::motif` and `parsimotif::io::motifs`.

use std::path::PathBuf;

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use parsimotif::Motif;
use parsimotif::io::{Source, motifs};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::convert::{optional_alphabet, parse};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::sequences::Encoded;

/// A `parsimotif.Motif`, as it comes from Python.
#[derive(FromPyObject)]
pub struct MotifArgument<'py> {
    probabilities: PyReadonlyArray2<'py, f64>,
    alphabet: PyBackedStr,
    nsites: f64,
    id: String,
    name: String,
}

impl MotifArgument<'_> {
    pub fn into_motif(self) -> PyResult<Motif> {
        let probabilities = self.probabilities.as_array();
        let mut motif =
            Motif::from_view(parse(&self.alphabet)?, probabilities, self.nsites).or_raise()?;
        (motif.id, motif.name) = (self.id, self.name);
        Ok(motif)
    }
}

/// What a `parsimotif.Motif` keeps of its file. Calculations need none of it.
#[derive(FromPyObject)]
struct Annotations<'py> {
    background: Option<PyReadonlyArray1<'py, f64>>,
    log10_evalue: Option<f64>,
    homer_threshold: Option<f64>,
}

/// A `parsimotif.Motif` with its annotations.
fn whole_motif(object: &Bound<'_, PyAny>) -> PyResult<Motif> {
    let mut motif = object.extract::<MotifArgument>()?.into_motif()?;
    let Annotations { background, log10_evalue, homer_threshold } = object.extract()?;
    (motif.log10_evalue, motif.homer_threshold) = (log10_evalue, homer_threshold);
    match background {
        Some(background) => motif.with_background(&background.as_array().to_vec()).or_raise(),
        None => Ok(motif),
    }
}

/// The keyword arguments that make a `parsimotif.Motif`.
#[derive(IntoPyObject)]
pub struct MotifFields<'py> {
    probabilities: Bound<'py, PyArray2<f64>>,
    alphabet: String,
    nsites: f64,
    id: String,
    name: String,
    background: Option<Bound<'py, PyArray1<f64>>>,
    log10_evalue: Option<f64>,
    homer_threshold: Option<f64>,
}

impl<'py> MotifFields<'py> {
    pub fn new(py: Python<'py>, motif: &Motif) -> Self {
        Self {
            probabilities: motif.probabilities().to_pyarray(py),
            alphabet: motif.alphabet().name().to_owned(),
            nsites: motif.nsites(),
            id: motif.id.clone(),
            name: motif.name.clone(),
            background: motif.background().map(|values| values.to_pyarray(py)),
            log10_evalue: motif.log10_evalue,
            homer_threshold: motif.homer_threshold,
        }
    }
}

#[pyfunction]
fn checked_motif<'py>(motif: &Bound<'py, PyAny>) -> PyResult<MotifFields<'py>> {
    Ok(MotifFields::new(motif.py(), &whole_motif(motif)?))
}

#[pyfunction]
fn consensus(motif: MotifArgument<'_>) -> PyResult<String> {
    Ok(motif.into_motif()?.consensus())
}

#[pyfunction]
fn reverse_complement<'py>(motif: &Bound<'py, PyAny>) -> PyResult<MotifFields<'py>> {
    Ok(MotifFields::new(motif.py(), &whole_motif(motif)?.reverse_complement().or_raise()?))
}

#[pyfunction]
fn motif_from_counts<'py>(
    counts: PyReadonlyArray2<'py, f64>,
    alphabet: &str,
) -> PyResult<MotifFields<'py>> {
    let motif = Motif::from_counts(parse(alphabet)?, counts.as_array()).or_raise()?;
    Ok(MotifFields::new(counts.py(), &motif))
}

#[pyfunction]
fn motif_from_sites<'py>(py: Python<'py>, sites: &Encoded) -> PyResult<MotifFields<'py>> {
    Ok(MotifFields::new(py, &py.detach(|| Motif::from_sites(&sites.0)).or_raise()?))
}

#[pyfunction]
fn motif_information(motif: MotifArgument<'_>, background: Option<Vec<f64>>) -> PyResult<Vec<f64>> {
    motif.into_motif()?.information(background.as_deref()).or_raise()
}

#[pyfunction]
fn read_motifs(py: Python<'_>, path: PathBuf, job: Job) -> PyResult<Vec<MotifFields<'_>>> {
    let motifs = job.run(py, |monitor| motifs::read_motifs(Source::open(path, monitor)?))?;
    Ok(motifs.iter().map(|motif| MotifFields::new(py, motif)).collect())
}

#[pyfunction]
fn format_motifs(
    py: Python<'_>,
    motifs: Vec<Bound<'_, PyAny>>,
    format: &str,
    alphabet: Option<&str>,
) -> PyResult<String> {
    let motifs: Vec<_> = motifs.iter().map(whole_motif).collect::<PyResult<_>>()?;
    let (format, alphabet) = (parse(format)?, optional_alphabet(alphabet)?);
    py.detach(|| motifs::format_motifs(&motifs, format, alphabet.as_ref())).or_raise()
}

/// The index, offset, strand and similarity of each match.
#[pyfunction]
fn closest_matches(
    py: Python<'_>,
    motif: MotifArgument<'_>,
    known: Vec<Bound<'_, PyAny>>,
    count: usize,
    job: Job,
) -> PyResult<Vec<(usize, isize, i8, f64)>> {
    // NumPy's borrows are cheapest when each ends before the next begins.
    let known = known.iter().map(|object| object.extract::<MotifArgument>()?.into_motif());
    let (motif, known) = (motif.into_motif()?, known.collect::<PyResult<Vec<_>>>()?);
    let matches =
        job.run(py, |monitor| parsimotif::motif::closest_matches(&motif, &known, count, monitor))?;
    Ok(matches.iter().map(|m| (m.index, m.offset, m.strand, m.similarity)).collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(closest_matches, module)?)?;
    module.add_function(wrap_pyfunction!(motif_from_counts, module)?)?;
    module.add_function(wrap_pyfunction!(motif_from_sites, module)?)?;
    module.add_function(wrap_pyfunction!(motif_information, module)?)?;
    module.add_function(wrap_pyfunction!(read_motifs, module)?)?;
    module.add_function(wrap_pyfunction!(format_motifs, module)?)?;
    module.add_function(wrap_pyfunction!(checked_motif, module)?)?;
    module.add_function(wrap_pyfunction!(consensus, module)?)?;
    module.add_function(wrap_pyfunction!(reverse_complement, module)?)
}
