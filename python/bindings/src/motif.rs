//! Bindings of `parsimotif::motif` and `parsimotif::io::motifs`.

use std::path::PathBuf;

use numpy::{PyReadonlyArray1, ToPyArray};
use parsimotif::Motif;
use parsimotif::io::{Source, motifs};
use parsimotif::motif::DEFAULT_NSITES;
use parsimotif::motif::{Family, Match};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyTuple;

use crate::convert::{Dict, Object, Rows, dict, parse, parse_optional};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::sequences::Encoded;

/// A `parsimotif.Motif`, as it comes from Python.
#[derive(FromPyObject)]
pub struct MotifArgument<'py> {
    probabilities: Rows<'py>,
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
fn whole_motif(object: &Object<'_>) -> PyResult<Motif> {
    let mut motif = object.extract::<MotifArgument>()?.into_motif()?;
    let Annotations { background, log10_evalue, homer_threshold } = object.extract()?;
    (motif.log10_evalue, motif.homer_threshold) = (log10_evalue, homer_threshold);
    match background {
        Some(background) => motif.with_background(&background.as_array().to_vec()).or_raise(),
        None => Ok(motif),
    }
}

/// The keyword arguments that make a `parsimotif.Motif`.
pub fn motif_fields<'py>(py: Python<'py>, motif: &Motif) -> PyResult<Dict<'py>> {
    Ok(dict! { py, motif => id, name, log10_evalue, homer_threshold;
        probabilities: motif.probabilities().to_pyarray(py),
        alphabet: motif.alphabet().name(),
        nsites: motif.nsites(),
        background: motif.background().map(|values| values.to_pyarray(py)),
    })
}

#[pyfunction]
pub fn checked_motif<'py>(motif: &Object<'py>) -> PyResult<Dict<'py>> {
    motif_fields(motif.py(), &whole_motif(motif)?)
}

#[pyfunction]
pub fn motif_from_probabilities<'py>(rows: Rows<'py>, alphabet: &str) -> PyResult<Dict<'py>> {
    let motif = Motif::from_view(parse(alphabet)?, rows.as_array(), DEFAULT_NSITES);
    motif_fields(rows.py(), &motif.or_raise()?)
}

#[pyfunction]
pub fn consensus(motif: Object<'_>) -> PyResult<String> {
    Ok(whole_motif(&motif)?.consensus())
}

#[pyfunction]
pub fn reverse_complement<'py>(motif: &Object<'py>) -> PyResult<Dict<'py>> {
    motif_fields(motif.py(), &whole_motif(motif)?.reverse_complement().or_raise()?)
}

#[pyfunction]
pub fn motif_from_counts<'py>(counts: Rows<'py>, alphabet: &str) -> PyResult<Dict<'py>> {
    let motif = Motif::from_counts(parse(alphabet)?, counts.as_array()).or_raise()?;
    motif_fields(counts.py(), &motif)
}

#[pyfunction]
pub fn motif_from_sites<'py>(py: Python<'py>, sites: &Encoded) -> PyResult<Dict<'py>> {
    motif_fields(py, &py.detach(|| Motif::from_sites(&sites.0)).or_raise()?)
}

#[pyfunction]
pub fn motif_information(motif: MotifArgument, background: Option<Vec<f64>>) -> PyResult<Vec<f64>> {
    motif.into_motif()?.information(background.as_deref()).or_raise()
}

#[pyfunction]
pub fn read_motifs(path: PathBuf, job: Job<'_>) -> PyResult<Vec<Dict<'_>>> {
    let motifs = job.run(|monitor| motifs::read_motifs(Source::open(path, monitor)?))?;
    motifs.iter().map(|motif| motif_fields(job.py(), motif)).collect()
}

#[pyfunction]
pub fn format_motifs(
    py: Python,
    motifs: Vec<Object>,
    format: &str,
    alphabet: Option<&str>,
    both_strands: bool,
) -> PyResult<String> {
    let motifs: Vec<_> = motifs.iter().map(whole_motif).collect::<PyResult<_>>()?;
    let (format, alphabet) = (parse(format)?, parse_optional(alphabet)?);
    py.detach(|| motifs::format_stranded_motifs(&motifs, format, alphabet.as_ref(), both_strands))
        .or_raise()
}

/// The fields of each `parsimotif.Match`.
#[pyfunction]
pub fn best_matches<'py>(
    motif: MotifArgument<'_>,
    known: Vec<Object>,
    count: usize,
    order: &str,
    job: Job<'py>,
) -> PyResult<Vec<Dict<'py>>> {
    // NumPy's borrows are cheapest when each ends before the next begins.
    let known = known.iter().map(|object| object.extract::<MotifArgument>()?.into_motif());
    let (motif, known) = (motif.into_motif()?, known.collect::<PyResult<Vec<_>>>()?);
    let (families, matches) = job.run(|monitor| {
        let matches =
            parsimotif::motif::best_matches(&motif, &known, count, order.parse()?, monitor)?;
        Ok((parsimotif::motif::families(&matches, &known, monitor)?, matches))
    })?;
    let fields = |(found, family): (Match, Family)| {
        Ok(dict! { job.py(), found => index, offset, strand, similarity, pvalue, evalue;
            significant: found.is_significant(),
            family_name: family.name, family: PyTuple::new(job.py(), family.members)?,
        })
    };
    matches.into_iter().zip(families).map(fields).collect()
}
