//! Reads a model's TOML file and its table of data, and gives the builder's errors their line numbers.

use super::build::build_model;
use super::description::{Columns, Declaration, Description, DescriptionError, Entry};
use super::model::Model;
use crate::files::input::{Table, parse_toml, read_text};
use crate::{Error, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Spanned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

impl Model {
    /// Reads a TOML file. Its `data`, which the argument replaces, is looked for beside it.
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Self> {
        parse_model(path, &read_text(path)?, data)
    }
}

impl std::str::FromStr for Model {
    type Err = Error;

    /// A `data` file is looked for in the working folder.
    fn from_str(text: &str) -> Result<Self> {
        parse_model(Path::new("model"), text, None)
    }
}

fn parse_model(path: &Path, text: &str, other_data: Option<&Path>) -> Result<Model> {
    let file: File = parse_toml(path, text)?;
    let data_path = match (other_data, &file.data) {
        (Some(other), _) => Some(other.to_owned()),
        (None, Some(named)) => Some(path.with_file_name("").join(named)),
        (None, None) => None,
    };

    let mut paths = vec![path.to_owned()];
    let mut data_text = String::new();
    let mut table = None;
    if let Some(data_path) = data_path {
        data_text = read_text(&data_path)?;
        table = Some(Table::with_header(&data_path, &data_text)?);
        paths.push(data_path);
    }

    let data = table.as_ref().map(|table| table as &dyn Columns);
    let model = build_model(&file.description(), data)
        .map_err(|error| file.locate_error(error, path, text))?;

    let data_digest = xxh3_64_with_seed(data_text.as_bytes(), 0);
    Ok(Model {
        paths,
        digest: xxh3_64_with_seed(text.as_bytes(), data_digest),
        ..model
    })
}

/// A [`Description`] with the place of each entry in the text, and the path of its data.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    log_density: Option<Spanned<String>>,
    log_likelihood: Option<Spanned<String>>,
    cost: Option<Spanned<String>>,
    data: Option<PathBuf>,
    #[serde(default)]
    blocks: Vec<Spanned<Vec<String>>>,
    variables: IndexMap<String, Spanned<Declaration>>,
    #[serde(default, alias = "constants")]
    define: IndexMap<String, Spanned<toml::Value>>,
    #[serde(default)]
    conditionals: IndexMap<String, Spanned<String>>,
}

impl File {
    fn description(&self) -> Description {
        Description {
            log_density: self.log_density.as_ref().map(without_span),
            log_likelihood: self.log_likelihood.as_ref().map(without_span),
            cost: self.cost.as_ref().map(without_span),
            blocks: self.blocks.iter().map(without_span).collect(),
            variables: without_spans(&self.variables),
            define: without_spans(&self.define),
            conditionals: without_spans(&self.conditionals),
        }
    }

    /// The bytes of the text that an entry was read from.
    fn span(&self, entry: &Entry) -> Option<Range<usize>> {
        match entry {
            Entry::LogDensity => self.log_density.as_ref().map(Spanned::span),
            Entry::LogLikelihood => self.log_likelihood.as_ref().map(Spanned::span),
            Entry::Cost => self.cost.as_ref().map(Spanned::span),
            Entry::Block(index) => self.blocks.get(*index).map(Spanned::span),
            Entry::Variable(name) => self.variables.get(name).map(Spanned::span),
            Entry::Definition(name) => self.define.get(name).map(Spanned::span),
            Entry::Conditional(name) => self.conditionals.get(name).map(Spanned::span),
        }
    }

    fn locate_error(&self, error: DescriptionError, path: &Path, text: &str) -> Error {
        let Some(span) = error.entry.as_ref().and_then(|entry| self.span(entry)) else {
            return Error::in_file(path, error);
        };
        let line = 1 + text[..span.start].matches('\n').count();
        Error::at_line(path, line, error)
    }
}

fn without_span<T: Clone>(value: &Spanned<T>) -> T {
    value.get_ref().clone()
}

fn without_spans<T: Clone>(entries: &IndexMap<String, Spanned<T>>) -> IndexMap<String, T> {
    entries
        .iter()
        .map(|(name, value)| (name.clone(), without_span(value)))
        .collect()
}

impl Columns for Table {
    fn headings(&self) -> &[String] {
        self.header().unwrap_or_default()
    }

    fn row_count(&self) -> usize {
        self.height()
    }

    fn numbers(&self, column: usize) -> std::result::Result<Arc<[f64]>, String> {
        self.rows()
            .map(|row| row.number(column).map_err(|error| error.to_string()))
            .collect()
    }
}
