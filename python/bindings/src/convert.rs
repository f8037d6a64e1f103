//! Conversions that several bindings share.

use std::str::FromStr;

use numpy::ndarray::Dimension;
use numpy::{Element, PyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use parsimotif::{Alphabet, Error};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::OrRaise;

pub type Object<'py> = Bound<'py, PyAny>;
pub type Dict<'py> = Bound<'py, PyDict>;
pub type Matrix<'py, T = f64> = Bound<'py, PyArray2<T>>;
pub type Rows<'py> = PyReadonlyArray2<'py, f64>;
pub type Values<'py, T = f64> = PyReadonlyArray1<'py, T>;
pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;

/// `dict!(py, source => a, b; c: value)` holds `source.a`, `source.b` and `value` by those names.
macro_rules! dict {
    ($py:expr $(, $source:expr => $($field:ident),*)?; $($name:ident: $value:expr),* $(,)?) => {{
        let dict = pyo3::types::PyDict::new($py);
        $($(dict.set_item(pyo3::intern!($py, stringify!($field)), &$source.$field)?;)*)?
        $(dict.set_item(pyo3::intern!($py, stringify!($name)), $value)?;)*
        dict
    }};
}

/// `from_items!(given => Type { a, b; c: value })` takes `a` and `b` from the dictionary `given`.
macro_rules! from_items {
    ($given:expr => $type:ident { $($field:ident),*; $($rest:tt)* }) => {
        $type { $($field: $given.get_item(stringify!($field))?.extract()?,)* $($rest)* }
    };
}

pub(crate) use {dict, from_items};

/// A copy of an attribute that is an array of one axis.
pub fn vector<T: Element + Clone>(object: &Object, name: &str) -> PyResult<Vec<T>> {
    Ok(object.getattr(name)?.extract::<Values<T>>()?.as_array().to_vec())
}

/// [`vector`] for indices, which NumPy holds signed.
pub fn indices(object: &Object, name: &str) -> PyResult<Vec<usize>> {
    Ok(vector::<i64>(object, name)?.into_iter().map(|index| index as usize).collect())
}

/// The reverse of [`indices`].
pub fn signed(py: Python<'_>, indices: impl IntoIterator<Item = usize>) -> Vector<'_, i64> {
    PyArray1::from_iter(py, indices.into_iter().map(|index| index as i64))
}

/// Reads an option that the crate knows by name.
pub fn parse<T: FromStr<Err = Error>>(name: &str) -> PyResult<T> {
    name.parse().or_raise()
}

pub fn parse_optional<T: FromStr<Err = Error>>(name: Option<&str>) -> PyResult<Option<T>> {
    name.map(parse).transpose()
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

#[pyfunction]
pub fn is_nucleotide(alphabet: &str) -> PyResult<bool> {
    Ok(parse::<Alphabet>(alphabet)?.is_nucleotide())
}

#[pyfunction]
pub fn alphabet_for_sequences(of_motifs: Option<&str>) -> PyResult<Option<String>> {
    let alphabet = parse_optional::<Alphabet>(of_motifs)?.and_then(|own| own.for_sequences());
    Ok(alphabet.map(|alphabet| alphabet.name().to_owned()))
}
