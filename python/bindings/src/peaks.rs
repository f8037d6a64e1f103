//! Bindings of `parsimotif::io::peaks`.

use std::path::PathBuf;

use numpy::PyArray1;
use parsimotif::io::Source;
use parsimotif::io::peaks::{self, PeakOptions};
use parsimotif::{Region, Strand};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert::{Dict, Object, dict, indices, parse, signed, vector};
use crate::job::Job;
use crate::sequences::Encoded;

/// The sequences, and what a `parsimotif.Peaks` has beside them, with the `signal` of a column.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn read_peaks<'py>(
    py: Python<'py>,
    path: PathBuf,
    genome: PathBuf,
    size: Option<usize>,
    stranded: Option<bool>,
    alphabet: &str,
    column: Option<&str>,
    job: Job,
) -> PyResult<(Encoded, Dict<'py>)> {
    let usual = PeakOptions::for_alphabet(parse(alphabet)?);
    let options = PeakOptions { size, stranded: stranded.unwrap_or(usual.stranded), ..usual };
    let (peaks, signal) = job.run(|monitor| {
        let source = Source::open(path, monitor)?;
        match column {
            Some(column) => {
                peaks::read_peaks_with_signal(source, genome, column, &options, monitor)
            }
            None => Ok((peaks::read_peaks(source, genome, &options, monitor)?, Vec::new())),
        }
    })?;
    let regions = || peaks.regions.iter();
    let chromosomes = regions().map(|region| PyString::intern(py, &region.chromosome));
    let regions = dict! { py;
        signal: signal,
        chromosomes: chromosomes.collect::<Vec<_>>(),
        starts: signed(py, regions().map(|region| region.start)),
        strands: PyArray1::from_iter(py, regions().map(|region| region.strand.sign())),
        file_strands: PyArray1::from_iter(py, peaks.file_strands.iter().map(|strand| strand.sign())),
    };
    Ok((Encoded(peaks.sequences), regions))
}

/// The sequences of a file of sequences or of peaks.
#[pyfunction]
pub fn read_control(
    path: PathBuf,
    genome: PathBuf,
    size: Option<usize>,
    alphabet: &str,
    both_strands: bool,
    job: Job,
) -> PyResult<Encoded> {
    let options = PeakOptions { size, ..PeakOptions::for_search(parse(alphabet)?, both_strands) };
    job.run(|monitor| {
        peaks::read_sequences_or_peaks(Source::open(path, monitor)?, genome, &options, monitor)
    })
    .map(Encoded)
}

#[pyfunction]
pub fn holds_sequences(path: PathBuf, job: Job) -> PyResult<bool> {
    job.run(|monitor| Ok(peaks::holds_sequences(&Source::open(path, monitor)?)))
}

/// `peaks` is the `parsimotif.Peaks` of the sequences, if they have places.
#[pyfunction]
pub fn matched_windows(
    genome: PathBuf,
    sequences: &Encoded,
    peaks: Option<Object>,
    seed: u64,
    job: Job,
) -> PyResult<Encoded> {
    let avoid = peaks.map(|peaks| regions(&peaks)).transpose()?.unwrap_or_default();
    job.run(|monitor| {
        peaks::matched_windows(Source::open(genome, monitor)?, &sequences.0, &avoid, seed)
    })
    .map(|windows| Encoded(windows.sequences))
}

/// The places of a `parsimotif.Peaks`.
pub fn regions(peaks: &Object) -> PyResult<Vec<Region>> {
    let chromosomes: Vec<String> = peaks.getattr("chromosomes")?.extract()?;
    let spans = indices(peaks, "starts")?.into_iter().zip(indices(peaks, "ends")?);
    let strands = vector(peaks, "strands")?.into_iter().map(Strand::from_sign);
    let region = |(((start, end), strand), chromosome)| Region { chromosome, start, end, strand };
    Ok(spans.zip(strands).zip(chromosomes).map(region).collect())
}
