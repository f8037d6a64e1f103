//! Bindings of `parsimotif::search` and of its files.

use std::path::PathBuf;

use numpy::PyArray1;
use parsimotif::io::Source;
use parsimotif::io::search::{
    DatabaseFile, Files, Report, read_database, read_queries, write_hits,
};
use parsimotif::search::{self, Database, Hit, Options, Outcome, Query};
use parsimotif::{Monitor, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyBytes;

use crate::convert::{Dict, Object, dict, from_items, parse, signed};
use crate::errors::{OrRaise, exception, or_exception};
use crate::job::Job;
use crate::profile::{AlignedRows, Pssm};

/// The store behind a `parsimotif.Database`.
#[pyclass(frozen, module = "parsimotif._native")]
pub struct Proteins(Database);

#[pymethods]
impl Proteins {
    #[new]
    fn new(letters: Vec<PyBackedStr>, names: Vec<PyBackedStr>, job: Job) -> PyResult<Self> {
        let names = names.iter().map(|name| &**name).chain(std::iter::repeat(""));
        job.run(|monitor| Database::new(names.zip(&letters), monitor)).map(Self)
    }

    #[staticmethod]
    fn read(path: PathBuf, job: Job) -> PyResult<Self> {
        job.run(|monitor| read_database(Source::open(path, monitor)?)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.size().sequences
    }

    fn residues(&self) -> usize {
        self.0.size().residues
    }

    fn names(&self) -> Vec<std::borrow::Cow<'_, str>> {
        self.0.names().collect()
    }

    fn letters(&self) -> Vec<String> {
        self.0.sequences().collect()
    }
}

#[pyclass(frozen, module = "parsimotif._native")]
pub struct SearchQuery(Query);

#[pymethods]
impl SearchQuery {
    #[staticmethod]
    fn from_sequence(name: &str, letters: &str) -> PyResult<Self> {
        Query::from_sequence(name, letters).or_raise().map(Self)
    }

    #[staticmethod]
    fn from_alignment(rows: &AlignedRows) -> PyResult<Self> {
        Query::from_alignment(&rows.0).or_raise().map(Self)
    }

    #[staticmethod]
    fn from_profile(profile: &Pssm) -> PyResult<Self> {
        Query::from_profile(profile.0.clone()).or_raise().map(Self)
    }

    #[staticmethod]
    fn read(path: PathBuf, job: Job<'_>) -> PyResult<Vec<Object<'_>>> {
        let queries = job.run(|monitor| read_queries(Source::open(path, monitor)?))?;
        queries
            .into_iter()
            .map(|query| or_exception(job.py(), query.or_raise().map(Self)))
            .collect()
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn depth(&self) -> usize {
        self.0.alignment().rows().len()
    }

    /// What it was made from.
    fn source(&self) -> (AlignedRows, Option<Pssm>) {
        (AlignedRows(self.0.alignment().clone().into()), self.0.profile().cloned().map(Pssm))
    }
}

#[derive(FromPyObject)]
pub enum DatabaseArgument {
    Proteins(Py<Proteins>),
    Path(PathBuf),
}

/// The queries and the options of a `parsimotif._options.ProteinSearchOptions`.
fn request(queries: &[Py<SearchQuery>], given: &Object) -> PyResult<(Vec<Query>, Options)> {
    let pseudocounts = parse(given.get_item("pseudocounts")?.str()?.to_str()?)?;
    let options =
        from_items!(given => Options { iterations, evalue, inclusion, filter; pseudocounts });
    options.check().or_raise()?;
    Ok((queries.iter().map(|query| query.get().0.clone()).collect(), options))
}

/// For each query, the fields of a `parsimotif.SearchResult` or an exception.
#[pyfunction]
pub fn search_many<'py>(
    queries: Vec<Py<SearchQuery>>,
    database: DatabaseArgument,
    given: Object,
    job: Job<'py>,
) -> PyResult<Vec<Object<'py>>> {
    let (queries, options) = request(&queries, &given)?;
    let outcomes = job.run(|monitor: &dyn Monitor| match &database {
        DatabaseArgument::Proteins(proteins) => {
            search::search_many(&queries, &proteins.get().0, &options, monitor)
        }
        DatabaseArgument::Path(path) => {
            search::search_many(&queries, &DatabaseFile::open(path, monitor)?, &options, monitor)
        }
    })?;
    let convert = |(query, outcome): (&Query, Result<Outcome>)| {
        job.py().check_signals()?;
        or_exception(job.py(), outcome.or_raise().and_then(|found| fields(job.py(), query, found)))
    };
    queries.iter().zip(outcomes).map(convert).collect()
}

fn fields<'py>(py: Python<'py>, query: &Query, outcome: Outcome) -> PyResult<Dict<'py>> {
    let (hits, residues, mut table) = (&outcome.hits, outcome.profile.query(), Vec::new());
    write_hits(&mut table, query.name(), &outcome)?;
    let whole = |of: fn(&Hit) -> usize| signed(py, hits.iter().map(of));
    let real = |of: &dyn Fn(&Hit) -> f64| PyArray1::from_iter(py, hits.iter().map(of));
    let side = |side: usize| -> Vec<String> {
        let text = |hit: &Hit| hit.columns(&residues).map(|pair| char::from(pair[side])).collect();
        hits.iter().map(text).collect()
    };
    let hits = dict!(py;
        target: whole(|hit| hit.target),
        name: hits.iter().map(|hit| &*hit.name).collect::<Vec<_>>(),
        evalue: real(&|hit| hit.evalue),
        bits: real(&|hit| hit.bits),
        query_start: whole(|hit| hit.query_range.start),
        query_end: whole(|hit| hit.query_range.end),
        target_start: whole(|hit| hit.target_range.start),
        target_end: whole(|hit| hit.target_range.end),
        identity: real(&|hit| hit.tally(&residues).identity()),
        query_aligned: side(0),
        target_aligned: side(1),
    );
    Ok(dict!(py, outcome => rounds, converged;
        name: query.name(),
        hits: hits,
        table: PyBytes::new(py, &table),
        profile: Pssm(outcome.profile),
        alignment: AlignedRows(outcome.alignment.into()),
    ))
}

/// A query's profiles, each with its format, and its alignment.
type Paths = (Vec<(PathBuf, String)>, Option<PathBuf>);

/// The command's work. Returns the failures by query, and the number of searches that did not converge.
#[pyfunction]
pub fn search_to_files(
    queries: Vec<Py<SearchQuery>>,
    database: PathBuf,
    given: Object,
    table: PathBuf,
    paths: Vec<Paths>,
    job: Job,
) -> PyResult<(Vec<(usize, PyErr)>, usize)> {
    let (queries, options) = request(&queries, &given)?;
    let files = paths.into_iter().map(|(profiles, alignment)| {
        let profiles = profiles.into_iter().map(|(path, format)| Ok((path, parse(&format)?)));
        Ok(Files { profiles: profiles.collect::<PyResult<_>>()?, alignment })
    });
    let files: Vec<_> = files.collect::<PyResult<_>>()?;
    let summary = job.run(|monitor| {
        let mut report = Report::create(table)?;
        let database = DatabaseFile::open(database, monitor)?;
        search::search_each(&queries, &database, &options, monitor, |first, outcomes| {
            report.add(&queries[first..], &files[first..], outcomes)
        })?;
        report.finish()
    })?;
    let failures = summary.failures.into_iter().map(|(at, error)| (at, exception(error)));
    Ok((failures.collect(), summary.unconverged))
}
