//! The crate's errors as Python exceptions.

use parsimotif::Error;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::convert::Object;

pyo3::import_exception!(parsimotif.errors, FormatError);

/// Turns the crate's result into Python's.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for parsimotif::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

/// The exception that stands for an error of the crate.
pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::Io { path, source } => {
            // PyO3 picks the subclass, such as FileNotFoundError, from the error's kind.
            let subclass = PyErr::from(std::io::Error::from(source.kind()));
            let text = source.to_string();
            let reason = text.split(" (os error").next().unwrap_or_default().to_owned();
            match source.raw_os_error() {
                None if source.kind() == std::io::ErrorKind::InvalidInput => {
                    PyValueError::new_err(format!("{path:?}: {reason}"))
                }
                Some(code) if cfg!(unix) => PyOSError::new_err((code, reason, path.clone())),
                code => Python::attach(|py| {
                    PyErr::from_type(subclass.get_type(py), (code, reason, path.clone()))
                }),
            }
        }
        Error::Format { path, line, .. } => {
            FormatError::new_err((error.to_string(), path.clone(), *line))
        }
        Error::Memory(_) => PyMemoryError::new_err(()),
        Error::NoRoom { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// A value, or the exception that says why there is none.
pub fn or_exception<'py, T: IntoPyObject<'py>>(
    py: Python<'py>,
    value: PyResult<T>,
) -> PyResult<Object<'py>> {
    value.map_or_else(|error| error.into_bound_py_any(py), |value| value.into_bound_py_any(py))
}
