//! Bindings of `parsimotif::scan` and `parsimotif::io::hits`.

use std::path::PathBuf;
use std::sync::Mutex;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use parsimotif::io::hits::{self, Layout};
use parsimotif::io::{self, Output, Source};
use parsimotif::scan::{self, Census, Options, Scanner};
use parsimotif::{Alphabet, Background, Monitor, Motif, Region};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{empty_array, parse};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::MotifArgument;
use crate::sequences::Encoded;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// A `parsimotif.scanning.Request`.
#[derive(FromPyObject)]
struct Request<'py> {
    motifs: Vec<MotifArgument<'py>>,
    pvalue: Option<f64>,
    background: Option<Vec<f64>>,
    pseudocounts: f64,
    both_strands: bool,
    mask_lower_case: bool,
}

impl Request<'_> {
    fn unpack(self, alphabet: &Alphabet) -> PyResult<(Vec<Motif>, Options)> {
        let Self { motifs, pvalue, background, pseudocounts, both_strands, mask_lower_case } = self;
        let motifs = motifs.into_iter().map(MotifArgument::into_motif).collect::<PyResult<_>>()?;
        let background =
            background.map(|given| Background::new(alphabet, &given)).transpose().or_raise()?;
        Ok((motifs, Options { pvalue, background, pseudocounts, both_strands, mask_lower_case }))
    }

    fn run<T: Send>(
        self,
        py: Python<'_>,
        sequences: &Encoded,
        job: Job,
        work: impl FnOnce(&Scanner, &dyn Monitor) -> parsimotif::Result<T> + Send,
    ) -> PyResult<T> {
        let (motifs, options) = self.unpack(sequences.0.alphabet())?;
        let alphabet = sequences.0.alphabet();
        job.run(py, |monitor| work(&Scanner::new(&motifs, alphabet, &options)?, monitor))
    }
}

/// What a scan was: fields of a `parsimotif.Hits`, and a warning.
#[derive(IntoPyObject)]
struct Summary {
    warning: Option<String>,
    motif_ids: Vec<String>,
    background: Vec<f64>,
    strands: usize,
    thresholds: Vec<f64>,
    unreachable: Vec<(usize, f64)>,
    letters: u64,
    ambiguous_letters: u64,
    tested_windows: Vec<u64>,
    skipped_windows: Vec<u64>,
    skipped_records: Vec<u64>,
}

impl Summary {
    fn new(scanner: &Scanner, census: Census) -> Self {
        Self {
            warning: scanner.warning(),
            motif_ids: scanner.motif_ids().to_vec(),
            background: scanner.background().to_vec(),
            strands: scanner.strands(),
            thresholds: scanner.thresholds(),
            unreachable: scanner.unreachable(),
            letters: census.letters,
            ambiguous_letters: census.ambiguous_letters,
            tested_windows: census.tested_windows,
            skipped_windows: census.skipped_windows,
            skipped_records: census.skipped_records,
        }
    }
}

#[derive(IntoPyObject)]
struct Columns<'py> {
    motif: Array<'py, i64>,
    sequence: Array<'py, i64>,
    start: Array<'py, i64>,
    end: Array<'py, i64>,
    strand: Array<'py, i8>,
    score: Array<'py, f64>,
    pvalue: Array<'py, f64>,
    qvalue: Array<'py, f64>,
}

/// The hits, what the scan was and, with `header_base`, each sequence's chromosome.
#[pyfunction]
fn scan_hits<'py>(
    py: Python<'py>,
    request: Request<'py>,
    sequences: &Encoded,
    header_base: Option<usize>,
    job: Job,
) -> PyResult<(Columns<'py>, Summary, Option<Vec<String>>)> {
    let (hits, summary, regions) = request.run(py, sequences, job, |scanner, monitor| {
        let regions = header_base.map(|base| Region::from_names(&sequences.0, base)).transpose()?;
        let mut hits = scanner.scan(&sequences.0, monitor)?;
        regions.as_ref().map(|regions| hits.place(regions)).transpose()?;
        let summary = Summary::new(scanner, std::mem::take(&mut hits.census));
        Ok((hits, summary, regions))
    })?;
    let signed = |column: Vec<usize>| PyArray1::from_iter(py, column.into_iter().map(|n| n as i64));
    let columns = Columns {
        motif: signed(hits.motif),
        sequence: signed(hits.sequence),
        start: signed(hits.start),
        end: signed(hits.end),
        strand: hits.strand.into_pyarray(py),
        score: hits.score.into_pyarray(py),
        pvalue: hits.pvalue.into_pyarray(py),
        qvalue: hits.qvalue.into_pyarray(py),
    };
    let chromosomes = regions.map(|all| all.into_iter().map(|region| region.chromosome).collect());
    Ok((columns, summary, chromosomes))
}

/// The counts, and a warning.
#[pyfunction]
fn count_hits<'py>(
    py: Python<'py>,
    request: Request<'py>,
    sequences: &Encoded,
    job: Job,
) -> PyResult<(Bound<'py, PyArray2<i64>>, Option<String>)> {
    let (counts, warning) = request.run(py, sequences, job, |scanner, monitor| {
        Ok((scanner.count_hits(&sequences.0, monitor)?, scanner.warning()))
    })?;
    Ok((counts.into_pyarray(py), warning))
}

