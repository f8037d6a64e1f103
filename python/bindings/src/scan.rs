//! Bindings of `parsimotif::scan` and `parsimotif::io::hits`.

use std::path::PathBuf;
use std::sync::Mutex;

use numpy::{IntoPyArray, PyArrayMethods};
use parsimotif::io::hits::{self, Layout};
use parsimotif::io::{self, Output, Source};
use parsimotif::scan::{Census, Hits, Options, Scanner};
use parsimotif::{Background, Monitor, Motif, Region, Sequences, memory};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{Dict, Matrix, Object};
use crate::convert::{dict, empty_array, from_items, indices, parse, signed, vector};
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::MotifArgument;
use crate::peaks::regions;
use crate::sequences::Encoded;

/// About what the copy of a usual motif takes.
const MOTIF_BYTES: usize = 1024;

/// A `parsimotif._options.HitOptions`.
pub fn options(given: &Object, background: Option<Background>) -> PyResult<Options> {
    Ok(from_items!(given => Options {
        pvalue, pseudocounts, both_strands, mask_lower_case; background
    }))
}

/// A `parsimotif.scanning.Request`.
#[derive(FromPyObject)]
pub struct Request<'py> {
    motifs: Vec<MotifArgument<'py>>,
    encoded: Py<Encoded>,
    background: Option<Vec<f64>>,
    options: Object<'py>,
}

impl Request<'_> {
    fn run<T: Send>(
        self,
        job: &Job,
        work: impl FnOnce(Scanner, &Sequences, &dyn Monitor) -> parsimotif::Result<T> + Send,
    ) -> PyResult<T> {
        memory::ensure("the motifs", MOTIF_BYTES * self.motifs.len()).or_raise()?;
        let motifs = self.motifs.into_iter().map(MotifArgument::into_motif);
        let (motifs, sequences) = (motifs.collect::<PyResult<Vec<_>>>()?, &self.encoded.get().0);
        let of_motifs = motifs.first().map_or(sequences.alphabet(), Motif::alphabet);
        let background = self.background.map(|given| Background::new(of_motifs, &given));
        let options = options(&self.options, background.transpose().or_raise()?)?;
        let scanner = || Scanner::new(&motifs, sequences.alphabet(), &options);
        job.run(|monitor| work(scanner()?, sequences, monitor))
    }
}

/// What a scan was: fields of a `parsimotif.Hits`, and a warning.
fn scanner_fields<'py>(py: Python<'py>, scanner: &Scanner) -> PyResult<Dict<'py>> {
    Ok(dict! { py;
        warning: scanner.warning(), motif_ids: scanner.motif_ids(), strands: scanner.strands(),
        background: scanner.background(), thresholds: scanner.thresholds(),
        unreachable: scanner.unreachable(),
    })
}

fn census_fields<'py>(py: Python<'py>, census: &Census) -> PyResult<Dict<'py>> {
    Ok(dict! { py, census =>
        letters, ambiguous_letters, letter_counts, tested_windows, skipped_windows, skipped_records;
    })
}

/// The columns and the census.
fn hit_fields(py: Python<'_>, hits: Hits) -> PyResult<Dict<'_>> {
    let columns = dict! { py;
        motif: signed(py, hits.motif), sequence: signed(py, hits.sequence),
        start: signed(py, hits.start), end: signed(py, hits.end),
        strand: hits.strand.into_pyarray(py), score: hits.score.into_pyarray(py),
        pvalue: hits.pvalue.into_pyarray(py), qvalue: hits.qvalue.into_pyarray(py),
    };
    columns.update(census_fields(py, &hits.census)?.as_mapping()).map(|()| columns)
}

/// The hits and what the scan was. With a header `base`, or the regions of `peaks`, they lie in the
/// genome, and come with each sequence's chromosome.
#[pyfunction]
pub fn scan_hits<'py>(
    request: Request,
    base: Option<usize>,
    peaks: Option<Object>,
    job: Job<'py>,
) -> PyResult<Dict<'py>> {
    let of_peaks = peaks.map(|peaks| regions(&peaks)).transpose()?;
    let (hits, scanner, regions) = request.run(&job, |scanner, sequences, monitor| {
        let regions =
            base.map(|base| Region::from_names(sequences, base)).transpose()?.or(of_peaks);
        let mut hits = scanner.scan(sequences, monitor)?;
        regions.as_ref().map(|regions| hits.place(regions)).transpose()?;
        Ok((hits, scanner, regions))
    })?;
    let names: Vec<_> = regions.into_iter().flatten().map(|region| region.chromosome).collect();
    let (py, hits) = (job.py(), hit_fields(job.py(), hits)?);
    Ok(dict! { py; hits: hits, scanner: scanner_fields(py, &scanner)?, chromosomes: names })
}

/// Each part is a `parsimotif.Hits`, and `request` has the motifs and options of their scans.
#[pyfunction]
pub fn concatenate_hits<'py>(
    parts: Vec<Object>,
    request: Request,
    job: Job<'py>,
) -> PyResult<Dict<'py>> {
    Hits::ensure_room(parts.iter().map(|part| part.len()).sum::<PyResult<usize>>()?).or_raise()?;
    let hits = |part: &Object| {
        let census = from_items!(part.getattr("__dict__")? => Census {
            letters, ambiguous_letters, letter_counts, tested_windows, skipped_windows, skipped_records;
            records: part.getattr("sequence_names")?.len()?,
        });
        let (motif, sequence) = (indices(part, "motif")?, indices(part, "sequence")?);
        let (start, end) = (indices(part, "start")?, indices(part, "end")?);
        let (score, pvalue) = (vector(part, "score")?, vector(part, "pvalue")?);
        let strand = vector(part, "strand")?;
        Ok(Hits { motif, sequence, start, end, strand, score, pvalue, census, ..Hits::default() })
    };
    let mut parts: Vec<_> = parts.iter().map(hits).collect::<PyResult<_>>()?;
    let joined = request.run(&job, |scanner, _, monitor| {
        parts.iter_mut().take(1).for_each(|first| first.score_matrices = scanner.score_matrices());
        Hits::concatenate(&parts, monitor)
    })?;
    hit_fields(job.py(), joined)
}

