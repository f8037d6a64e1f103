//! Bindings of `parsimotif::Sequences`.

use std::path::PathBuf;
use std::sync::Mutex;

use numpy::{PyArray1, PyReadonlyArray1, ToPyArray};
use parsimotif::io::{self, SequenceReader, Source};
use parsimotif::{Sequences, SequencesBuilder};
use pyo3::exceptions::{PyIndexError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::convert::{self, optional_alphabet, parse};
use crate::errors::OrRaise;
use crate::job::Job;

/// Letters that are encoded in less time than it takes to wake a thread.
const FEW_LETTERS: usize = 1 << 16;

/// The store behind a `parsimotif.Sequences`.
#[pyclass(frozen, module = "parsimotif._native")]
pub struct Encoded(pub Sequences);

#[pymethods]
impl Encoded {
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, alphabet: Option<&str>, job: Job) -> PyResult<Self> {
        let alphabet = optional_alphabet(alphabet)?;
        job.run(py, |monitor| io::read_sequences(Source::open(path, monitor)?, alphabet)).map(Self)
    }

    #[staticmethod]
    fn from_texts(
        py: Python<'_>,
        texts: Vec<PyBackedStr>,
        names: Option<Vec<PyBackedStr>>,
        alphabet: Option<&str>,
        job: Job,
    ) -> PyResult<Self> {
        let mut builder = SequencesBuilder::new(optional_alphabet(alphabet)?);
        let encode = |monitor: &dyn parsimotif::Monitor| {
            for text in &texts {
                monitor.check()?;
                builder.push_watched("", text.as_bytes(), monitor)?;
            }
            named(builder.finish_watched(monitor)?, &names)
        };
        if texts.iter().map(|text| text.len()).sum::<usize>() < FEW_LETTERS {
            return encode(&parsimotif::Silent).or_raise();
        }
        job.run(py, encode)
    }

    #[staticmethod]
    fn from_codes(
        codes: PyReadonlyArray1<'_, u8>,
        lengths: PyReadonlyArray1<'_, i64>,
        names: Option<Vec<PyBackedStr>>,
        alphabet: &str,
        lower_case: &[u8],
    ) -> PyResult<Self> {
        let lengths = lengths.as_array().into_iter().map(|&length| length as usize);
        Sequences::from_codes(parse(alphabet)?, codes.as_array().to_vec(), lengths)
            .and_then(|sequences| {
                named(sequences.with_lower_case_bits(lower_case.to_vec()), &names)
            })
            .or_raise()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn alphabet(&self) -> &str {
        self.0.alphabet().name()
    }

    fn names(&self) -> Vec<std::borrow::Cow<'_, str>> {
        (0..self.0.len()).map(|index| self.0.name(index)).collect()
    }

    fn lengths<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.iter().map(|codes| codes.len() as i64))
    }

    fn codes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        self.0.all_codes().to_pyarray(py)
    }

    fn text(&self, index: usize) -> PyResult<String> {
        Ok(self.0.alphabet().decode(self.0.get(index).ok_or_else(|| PyIndexError::new_err(index))?))
    }

    fn lower_case(&self) -> &[u8] {
        self.0.lower_case_bits()
    }

    fn letter_counts(&self, py: Python<'_>) -> Vec<u64> {
        py.detach(|| self.0.letter_counts())
    }
}

/// A FASTA or FASTQ file that is read a few records at a time.
#[pyclass(module = "parsimotif._native")]
struct BatchReader(Mutex<SequenceReader<'static>>);

#[pymethods]
impl BatchReader {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, alphabet: Option<&str>) -> PyResult<Self> {
        let alphabet = optional_alphabet(alphabet)?;
        let open = || SequenceReader::new(Source::open(path, &parsimotif::Silent)?, alphabet);
        py.detach(open).map(|reader| Self(Mutex::new(reader))).or_raise()
    }

    fn read(&mut self, py: Python<'_>, letters: usize) -> PyResult<Option<Encoded>> {
        let reader = self.0.get_mut().map_err(|_| PyRuntimeError::new_err("a read failed"))?;
        Ok(py.detach(|| reader.read_batch(letters)).or_raise()?.map(Encoded))
    }
}

fn named(sequences: Sequences, names: &Option<Vec<PyBackedStr>>) -> parsimotif::Result<Encoded> {
    match names {
        Some(names) => sequences.with_names(names).map(Encoded),
        None => Ok(Encoded(sequences)),
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(convert::alphabet, module)?)?;
    module.add_class::<BatchReader>()?;
    module.add_class::<Encoded>()
}