#[pyfunction]
fn window_scores<'py>(
    py: Python<'py>,
    request: Request<'py>,
    sequences: &Encoded,
    job: Job,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let ((motifs, options), sequences) = (request.unpack(sequences.0.alphabet())?, &sequences.0);
    let scanner = job.run(py, |_| Scanner::new(&motifs, sequences.alphabet(), &options))?;
    // NumPy asks for huge pages, which are several times faster to fill.
    let scores: Bound<PyArray2<f32>> =
        empty_array(py, &[sequences.all_codes().len(), scanner.strands()])?;
    let mut borrowed = scores.readwrite();
    let values = borrowed.as_slice_mut()?;
    job.run(py, |monitor| scanner.scores_into(0, sequences, values, monitor))?;
    Ok(scores)
}

#[pyfunction]
fn best_scores<'py>(
    py: Python<'py>,
    request: Request<'py>,
    sequences: &Encoded,
    job: Job,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let work =
        |scanner: &Scanner, monitor: &dyn Monitor| scanner.best_scores(&sequences.0, monitor);
    Ok(request.run(py, sequences, job, work)?.into_pyarray(py))
}

#[pyfunction]
fn qvalues<'py>(
    py: Python<'py>,
    motif: PyReadonlyArray1<'py, usize>,
    pvalue: PyReadonlyArray1<'py, f64>,
    tested_windows: Vec<u64>,
    job: Job,
) -> PyResult<Array<'py, f64>> {
    let (motif, pvalue) = (motif.as_slice()?, pvalue.as_slice()?);
    let qvalues = job.run(py, |monitor| scan::qvalues(motif, pvalue, &tested_windows, monitor))?;
    Ok(qvalues.into_pyarray(py))
}

#[pyfunction]
fn read_background(py: Python<'_>, path: PathBuf, alphabet: &str, job: Job) -> PyResult<Vec<f64>> {
    let alphabet = parse(alphabet)?;
    job.run(py, |monitor| io::read_background(Source::open(path, monitor)?, &alphabet))
}

#[pyfunction]
fn sequence_background(py: Python<'_>, sequences: &Encoded) -> PyResult<Vec<f64>> {
    Ok(py.detach(|| Background::fit(&sequences.0, 0)).or_raise()?.frequencies().to_vec())
}

/// Motifs and their background, read from files without NumPy.
#[pyclass(frozen, module = "parsimotif._native")]
struct ScanQueries(Vec<Motif>, Option<Background>);

#[pymethods]
impl ScanQueries {
    #[new]
    fn new(
        py: Python<'_>,
        motifs: PathBuf,
        background: Option<PathBuf>,
        job: Job,
    ) -> PyResult<Self> {
        job.run(py, |monitor| {
            let motifs = hits::read_queries(Source::open(motifs, monitor)?, monitor)?;
            let read = |(path, motif): (PathBuf, &Motif)| {
                Background::read(Source::open(path, monitor)?, motif.alphabet(), 0)
            };
            let background = background.zip(motifs.first()).map(read).transpose()?;
            Ok(Self(motifs, background))
        })
    }
}

/// The options of `parsimotif scan`.
#[derive(FromPyObject)]
struct CommandOptions {
    pvalue: Option<f64>,
    pseudocounts: f64,
    both_strands: bool,
    mask_lower_case: bool,
    format: String,
    qvalues: bool,
    header_base: Option<usize>,
}

/// `parsimotif::io::hits::HitWriter`, until it is closed.
#[pyclass(module = "parsimotif._native")]
struct HitWriter(Mutex<Option<hits::HitWriter>>);

#[pymethods]
impl HitWriter {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        queries: &ScanQueries,
        options: CommandOptions,
        several_files: bool,
        job: Job,
    ) -> PyResult<Self> {
        let CommandOptions { pvalue, pseudocounts, both_strands, mask_lower_case, .. } = options;
        let CommandOptions { format, qvalues, header_base, .. } = options;
        let (motifs, background) = (queries.0.clone(), queries.1.clone());
        let options = Options { pvalue, background, pseudocounts, both_strands, mask_lower_case };
        let layout = Layout { format: parse(&format)?, qvalues, several_files, header_base };
        job.run(py, |_| hits::HitWriter::new(Output::create(path)?, motifs, options, layout))
            .map(|writer| Self(Mutex::new(Some(writer))))
    }

    /// The number of hits, the letters of the alphabet, and what the scan was.
    fn scan(
        &mut self,
        py: Python<'_>,
        path: PathBuf,
        job: Job,
    ) -> PyResult<(u64, String, Summary)> {
        let writer = self.0.get_mut().ok().and_then(Option::as_mut);
        let writer = writer.ok_or_else(|| PyValueError::new_err("the output is closed"))?;
        job.run(py, |monitor| {
            let report = writer.scan(Source::open(path, monitor)?, monitor)?;
            let letters = report.scanner.alphabet().letters().to_owned();
            Ok((report.hits, letters, Summary::new(report.scanner, report.census)))
        })
    }

    /// Puts the output in place, or discards it.
    fn close(&mut self, py: Python<'_>, commit: bool) -> PyResult<()> {
        let writer = self.0.get_mut().ok().and_then(Option::take).filter(|_| commit);
        py.detach(|| writer.map_or(Ok(()), hits::HitWriter::commit)).or_raise()
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(scan_hits, module)?)?;
    module.add_function(wrap_pyfunction!(count_hits, module)?)?;
    module.add_function(wrap_pyfunction!(window_scores, module)?)?;
    module.add_function(wrap_pyfunction!(best_scores, module)?)?;
    module.add_function(wrap_pyfunction!(qvalues, module)?)?;
    module.add_function(wrap_pyfunction!(read_background, module)?)?;
    module.add_function(wrap_pyfunction!(sequence_background, module)?)?;
    module.add_class::<ScanQueries>()?;
    module.add_class::<HitWriter>()
}
