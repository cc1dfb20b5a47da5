//! A restricted Boltzmann machine as NumPy's .npz: E = -a.v - b.h - v'Wh, visible units first.

use super::{Format, Meaning};
use crate::files::input::Array;
use crate::quadratic::{Domain, Model};
use crate::{Error, Result};
use std::path::Path;

pub(super) fn read(path: &Path, meaning: Option<Meaning>) -> Result<Model> {
    let (weights, visible, hidden) = (
        Array::in_archive(path, "W")?,
        Array::in_archive(path, "a")?,
        Array::in_archive(path, "b")?,
    );
    let count = |biases: &Array| biases.shape().iter().product::<usize>();
    let (shape, sizes) = (weights.shape(), [count(&visible), count(&hidden)]);
    // Libraries differ, but only one way round can fit, unless both layers have one size.
    let is_turned = shape != sizes;
    if is_turned && shape != [sizes[1], sizes[0]] {
        return Err(Error::in_file(
            path,
            format!("W has shape {shape:?}, but a and b have {sizes:?} entries"),
        ));
    }
    let mut terms = Vec::new();
    for biases in [visible, hidden] {
        biases.for_each(|_, bias| {
            terms.push((terms.len(), terms.len(), -bias));
            Ok(())
        })?;
    }
    weights.for_each(|at, weight| {
        terms.push((
            at[usize::from(is_turned)],
            sizes[0] + at[usize::from(!is_turned)],
            -weight,
        ));
        Ok(())
    })?;
    let domain = if meaning == Some(Meaning::Ising) {
        Domain::Spin
    } else {
        Domain::Binary
    };
    let model = Model::new(
        domain,
        (0..(sizes[0] + sizes[1]) as i64).collect(),
        0.0,
        terms,
    )?;
    Ok(Model {
        format: Some(Format::Rbm),
        objective: "energy",
        ..model
    })
}
