//! Bindings of `parsimotif::profile` and of its files.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1, PyArray2, ToPyArray};
use parsimotif::io::alignment::{self, Input, ProfileStream};
use parsimotif::io::pssm::{self, ProfileFormat};
use parsimotif::io::{self, Source};
use parsimotif::profile::{self, Alignment, AlignmentFormat, Options, Profile, Query, Statistics};
use parsimotif::{Monitor, Silent};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rayon::prelude::*;

use crate::convert::parse;
use crate::errors::OrRaise;
use crate::job::Job;
use crate::motif::MotifFields;

/// The store behind a `parsimotif.Alignment`.
#[pyclass(frozen, module = "parsimotif._native")]
struct AlignedRows(Arc<Alignment>);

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
        let format = optional_format(format)?;
        let names = names.iter().map(|name| &**name).chain(std::iter::repeat(""));
        let mut alignment = py.detach(|| Alignment::new(names.zip(&rows), format)).or_raise()?;
        alignment.name = name;
        Ok(Self(alignment.into()))
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, format: Option<&str>, job: Job) -> PyResult<Vec<Self>> {
        let format = optional_format(format)?;
        let all = job
            .run(py, |monitor| alignment::read_alignments(Source::open(path, monitor)?, format))?;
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
}

/// The store behind a `parsimotif.Profile`.
#[pyclass(frozen, eq, module = "parsimotif._native")]
#[derive(PartialEq)]
struct Pssm(Profile);

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py, T> = Bound<'py, PyArray2<T>>;

#[pymethods]
impl Pssm {
    #[staticmethod]
    fn build(
        py: Python<'_>,
        input: InputArgument,
        settings: &Settings,
        job: Job,
    ) -> PyResult<Self> {
        let (input, Settings { format, options }) = (input.into(), settings);
        let build = |monitor: &dyn Monitor| match input {
            Input::Alignment(alignment) => profile::build_profile(&alignment, options, monitor),
            Input::Path(path) => {
                let alignment = alignment::read_alignment(Source::open(path, monitor)?, *format)?;
                profile::build_profile(&alignment, options, monitor)
            }
        };
        job.run(py, build).map(Self)
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, job: Job) -> PyResult<Self> {
        job.run(py, |monitor| pssm::read_profile(Source::open(path, monitor)?)).map(Self)
    }

    #[staticmethod]
    fn read_all(py: Python<'_>, path: PathBuf, job: Job) -> PyResult<Vec<Self>> {
        let profiles = job.run(py, |monitor| pssm::read_profiles(Source::open(path, monitor)?))?;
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

    fn write(&self, py: Python<'_>, path: PathBuf, format: &str) -> PyResult<()> {
        let format = parse(format)?;
        py.detach(|| write_file(path, &self.0, format)).or_raise()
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

    fn motif<'py>(&self, py: Python<'py>) -> PyResult<MotifFields<'py>> {
        Ok(MotifFields::new(py, &self.0.to_motif().or_raise()?))
    }
}

/// How alignments are read and profiles built.
#[pyclass(frozen, name = "ProfileSettings", module = "parsimotif._native")]
struct Settings {
    format: Option<AlignmentFormat>,
    options: Options,
}

#[pymethods]
impl Settings {
    #[new]
    fn new(
        pseudocounts: &str,
        query: QueryArgument,
        format: Option<&str>,
        assume_protein: bool,
    ) -> PyResult<Self> {
        let query = match query {
            QueryArgument::Name(name) => Query::Name(name),
            QueryArgument::Index(index) => Query::Index(index),
        };
        let options = Options { pseudocounts: parse(pseudocounts)?, query, assume_protein };
        Ok(Self { format: optional_format(format)?, options })
    }
}

#[derive(FromPyObject)]
enum QueryArgument {
    Name(String),
    Index(usize),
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

/// A profile, or the exception that says why there is none.
#[derive(IntoPyObject)]
enum Outcome {
    Built(Py<Pssm>),
    Failed(PyErr),
}

#[pyclass(frozen, module = "parsimotif._native")]
struct PssmStream(Mutex<ProfileStream>);

#[pymethods]
impl PssmStream {
    #[new]
    fn new(inputs: Vec<InputArgument>, settings: &Settings) -> Self {
        let inputs = inputs.into_iter().map(Input::from).collect();
        Self(ProfileStream::new(inputs, settings.format, settings.options.clone()).into())
    }

    /// Empty at the end.
    fn next_batch(
        &self,
        py: Python<'_>,
        job: Job,
    ) -> PyResult<Vec<(usize, Option<usize>, Outcome)>> {
        let stream = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let batch = job.run(py, |monitor| stream().next_batch(monitor))?.into_iter().flatten();
        let outcome = |profile: parsimotif::Result<_>| {
            let wrapped = profile.or_raise().and_then(|profile| Py::new(py, Pssm(profile)));
            wrapped.map_or_else(Outcome::Failed, Outcome::Built)
        };
        Ok(batch.map(|built| (built.input, built.family, outcome(built.profile))).collect())
    }
}

/// One file that takes profile after profile. It appears when it is committed.
#[pyclass(module = "parsimotif._native")]
struct PssmFile {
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

    fn add(&mut self, py: Python<'_>, profiles: Vec<Py<Pssm>>, job: Job) -> PyResult<()> {
        let Ok(Some(output)) = self.output.get_mut() else { return Ok(()) };
        let (format, is_empty) = (self.format, &mut self.is_empty);
        job.run(py, |monitor| {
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

/// Writes each profile to its own file, in parallel, and returns the errors.
#[pyfunction]
fn write_pssms(
    py: Python<'_>,
    files: Vec<(PathBuf, Py<Pssm>)>,
    format: &str,
    job: Job,
) -> PyResult<Vec<PyErr>> {
    let format = parse(format)?;
    let results = job.run(py, |monitor| {
        let write = |(path, profile): &(PathBuf, Py<Pssm>)| {
            monitor.check().map(|()| write_file(path.clone(), &profile.get().0, format))
        };
        files.par_iter().map(write).collect::<parsimotif::Result<Vec<_>>>()
    })?;
    Ok(results.into_iter().filter_map(|result| result.or_raise().err()).collect())
}

#[pyfunction]
fn pssm_extension(format: &str) -> PyResult<&'static str> {
    parse(format).map(ProfileFormat::extension)
}

fn write_file(path: PathBuf, profile: &Profile, format: ProfileFormat) -> parsimotif::Result<()> {
    io::write_whole(path, |out| pssm::write_profile(out, profile, format))
}

fn optional_format(name: Option<&str>) -> PyResult<Option<AlignmentFormat>> {
    name.map(parse).transpose()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    parsimotif::profile::prepare_tables();
    module.add_class::<AlignedRows>()?;
    module.add_class::<Pssm>()?;
    module.add_class::<PssmFile>()?;
    module.add_class::<PssmStream>()?;
    module.add_class::<Settings>()?;
    module.add_function(wrap_pyfunction!(pssm_extension, module)?)?;
    module.add_function(wrap_pyfunction!(write_pssms, module)?)
}
