//! Reads models, clamps and constraints from files.

mod bqpjson;
mod lines;
mod rbm;
mod text;

use super::{Domain, Model};
use crate::error::require;
use crate::files::input::{Table, excerpt, read_text};
use crate::{Error, Result};
use lines::lines;
use std::path::Path;

/// A file's layout. The conventions of each are in docs/quadratic.md.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the format of that name")]
pub enum Format {
    Gset,
    BiqMac,
    OrLibrary,
    Qbsolv,
    Coo,
    MatrixMarket,
    BqpJson,
    Rbm,
}

impl Format {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Gset => "Gset",
            Self::BiqMac => "Biq Mac",
            Self::OrLibrary => "OR-Library",
            Self::Qbsolv => "qbsolv",
            Self::Coo => "COO",
            Self::MatrixMarket => "Matrix Market",
            Self::BqpJson => "bqpjson",
            Self::Rbm => "restricted Boltzmann machine",
        }
    }
}

/// What the numbers of a COO, Matrix Market or .npz file stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The weights of a graph's edges.
    MaxCut,
    /// Coefficients of variables that are 0 or 1.
    Qubo,
    /// Couplings of spins, with their fields on the diagonal.
    Ising,
}

/// Needed only where a file leaves doubt.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The layout.
    pub format: Option<Format>,
    /// What the numbers stand for.
    pub meaning: Option<Meaning>,
    /// Which of an OR-Library file's problems, from 1.
    pub problem: Option<usize>,
}

impl Model {
    /// Reads a model in any [`Format`].
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let mut model = read(path, options).map_err(|error| {
            if let Error::Invalid(cause) = error {
                Error::in_file(path, cause)
            } else {
                error
            }
        })?;
        let format = model.format.unwrap_or(Format::Coo);
        let is_open = matches!(format, Format::Coo | Format::MatrixMarket)
            || (format == Format::Rbm && options.meaning != Some(Meaning::MaxCut));
        require!(
            options.meaning.is_none() || is_open,
            "--as does not apply: this file was read as {}",
            model.description()
        );
        require!(
            format == Format::OrLibrary || options.problem.is_none_or(|problem| problem == 1),
            "a {} file holds one problem",
            format.name()
        );
        model.paths.push(path.into());
        Ok(model)
    }

    /// Adds the clamps of a table with a variable's id and its value in each row.
    pub fn read_clamps(&mut self, path: &Path) -> Result<()> {
        let table = Table::read(path, 2)?;
        let columns = table
            .column(&["variable", "id", "unit"])
            .zip(table.column(&["value"]))
            .or((table.width() == 2).then_some((0, 1)));
        let (id, value) =
            columns.ok_or_else(|| Error::in_file(path, "needs two columns: variable and value"))?;
        for row in table.rows() {
            let variable = row
                .whole(id)
                .and_then(|id| self.ids.binary_search(&id).ok());
            let variable = variable.ok_or_else(|| {
                row.error(format!(
                    "the model has no variable {}",
                    excerpt(row.text(id))
                ))
            })?;
            let number = row.number(value)?;
            if number != 1.0 && number != f64::from(self.domain.value(false)) {
                return Err(row.error(if self.domain == Domain::Spin {
                    "a spin is -1 or 1"
                } else {
                    "a binary variable is 0 or 1"
                }));
            }
            self.restrictions.clamps.push((variable, number == 1.0));
        }
        self.paths.push(path.into());
        Ok(())
    }

    /// Adds groups from lines of `one-hot` or `permutation`, followed by ids and inclusive ranges such as `0..9`.
    pub fn read_constraints(&mut self, path: &Path) -> Result<()> {
        for line in lines(path, &read_text(path)?) {
            let mut words = line.words().flat_map(|word| word.split(','));
            let kind = words
                .next()
                .unwrap_or_default()
                .trim_end_matches(':')
                .to_ascii_lowercase()
                .replace(['-', '_'], "");
            let index = |word: &str| {
                let index = word
                    .parse()
                    .ok()
                    .and_then(|id| self.ids.binary_search(&id).ok());
                index.ok_or_else(|| {
                    line.error(format!("the model has no variable {}", excerpt(word)))
                })
            };
            let mut group = Vec::new();
            for word in words {
                let (first, last) = word.split_once("..").unwrap_or((word, word));
                let range = index(first)?..=index(last)?;
                if range.is_empty() {
                    return Err(line.error(format!("the range {} must rise", excerpt(word))));
                }
                group.extend(range);
                if group.len() > self.ids.len() {
                    return Err(line.error("names a variable twice"));
                }
            }
            match kind.as_str() {
                "onehot" if !group.is_empty() => self.restrictions.one_hot.push(group),
                "permutation" if !group.is_empty() && group.len().isqrt().pow(2) == group.len() => {
                    self.restrictions.permutations.push(group)
                }
                _ => {
                    return Err(line.error(
                        "a line is 'one-hot' with some ids, or 'permutation' with a square number of them, row by row",
                    ));
                }
            }
        }
        self.paths.push(path.into());
        Ok(())
    }
}

fn read(path: &Path, options: &ReadOptions) -> Result<Model> {
    let is_archive = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npz"));
    if options
        .format
        .map_or(is_archive, |format| format == Format::Rbm)
    {
        return rbm::read(path, options.meaning);
    }
    let text = read_text(path)?;
    match options
        .format
        .map_or(text.trim_start().starts_with('{'), |format| {
            format == Format::BqpJson
        }) {
        true => bqpjson::read(path, &text),
        false => text::read(path, &text, options),
    }
}
