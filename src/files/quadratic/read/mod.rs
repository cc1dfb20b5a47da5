//! Reads models, clamps and constraints from files.

mod bqpjson;
mod coordinates;
mod gset;
mod lines;
mod matrix_market;
mod options;
mod rbm;
mod restrictions;
mod terms;
mod text;

pub use options::ReadOptions;
pub(super) use restrictions::clamp_is_on;

use crate::files::input::read_text;
use crate::quadratic::{Format, Meaning, Model};
use crate::{Error, Result};
use options::MEANING_OPTION;
use std::path::Path;

impl Model {
    /// Reads a model in any [`Format`].
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        // The model's own checks know no path, so it is added to their errors here.
        let model = read_any_format(path, options).map_err(|error| error.blaming(path))?;
        check_options_apply(&model, options)?;
        Ok(model)
    }

    /// Adds the clamps of a table with a variable's id and its value in each row.
    pub fn read_clamps(&mut self, path: &Path) -> Result<()> {
        restrictions::read_clamps(self, path)
    }

    /// Adds groups from lines of `one-hot` or `permutation`, followed by ids and inclusive ranges
    /// such as `0..9`.
    pub fn read_constraints(&mut self, path: &Path) -> Result<()> {
        restrictions::read_constraints(self, path)
    }
}

fn read_any_format(path: &Path, options: &ReadOptions) -> Result<Model> {
    let is_rbm = match options.format {
        Some(format) => format == Format::Rbm,
        None => path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("npz")),
    };
    if is_rbm {
        return rbm::read(path, options.meaning);
    }

    let text = read_text(path)?;
    let is_json = match options.format {
        Some(format) => format == Format::BqpJson,
        None => text.trim_start().starts_with('{'),
    };
    if is_json {
        bqpjson::read(path, &text)
    } else {
        text::read(path, &text, options)
    }
}

/// Refuses options that the format which was read has ignored.
fn check_options_apply(model: &Model, options: &ReadOptions) -> Result<()> {
    let format = model.format.unwrap_or(Format::Coo);
    if let Some(meaning) = options.meaning {
        let applies = match format {
            Format::Coo | Format::MatrixMarket => true,
            Format::Rbm => meaning != Meaning::MaxCut,
            _ => false,
        };
        if !applies {
            let reason = format!(
                "does not apply, since this file was read as {}",
                model.description()
            );
            return Err(Error::unusable(MEANING_OPTION, reason));
        }
    }
    if format != Format::OrLibrary && options.problem.is_some_and(|problem| problem != 1) {
        let reason = format!("a {} file holds one problem", format.name());
        return Err(Error::unusable("problem", reason));
    }
    Ok(())
}
