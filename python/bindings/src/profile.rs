//! Bindings of `parsimotif::profile` and of its files.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1, ToPyArray};
use parsimotif::io::alignment::{self, Built, Input, ProfileStream};
use parsimotif::io::pssm::{self, ProfileFormat};
use parsimotif::io::{self, Source};
use parsimotif::profile::{self, Alignment, AlignmentFormat, Options, Profile, Query, Statistics};
use parsimotif::{Monitor, Silent};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rayon::prelude::*;

use crate::convert::{Dict, Matrix, Object, Vector, parse, parse_optional};
use crate::errors::{OrRaise, or_exception};
use crate::job::Job;
use crate::motif::motif_fields;

/// The store behind a `parsimotif.Alignment`.
#[pyclass(frozen, module = "parsimotif._native")]
pub struct AlignedRows(pub Arc<Alignment>);

#[pymethods]
impl AlignedRows {
    #[new]
    fn new(
        py: Python<'_>,
        rows: Vec<PyBackedStr>,
        names: Vec<PyBackedStr>,
        name: String,
        format: Option<&str>,
    ) -> PyResult<Self> {
        let format = parse_optional(format)?;
        let names = names.iter().map(|name| &**name).chain(std::iter::repeat(""));
        let mut alignment = py.detach(|| Alignment::new(names.zip(&rows), format)).or_raise()?;
        alignment.name = name;
        Ok(Self(alignment.into()))
    }

    #[staticmethod]
    fn read(path: PathBuf, format: Option<&str>, job: Job) -> PyResult<Vec<Self>> {
        let format = parse_optional(format)?;
        let all =
            job.run(|monitor| alignment::read_alignments(Source::open(path, monitor)?, format))?;
        Ok(all.into_iter().map(|alignment| Self(alignment.into())).collect())
    }

    fn __len__(&self) -> usize {
        self.0.rows().len()
    }

    fn name(&self) -> &str {
        &self.0.name
    }

    fn names(&self) -> Vec<&str> {
        self.0.names().collect()
    }

    fn rows(&self) -> Vec<std::borrow::Cow<'_, str>> {
        self.0.rows().map(String::from_utf8_lossy).collect()
    }

    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn has_insertions(&self) -> bool {
        self.0.has_insertions()
    }

    fn to_a3m(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let (laid, mut text) = (py.detach(|| self.0.on_first_row()).or_raise()?, Vec::new());
        alignment::write_a3m(&mut text, &laid)?;
        Ok(text)
    }
}

/// The store behind a `parsimotif.Profile`.
#[pyclass(frozen, eq, module = "parsimotif._native")]
#[derive(PartialEq)]
pub struct Pssm(pub Profile);

#[pymethods]
impl Pssm {
    #[staticmethod]
    fn build(input: InputArgument, given: Object, job: Job) -> PyResult<Self> {
        let (input, (format, options)) = (input.into(), &settings(&given)?);
        let build = |monitor: &dyn Monitor| match input {
            Input::Alignment(alignment) => profile::build_profile(&alignment, options, monitor),
            Input::Path(path) => {
                let alignment = alignment::read_alignment(Source::open(path, monitor)?, *format)?;
                profile::build_profile(&alignment, options, monitor)
            }
        };
        job.run(build).map(Self)
    }

    #[staticmethod]
    fn read(path: PathBuf, job: Job) -> PyResult<Self> {
        job.run(|monitor| pssm::read_profile(Source::open(path, monitor)?)).map(Self)
    }

    fn renamed(&self, name: String) -> Self {
        let mut profile = self.0.clone();
        profile.name = name;
        Self(profile)
    }

    #[staticmethod]
    fn read_all(path: PathBuf, job: Job) -> PyResult<Vec<Self>> {
        let profiles = job.run(|monitor| pssm::read_profiles(Source::open(path, monitor)?))?;
        Ok(profiles.into_iter().map(Self).collect())
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, text: &[u8]) -> PyResult<Self> {
        py.detach(|| pssm::read_profile(Source::new("pickle", text, &Silent)?)).or_raise().map(Self)
    }

    fn to_bytes(&self, py: Python<'_>, format: &str) -> PyResult<Vec<u8>> {
        let (format, mut text) = (parse(format)?, Vec::new());
        py.detach(|| pssm::write_profile(&mut text, &self.0, format))?;
        Ok(text)
    }

    fn __len__(&self) -> usize {
        self.0.length()
    }

    fn name(&self) -> &str {
        &self.0.name
    }

    fn query_name(&self) -> &str {
        &self.0.query_name
    }

    fn query(&self) -> String {
        self.0.query()
    }

