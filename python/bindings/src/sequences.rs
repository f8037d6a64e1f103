//! Bindings of `parsimotif::Sequences`.

use std::path::PathBuf;
use std::sync::Mutex;

use numpy::{PyReadonlyArray1, ToPyArray};
use parsimotif::io::{self, SequenceReader, Source};
use parsimotif::{Sequences, SequencesBuilder, Strand};
use pyo3::exceptions::{PyIndexError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString};

use crate::convert::{Vector, parse, parse_optional, signed};
use crate::errors::OrRaise;
use crate::job::Job;

/// Letters that are encoded within a millisecond or so, which is not worth releasing the GIL for.
const FEW_LETTERS: usize = 1 << 20;

/// The store behind a `parsimotif.Sequences`.
#[pyclass(frozen, module = "parsimotif._native")]
pub struct Encoded(pub Sequences);

#[pymethods]
impl Encoded {
    #[staticmethod]
    fn read(path: PathBuf, alphabet: Option<&str>, job: Job) -> PyResult<Self> {
        let alphabet = parse_optional(alphabet)?;
        job.run(|monitor| io::read_sequences(Source::open(path, monitor)?, alphabet)).map(Self)
    }

    /// The sequences of a table, and the numbers of one of its columns.
    #[staticmethod]
    fn read_signal(
        path: PathBuf,
        column: &str,
        alphabet: Option<&str>,
        job: Job,
    ) -> PyResult<(Self, Vec<f64>)> {
        let alphabet = parse_optional(alphabet)?;
        let read =
            job.run(|monitor| io::read_signal(Source::open(path, monitor)?, column, alphabet));
        read.map(|(sequences, signal)| (Self(sequences), signal))
    }

    /// Raises `TypeError` at an item that is no `str`.
    #[staticmethod]
    fn from_texts(
        texts: Bound<'_, PyList>,
        names: Option<Vec<PyBackedStr>>,
        alphabet: Option<&str>,
        job: Job,
    ) -> PyResult<Self> {
        let mut builder = SequencesBuilder::new(parse_optional(alphabet)?);
        let mut letters = 0;
        // Each string is copied while it is in the cache, and so is visited once.
        for text in texts.iter() {
            let text = text.cast::<PyString>()?.to_str()?.as_bytes();
            if text.len() >= FEW_LETTERS {
                job.run(|monitor| builder.push_watched("", text, monitor))?;
            } else {
                builder.push("", text).or_raise()?;
            }
            if letters % FEW_LETTERS + text.len() >= FEW_LETTERS {
                job.py().detach(|| ());
                job.py().check_signals()?;
            }
            letters += text.len();
        }
        if letters < FEW_LETTERS {
            return builder.finish().and_then(|sequences| named(sequences, &names)).or_raise();
        }
        job.run(|monitor| named(builder.finish_watched(monitor)?, &names))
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
        let sequences = Sequences::from_codes(parse(alphabet)?, codes.as_array().to_vec(), lengths);
        named(sequences.or_raise()?.with_lower_case_bits(lower_case.to_vec()), &names).or_raise()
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

    fn lengths<'py>(&self, py: Python<'py>) -> Vector<'py, i64> {
        signed(py, self.0.iter().map(<[u8]>::len))
    }

    fn codes<'py>(&self, py: Python<'py>) -> Vector<'py, u8> {
        self.0.all_codes().to_pyarray(py)
    }

    fn text(&self, index: usize) -> PyResult<String> {
        Ok(self.0.alphabet().decode(self.0.get(index).ok_or_else(|| PyIndexError::new_err(index))?))
    }

    fn batch(&self, py: Python<'_>, first: usize, letters: usize) -> PyResult<Self> {
        py.detach(|| self.0.batch(first.min(self.0.len()), letters)).or_raise().map(Self)
    }

    fn turned(&self, py: Python<'_>, strands: PyReadonlyArray1<'_, i8>) -> PyResult<Self> {
        let strands: Vec<_> = strands.as_array().iter().copied().map(Strand::from_sign).collect();
        py.detach(|| self.0.turned(&strands)).or_raise().map(Self)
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
pub struct BatchReader(Mutex<SequenceReader<'static>>);

#[pymethods]
impl BatchReader {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, alphabet: Option<&str>) -> PyResult<Self> {
        let alphabet = parse_optional(alphabet)?;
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
