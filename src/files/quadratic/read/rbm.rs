//! A restricted Boltzmann machine as NumPy's .npz: E = -a.v - b.h - v'Wh, with the visible units first.

use crate::files::input::NpyFile;
use crate::quadratic::{Domain, Format, Meaning, Model, Quantity};
use crate::{Error, Result};
use std::path::Path;

pub(super) fn read(path: &Path, meaning: Option<Meaning>) -> Result<Model> {
    let weights = NpyFile::in_archive(path, "W")?;
    let visible_biases = NpyFile::in_archive(path, "a")?;
    let hidden_biases = NpyFile::in_archive(path, "b")?;
    let visible_units: usize = visible_biases.shape().iter().product();
    let hidden_units: usize = hidden_biases.shape().iter().product();

    // Libraries differ in the order of W's axes. Only one can fit, unless both layers have one size.
    let shape = weights.shape();
    let sizes = [visible_units, hidden_units];
    let visible_axis = if shape == sizes {
        0
    } else if shape == [hidden_units, visible_units] {
        1
    } else {
        let cause = format!("W has shape {shape:?}, but a and b have {sizes:?} entries");
        return Err(Error::in_file(path, cause));
    };
    let hidden_axis = 1 - visible_axis;

    let mut terms = Vec::new();
    for biases in [visible_biases, hidden_biases] {
        biases.visit(|_, bias| {
            let unit = terms.len();
            terms.push((unit, unit, -bias));
            Ok(())
        })?;
    }
    weights.visit(|indices, weight| {
        let visible = indices[visible_axis];
        let hidden = visible_units + indices[hidden_axis];
        terms.push((visible, hidden, -weight));
        Ok(())
    })?;

    let domain = match meaning {
        Some(Meaning::Ising) => Domain::Spin,
        _ => Domain::Binary,
    };
    let ids = (0..(visible_units + hidden_units) as i64).collect();
    let mut model = Model::new(domain, ids, 0.0, terms)?;
    model.format = Some(Format::Rbm);
    model.quantity = Quantity::Energy;
    Ok(model)
}