/// The counts, and a warning.
#[pyfunction]
pub fn count_hits<'py>(request: Request, job: Job<'py>) -> PyResult<(Object<'py>, Option<String>)> {
    let (counts, warning) = request.run(&job, |scanner, sequences, monitor| {
        Ok((scanner.count_hits(sequences, monitor)?, scanner.warning()))
    })?;
    Ok((counts.into_pyarray(job.py()).into_any(), warning))
}

#[pyfunction]
pub fn window_scores<'py>(request: Request, job: Job<'py>) -> PyResult<Matrix<'py, f32>> {
    let encoded = request.encoded.clone_ref(job.py());
    let (scanner, sequences) = (request.run(&job, |scanner, _, _| Ok(scanner))?, &encoded.get().0);
    // NumPy asks for huge pages, which are several times faster to fill.
    let scores = empty_array(job.py(), &[sequences.all_codes().len(), scanner.strands()])?;
    let mut borrowed = scores.readwrite();
    let values = borrowed.as_slice_mut()?;
    job.run(|monitor| scanner.scores_into(0, sequences, values, monitor)).map(|()| scores)
}

#[pyfunction]
pub fn best_scores<'py>(request: Request, job: Job<'py>) -> PyResult<Matrix<'py, f32>> {
    let best = request.run(&job, |scanner, codes, monitor| scanner.best_scores(codes, monitor))?;
    Ok(best.into_pyarray(job.py()))
}

#[pyfunction]
pub fn read_background(path: PathBuf, alphabet: &str, job: Job) -> PyResult<Vec<f64>> {
    let alphabet = parse(alphabet)?;
    job.run(|monitor| io::read_background(Source::open(path, monitor)?, &alphabet))
}

#[pyfunction]
pub fn sequence_background(py: Python<'_>, sequences: &Encoded) -> PyResult<Vec<f64>> {
    Ok(py.detach(|| Background::fit(&sequences.0, 0)).or_raise()?.frequencies().to_vec())
}

/// Motifs and their background, read from files without NumPy.
#[pyclass(frozen, module = "parsimotif._native")]
pub struct ScanQueries(pub Vec<Motif>, pub Option<Background>, bool);

#[pymethods]
impl ScanQueries {
    #[new]
    fn new(motifs: PathBuf, background: Option<PathBuf>, job: Job) -> PyResult<Self> {
        job.run(|monitor| {
            let source = Source::open(motifs, monitor)?;
            let are_profiles = parsimotif::io::pssm::looks_like_profiles(&source);
            let motifs = hits::read_queries(source, monitor)?;
            let read = |(path, motif): (PathBuf, &Motif)| {
                Background::read(Source::open(path, monitor)?, motif.alphabet(), 0)
            };
            let background = background.zip(motifs.first()).map(read).transpose()?;
            Ok(Self(motifs, background, are_profiles))
        })
    }

    fn are_profiles(&self) -> bool {
        self.2
    }
}

/// `parsimotif::io::hits::HitWriter`, until it is closed.
#[pyclass(module = "parsimotif._native")]
pub struct HitWriter(Mutex<Option<hits::HitWriter>>);

#[pymethods]
impl HitWriter {
    #[new]
    fn new(path: PathBuf, queries: &ScanQueries, given: Object, job: Job) -> PyResult<Self> {
        let (motifs, options) = (queries.0.clone(), options(&given, queries.1.clone())?);
        let format = parse(given.get_item("format")?.extract()?)?;
        let layout = from_items!(given => Layout { qvalues, several_files, header_base; format });
        job.run(|_| hits::HitWriter::new(Output::create(path)?, motifs, options, layout))
            .map(|writer| Self(Mutex::new(Some(writer))))
    }

    /// What the scan was, with the number of hits and the letters of the alphabet.
    fn scan<'py>(
        &mut self,
        path: PathBuf,
        genome: Option<PathBuf>,
        size: Option<usize>,
        job: Job<'py>,
    ) -> PyResult<Dict<'py>> {
        let py = job.py();
        let writer = self.0.get_mut().ok().and_then(Option::as_mut);
        let writer = writer.ok_or_else(|| PyValueError::new_err("the output is closed"))?;
        let report = job.run(|monitor| match (Source::open(path, monitor)?, genome) {
            (source, Some(genome)) => writer.scan_peaks(source, genome, size, monitor),
            (source, None) => writer.scan(source, monitor),
        })?;
        Ok(dict! { py, report => hits;
            alphabet: report.scanner.alphabet().letters(),
            scanner: scanner_fields(py, report.scanner)?,
            census: census_fields(py, &report.census)?,
        })
    }

    /// Puts the output in place, or discards it.
    fn close(&mut self, py: Python<'_>, commit: bool) -> PyResult<()> {
        let writer = self.0.get_mut().ok().and_then(Option::take).filter(|_| commit);
        py.detach(|| writer.map_or(Ok(()), hits::HitWriter::commit)).or_raise()
    }
}