    fn scores<'py>(&self, py: Python<'py>) -> Matrix<'py, i32> {
        self.0.scores().mapv(i32::from).into_pyarray(py)
    }

    fn observed<'py>(&self, py: Python<'py>) -> Option<Matrix<'py, f64>> {
        self.0.observed().map(|matrix| matrix.into_pyarray(py))
    }

    fn probabilities<'py>(&self, py: Python<'py>) -> Matrix<'py, f64> {
        self.0.probabilities().into_pyarray(py)
    }

    fn information<'py>(&self, py: Python<'py>) -> Vector<'py, f64> {
        self.0.information().to_pyarray(py)
    }

    fn observations<'py>(&self, py: Python<'py>) -> Option<Vector<'py, f64>> {
        self.0.observations().map(|values| values.to_pyarray(py))
    }

    fn pseudocounts<'py>(&self, py: Python<'py>) -> Option<Vector<'py, f64>> {
        self.0.pseudocounts().map(|values| values.to_pyarray(py))
    }

    fn depths<'py>(&self, py: Python<'py>) -> Option<Vector<'py, i64>> {
        self.0.depths().map(|depths| PyArray1::from_iter(py, depths.iter().map(|&d| d.into())))
    }

    fn is_query_only(&self) -> bool {
        self.0.is_query_only()
    }

    fn statistics(&self, gapped: bool) -> Option<(f64, f64, f64)> {
        let statistics = if gapped { self.0.gapped() } else { self.0.ungapped() };
        statistics.map(|Statistics { lambda, k, h }| (lambda, k, h))
    }

    fn motif<'py>(&self, py: Python<'py>) -> PyResult<Dict<'py>> {
        motif_fields(py, &self.0.to_motif().or_raise()?)
    }
}

/// The format and the options of a `parsimotif._options.ProfileOptions`.
fn settings(given: &Object) -> PyResult<(Option<AlignmentFormat>, Options)> {
    let query = given.get_item("query")?;
    let query = query.extract().map(Query::Index).or_else(|_| query.extract().map(Query::Name))?;
    let pseudocounts = parse(given.get_item("pseudocounts")?.str()?.to_str()?)?;
    let assume_protein = !given.get_item("alphabet")?.is_none();
    let format = parse_optional(given.get_item("format")?.extract()?)?;
    Ok((format, Options { pseudocounts, query, assume_protein }))
}

#[derive(FromPyObject)]
enum InputArgument {
    Rows(Py<AlignedRows>),
    Path(PathBuf),
}

impl From<InputArgument> for Input {
    fn from(argument: InputArgument) -> Self {
        match argument {
            InputArgument::Rows(rows) => Self::Alignment(rows.get().0.clone()),
            InputArgument::Path(path) => Self::Path(path),
        }
    }
}

#[pyclass(frozen, module = "parsimotif._native")]
pub struct PssmStream(Mutex<ProfileStream>);

#[pymethods]
impl PssmStream {
    #[new]
    fn new(inputs: Vec<InputArgument>, given: Object) -> PyResult<Self> {
        let (inputs, (format, options)) = (inputs.into_iter().map(Input::from), settings(&given)?);
        Ok(Self(ProfileStream::new(inputs.collect(), format, options).into()))
    }

    /// Empty at the end.
    fn next_batch<'py>(&self, job: Job<'py>) -> PyResult<Vec<(usize, Option<usize>, Object<'py>)>> {
        let stream = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = job.run(|monitor| stream().next_batch(monitor))?.into_iter().flatten();
        let outcome = |Built { input, family, profile }| {
            Ok((input, family, or_exception(job.py(), profile.or_raise().map(Pssm))?))
        };
        batch.map(outcome).collect()
    }
}

/// One file that takes profile after profile. It appears when it is committed.
#[pyclass(module = "parsimotif._native")]
pub struct PssmFile {
    output: Mutex<Option<io::Output>>,
    format: ProfileFormat,
    is_empty: bool,
}

#[pymethods]
impl PssmFile {
    #[new]
    fn new(path: PathBuf, format: &str) -> PyResult<Self> {
        let output = Mutex::new(Some(io::Output::create(path).or_raise()?));
        Ok(Self { output, format: parse(format)?, is_empty: true })
    }

    fn add(&mut self, profiles: Vec<Py<Pssm>>, job: Job) -> PyResult<()> {
        let Ok(Some(output)) = self.output.get_mut() else { return Ok(()) };
        let (format, is_empty) = (self.format, &mut self.is_empty);
        job.run(|monitor| {
            for profile in &profiles {
                monitor.check()?;
                let is_first = std::mem::take(is_empty);
                let write = if is_first { pssm::write_profile } else { pssm::append_profile };
                write(&mut *output, &profile.get().0, format)
                    .map_err(|source| output.error(source))?;
            }
            output.flush().map_err(|source| output.error(source))
        })
    }

    /// Leaves what was there before, unless `commit` is set and there is a profile.
    fn close(&mut self, commit: bool) -> PyResult<()> {
        let output = self.output.get_mut().ok().and_then(Option::take);
        output.filter(|_| commit && !self.is_empty).map_or(Ok(()), io::Output::commit).or_raise()
    }
}

type PssmAt = (PathBuf, Py<Pssm>);

/// Writes each profile to its own file, in parallel, and returns the errors.
#[pyfunction]
pub fn write_pssms(files: Vec<PssmAt>, format: &str, job: Job) -> PyResult<Vec<PyErr>> {
    let format = parse(format)?;
    let results = job.run(|monitor| {
        let write = |(path, profile): &PssmAt| {
            let write = |out: &mut io::Output| pssm::write_profile(out, &profile.get().0, format);
            monitor.check().map(|()| io::write_whole(path, write))
        };
        files.par_iter().map(write).collect::<parsimotif::Result<Vec<_>>>()
    })?;
    Ok(results.into_iter().filter_map(|result| result.or_raise().err()).collect())
}

#[pyfunction]
pub fn pssm_extension(format: &str) -> PyResult<&'static str> {
    parse(format).map(ProfileFormat::extension)
}
