//! Bindings of `parsimotif::io::peaks`.

use std::path::PathBuf;

use numpy::PyArray1;
use parsimotif::io::Source;
use parsimotif::io::peaks::{self, PeakOptions};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert::parse;
use crate::job::Job;
use crate::sequences::Encoded;

/// What a `parsimotif.Peaks` has beside its sequences.
#[derive(IntoPyObject)]
struct Regions<'py> {
    chromosomes: Vec<Bound<'py, PyString>>,
    starts: Bound<'py, PyArray1<i64>>,
    strands: Bound<'py, PyArray1<i8>>,
}

#[pyfunction]
fn read_peaks<'py>(
    py: Python<'py>,
    path: PathBuf,
    genome: PathBuf,
    size: Option<usize>,
    stranded: bool,
    alphabet: &str,
    job: Job,
) -> PyResult<(Encoded, Regions<'py>)> {
    let options = PeakOptions { size, stranded, alphabet: parse(alphabet)? };
    let peaks = job.run(py, |monitor| {
        peaks::read_peaks(Source::open(path, monitor)?, genome, &options, monitor)
    })?;
    let regions = || peaks.regions.iter();
    let regions = Regions {
        chromosomes: regions().map(|region| PyString::intern(py, &region.chromosome)).collect(),
        starts: PyArray1::from_iter(py, regions().map(|region| region.start as i64)),
        strands: PyArray1::from_iter(py, regions().map(|region| region.strand.sign())),
    };
    Ok((Encoded(peaks.sequences), regions))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_peaks, module)?)
}
