//! Conversions that several bindings share.

use numpy::ndarray::Dimension;
use numpy::{Element, PyArray};
use parsimotif::{Alphabet, Background, Error};
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// Reads an option that the crate knows by name.
pub fn parse<T: std::str::FromStr<Err = Error>>(name: &str) -> PyResult<T> {
    name.parse().or_raise()
}

pub fn optional_alphabet(name: Option<&str>) -> PyResult<Option<Alphabet>> {
    name.map(parse).transpose()
}

/// The background of letter frequencies that the caller gave as the argument `name`.
pub fn background(name: &'static str, alphabet: &Alphabet, values: &[f64]) -> PyResult<Background> {
    let renamed = |error| match error {
        Error::Argument { message, .. } => Error::Argument { name, message },
        other => other,
    };
    Background::new(alphabet, values).map_err(renamed).or_raise()
}

/// An array to be filled. Where memory runs out this raises, and other ways end the process.
pub fn empty_array<'py, T: Element, D: Dimension>(
    py: Python<'py>,
    shape: &[usize],
) -> PyResult<Bound<'py, PyArray<T, D>>> {
    Ok(py.import("numpy")?.call_method1("empty", (shape, T::get_dtype(py)))?.extract()?)
}

/// An alphabet's name and its letters.
#[pyfunction]
pub fn alphabet(name: &str) -> PyResult<(String, String)> {
    let alphabet: Alphabet = parse(name)?;
    Ok((alphabet.name().to_owned(), alphabet.letters().to_owned()))
}
