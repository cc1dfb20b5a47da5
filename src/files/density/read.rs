//! Reads a model's TOML file and its table of data, and gives the builder's errors their line numbers.

use crate::density::{
    Columns, Data, Declaration, Definition, Description, DescriptionError, Entry, Model,
    build_model,
};
use crate::files::Paths;
use crate::files::input::{Table, parse_toml, read_text};
use crate::{Error, Result};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Spanned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Errors call a model by this name if it was given as text.
const TEXT_NAME: &str = "model";

/// Where a model and its data come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The variables and the formulas.
    pub model: ModelSource,
    /// The data, in place of any that the model's TOML names.
    pub data: Option<DataSource>,
}

/// Where a model's variables and formulas come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ModelSource {
    /// A TOML file. The `data` that it names is looked for beside it.
    File(PathBuf),
    /// The text of such a file. The `data` that it names is looked for in the working folder.
    Text(String),
    /// A description in memory.
    Description(Box<Description>),
}

/// Where a model's data comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DataSource {
    /// A table with a header.
    File(PathBuf),
    /// Columns in memory.
    Columns(Data),
}

impl Source {
    /// A model with this data or, given none, with any that it names itself.
    pub fn new(model: ModelSource, data: Option<DataSource>) -> Self {
        Self { model, data }
    }

    pub(super) fn read(self, paths: &mut Paths) -> Result<Model> {
        let data = match self.data {
            Some(DataSource::File(path)) => Some(DataSource::File(paths.input(path))),
            other => other,
        };
        match self.model {
            ModelSource::File(path) => {
                let real_path = paths.input(&path);
                let toml = Toml::parse(real_path.clone(), read_text(&real_path)?)?;
                let named = || toml.named_data(&path.with_file_name(""), paths);
                toml.build(&LoadedData::new(data.or_else(named))?)
            }
            ModelSource::Text(text) => {
                let toml = Toml::parse(TEXT_NAME.into(), text)?;
                let named = || toml.named_data(Path::new(""), paths);
                toml.build(&LoadedData::new(data.or_else(named))?)
            }
            ModelSource::Description(description) => {
                build_model(&description, &*LoadedData::new(data)?.columns)
                    .map_err(|error| Error::Invalid(error.to_string()))
            }
        }
    }
}

impl Model {
    /// Reads a TOML file. Its `data`, which the argument replaces, is looked for beside it.
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Self> {
        let data = data.map(|path| DataSource::File(path.into()));
        Source::new(ModelSource::File(path.into()), data).read(&mut Paths::default())
    }
}

/// Parses the text of a model's TOML file. Its `data` is looked for in the working folder.
impl std::str::FromStr for Model {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Source::new(ModelSource::Text(text.into()), None).read(&mut Paths::default())
    }
}

struct LoadedData {
    columns: Box<dyn Columns>,
    /// The text of the file, which is empty if there is none.
    text: String,
}

impl LoadedData {
    fn new(source: Option<DataSource>) -> Result<Self> {
        match source.unwrap_or(DataSource::Columns(Data::default())) {
            DataSource::File(path) => {
                let text = read_text(&path)?;
                let columns = Box::new(Table::with_header(&path, &text)?);
                Ok(Self { columns, text })
            }
            DataSource::Columns(data) => {
                data.validate()?;
                Ok(Self {
                    columns: Box::new(data),
                    text: String::new(),
                })
            }
        }
    }
}

/// A model's text, and what it says.
struct Toml {
    /// The file that errors blame.
    path: PathBuf,
    text: String,
    file: File,
}

impl Toml {
    fn parse(path: PathBuf, text: String) -> Result<Self> {
        let file = parse_toml(&path, &text)?;
        Ok(Self { path, text, file })
    }

    /// The table that the text names, if it names one. Its path starts at `folder`.
    fn named_data(&self, folder: &Path, paths: &mut Paths) -> Option<DataSource> {
        let named = self.file.data.as_ref()?;
        Some(DataSource::File(paths.input(folder.join(named))))
    }

    fn build(&self, data: &LoadedData) -> Result<Model> {
        let mut model = build_model(&self.file.description(), &*data.columns)
            .map_err(|error| self.locate(error))?;
        let data_digest = xxh3_64_with_seed(data.text.as_bytes(), 0);
        model.format_1_digest = xxh3_64_with_seed(self.text.as_bytes(), data_digest);
        Ok(model)
    }

    fn locate(&self, error: DescriptionError) -> Error {
        let Some(span) = error.entry.as_ref().and_then(|entry| self.file.span(entry)) else {
            return Error::in_file(&self.path, error);
        };
        let line = 1 + self.text[..span.start].matches('\n').count();
        Error::at_line(&self.path, line, error)
    }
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
    define: IndexMap<String, Spanned<Definition>>,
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
