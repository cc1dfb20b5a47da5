//! Reads a call's keywords into the library's structs of options, by the names of their fields.
//!
//! The Python side has left out those that are `None`, and made the rest plain values or NumPy arrays.

use crate::arrays::from_numpy;
use crate::errors::exception;
use heatbath::{Array, Error, parse_numbers};
use numpy::{Element, PyUntypedArray};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use pythonize::{Depythonizer, PythonizeError, depythonize, pythonize};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The keywords of one call. Those that are not plain values must be taken out before a struct is read.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

/// Flattening makes serde go by each value's own type. Otherwise any object would do for a `bool`.
#[derive(Deserialize)]
struct Strictly<T> {
    #[serde(flatten)]
    options: T,
}

impl<'py> Keywords<'py> {
    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    /// Whether a keyword was given, and has not been taken out.
    pub fn has(&self, name: &str) -> PyResult<bool> {
        self.0.contains(name)
    }

    /// Takes a keyword out, whatever its type.
    pub fn take(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.take_if(name, |_| true)
    }

    /// Takes a keyword out, as any type that Python's values convert to.
    pub fn take_as<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        match self.take(name)? {
            Some(value) => value.extract().map(Some).map_err(Into::into),
            None => Ok(None),
        }
    }

    /// Takes a keyword out, as a type that serde reads. An error begins with `subject` and the faulty item's path.
    pub fn take_described<T: DeserializeOwned>(
        &self,
        name: &str,
        subject: &str,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.take(name)? else {
            return Ok(None);
        };
        serde_path_to_error::deserialize(&mut Depythonizer::from_object(&value))
            .map(Some)
            .map_err(|cause| PyValueError::new_err(format!("{subject}: {cause}")))
    }

    /// Takes a keyword out if it is `True` or `False`, and tells whether it was `True`.
    pub fn take_switch(&self, name: &str) -> PyResult<bool> {
        match self.take_if(name, Bound::is_instance_of::<PyBool>)? {
            Some(switch) => switch.extract(),
            None => Ok(false),
        }
    }

    /// Takes a keyword out if it is a string.
    pub fn take_text(&self, name: &str) -> PyResult<Option<String>> {
        match self.take_if(name, Bound::is_instance_of::<PyString>)? {
            Some(text) => text.extract().map(Some),
            None => Ok(None),
        }
    }

    /// Takes a keyword out if it is an array.
    pub fn take_array<T: Element + Copy>(&self, name: &str) -> PyResult<Option<Array<T>>> {
        match self.take_if(name, Bound::is_instance_of::<PyUntypedArray>)? {
            Some(array) => from_numpy(&array).map(Some),
            None => Ok(None),
        }
    }

    fn take_if(
        &self,
        name: &str,
        is_wanted: impl Fn(&Bound<'py, PyAny>) -> bool,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let value = self.0.get_item(name)?.filter(is_wanted);
        if value.is_some() {
            self.0.del_item(name)?;
        }
        Ok(value)
    }

    /// Fills a struct whose fields all have defaults. Keywords for which it has no field are passed over.
    pub fn read<T: DeserializeOwned>(&self) -> PyResult<T> {
        if let Ok(options) = deserialize(&self.0) {
            return Ok(options);
        }
        // Serde's error does not tell which keyword is at fault, so each is tried alone.
        let accepted = PyDict::new(self.py());
        for (name, value) in &self.0 {
            accepted.set_item(&name, accepted_form::<T>(&name.to_string(), value)?)?;
        }
        deserialize(&accepted).map_err(|cause| PyValueError::new_err(cause.to_string()))
    }
}

fn deserialize<T: DeserializeOwned>(keywords: &Bound<PyDict>) -> Result<T, PythonizeError> {
    let strict: Strictly<T> = depythonize(keywords)?;
    Ok(strict.options)
}

/// The value itself, or else the first of its other forms that the field of `T` takes.
fn accepted_form<'py, T: DeserializeOwned>(
    name: &str,
    value: Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let alone = PyDict::new(value.py());
    alone.set_item(name, &value)?;
    let Err(cause) = deserialize::<T>(&alone) else {
        return Ok(value);
    };
    for form in other_forms(&value)? {
        alone.set_item(name, &form)?;
        if deserialize::<T>(&alone).is_ok() {
            return Ok(form);
        }
    }
    Err(exception(refusal(name, &value, &cause.to_string())))
}

/// What a value would also mean on the command line, where `0.1` can be a list and `1:3:5` is one.
fn other_forms<'py>(value: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let py = value.py();
    let mut forms = Vec::new();
    if let Ok(text) = value.extract::<String>() {
        if let Ok(json) = serde_json::from_str::<serde_json::Value>(&text) {
            forms.push(pythonize(py, &json)?);
        }
        if let Ok(numbers) = parse_numbers(&text) {
            forms.push(pythonize(py, &numbers)?);
        }
    } else if value.is_exact_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() {
        forms.push(PyList::new(py, [value])?.into_any());
        forms.push(value.str()?.into_any());
    }
    Ok(forms)
}

/// Puts serde's complaint, which names Rust's types, in Python's terms.
fn refusal(name: &str, value: &Bound<PyAny>, complaint: &str) -> Error {
    // The library's own errors come through serde as text, and may name the option already.
    if complaint.starts_with('`') {
        return Error::Invalid(complaint.into());
    }
    let Some((found, expected)) = complaint.rsplit_once(", expected ") else {
        return Error::unusable(name, complaint);
    };
    let expected = match expected {
        "u32" => "a whole number from 0 to 2**32 - 1",
        "u64" | "usize" => "a whole number from 0 to 2**64 - 1",
        "any value" => "a number that fits in 64 bits",
        "f64" => "a number",
        "a boolean" => "True or False",
        "a sequence" => "a list",
        "path string" => "a path",
        "string or map" => "a string",
        other => other,
    };
    // A list or dict may be long, and the fault may lie with one of its items.
    if value.is_instance_of::<PyList>() || value.is_instance_of::<PyDict>() {
        return Error::unusable(name, format!("{found}, where {expected} belongs"));
    }
    Error::must_be(name, format!("{expected}, not {value:?}"))
}
