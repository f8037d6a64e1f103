//! Bindings of `parsimotif::motif`.

use numpy::{PyArray2, PyReadonlyArray2, ToPyArray};
use parsimotif::Motif;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::convert::parse;
use crate::errors::OrRaise;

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
        let probabilities = self.probabilities.as_array().to_owned();
        let mut motif =
            Motif::new(parse(&self.alphabet)?, probabilities, self.nsites).or_raise()?;
        (motif.id, motif.name) = (self.id, self.name);
        Ok(motif)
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
}

impl<'py> MotifFields<'py> {
    pub fn new(py: Python<'py>, motif: &Motif) -> Self {
        Self {
            probabilities: motif.probabilities().to_pyarray(py),
            alphabet: motif.alphabet().name().to_owned(),
            nsites: motif.nsites(),
            id: motif.id.clone(),
            name: motif.name.clone(),
        }
    }
}

#[pyfunction]
fn checked_motif<'py>(py: Python<'py>, motif: MotifArgument<'py>) -> PyResult<MotifFields<'py>> {
    Ok(MotifFields::new(py, &motif.into_motif()?))
}

#[pyfunction]
fn consensus(motif: MotifArgument<'_>) -> PyResult<String> {
    Ok(motif.into_motif()?.consensus())
}

#[pyfunction]
fn reverse_complement<'py>(
    py: Python<'py>,
    motif: MotifArgument<'py>,
) -> PyResult<MotifFields<'py>> {
    Ok(MotifFields::new(py, &motif.into_motif()?.reverse_complement().or_raise()?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(checked_motif, module)?)?;
    module.add_function(wrap_pyfunction!(consensus, module)?)?;
    module.add_function(wrap_pyfunction!(reverse_complement, module)?)
}
