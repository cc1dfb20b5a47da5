//! NumPy's arrays to the library's, and back.

use crate::errors::OrRaise;
use heatbath::Array;
use numpy::{
    Element, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

/// A column of a table, in one of the three forms that the Python side gives it.
#[derive(FromPyObject)]
pub enum GivenColumn<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
    Text(Vec<String>),
}

/// Copies an array of any layout, whose elements must have the type `T` already.
pub fn from_numpy<T: Element + Copy>(array: &Bound<PyAny>) -> PyResult<Array<T>> {
    let array = array.cast::<PyArrayDyn<T>>()?.try_readonly()?;
    let values = match array.as_slice() {
        Ok(values) if array.is_c_contiguous() => values.to_vec(),
        _ => array.as_array().iter().copied().collect(),
    };
    Array::new(array.shape().to_vec(), values).or_raise()
}

/// Hands an array's memory to NumPy, without a copy.
pub fn into_numpy<T: Element>(py: Python<'_>, array: Array<T>) -> PyResult<Bound<'_, PyAny>> {
    let shape = array.shape().to_vec();
    let flat = PyArray1::from_vec(py, array.into_values());
    Ok(flat.reshape(shape)?.into_any())
}
