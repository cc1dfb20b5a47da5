//! Reads a model's TOML and its table of data.

use super::model::{Model, Variable};
use crate::files::input::{Table, excerpt, parse_toml, read_text};
use crate::formula::{Graph, Law, Scope, Value, is_name};
use crate::{Error, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Spanned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MAX_VARIABLES: usize = 2000;
pub(super) const MAX_BLOCK: usize = 200;
/// Whole numbers stay exact, with room between them.
const MAX_INTEGER: f64 = 1e12;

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    min: Option<Each>,
    max: Option<Each>,
    start: Option<Each>,
    size: Option<usize>,
    #[serde(default)]
    integer: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or one for each element")]
enum Each {
    Same(f64),
    Listed(Vec<f64>),
}

type Meant<T> = std::result::Result<T, String>;

impl Declaration {
    fn variables(&self, name: &str) -> Meant<Vec<Variable>> {
        let count = self.size.unwrap_or(1);
        let variable = |index: usize| {
            let number = |each: &Option<Each>| match each {
                None => Ok(None),
                Some(Each::Same(number)) => Ok(Some(*number)),
                Some(Each::Listed(numbers)) if numbers.len() == count => Ok(Some(numbers[index])),
                Some(Each::Listed(numbers)) => Err(format!(
                    "{} numbers are given for a size of {count}",
                    numbers.len()
                )),
            };
            let (low, high) = (
                number(&self.min)?.unwrap_or(f64::NEG_INFINITY),
                number(&self.max)?.unwrap_or(f64::INFINITY),
            );
            let (low, high) = if self.integer {
                (low.ceil(), high.floor())
            } else {
                (low, high)
            };
            let largest = if self.integer { MAX_INTEGER } else { 1e100 };
            let start = number(&self.start)?;
            if !(low < high || (self.integer && low == high && low.is_finite())) {
                return Err("min must be below max".to_owned());
            }
            if [low, high]
                .into_iter()
                .filter(|bound| bound.is_finite())
                .chain(start)
                .any(|number| number.abs() > largest)
            {
                return Err(format!("its numbers must lie within +-{largest:e}"));
            }
            if start.is_some_and(|start| !(low..=high).contains(&start)) {
                return Err("start must lie between min and max".to_owned());
            }
            let name = if self.size.is_some() {
                format!("{name}[{index}]")
            } else {
                name.into()
            };
            Ok(Variable {
                name,
                bounds: (low, high),
                is_integer: self.integer,
                start,
                conditional: None,
            })
        };
        (0..count).map(variable).collect()
    }
}

impl std::str::FromStr for Model {
    type Err = Error;

    /// A `data` file is looked for in the working folder.
    fn from_str(text: &str) -> Result<Self> {
        Self::parse(Path::new("model"), text, None)
    }
}

impl Model {
    /// Reads a TOML file. Its `data`, which the argument replaces, is looked for beside it.
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Self> {
        Self::parse(path, &read_text(path)?, data)
    }

    fn parse(path: &Path, text: &str, data: Option<&Path>) -> Result<Self> {
        let file: File = parse_toml(path, text)?;
        let data = data.map(PathBuf::from).or(file
            .data
            .as_ref()
            .map(|data| path.with_file_name("").join(data)));
        let rows = data.as_deref().map(read_text).transpose()?;
        let table = data
            .as_deref()
            .zip(rows.as_deref())
            .map(|(path, text)| Table::with_header(path, text))
            .transpose()?;
        let (graph, columns) = (Graph::default(), |name: &str| column(table.as_ref()?, name));
        let scope = Scope::new(&graph, &columns, table.as_ref().map_or(0, Table::height));
        let mut reader = Reader {
            path,
            text,
            graph: &graph,
            scope,
            variables: Vec::new(),
            places: HashMap::new(),
        };
        reader.declare(
            &file,
            table.as_ref().and_then(Table::header).unwrap_or_default(),
        )?;
        let (energy, blocks) = (reader.energy(&file)?, reader.blocks(&file)?);
        let variables = reader.variables;
        let digest = xxh3_64_with_seed(
            text.as_bytes(),
            xxh3_64_with_seed(rows.unwrap_or_default().as_bytes(), 0),
        );
        let paths = [path.into()].into_iter().chain(data).collect();
        Ok(Self {
            nodes: graph.take(),
            variables,
            energy,
            is_cost: file.cost.is_some(),
            blocks,
            paths,
            digest,
        })
    }
}

/// By its heading, with `_` for whatever a name cannot hold; failing that, in any case.
fn column(table: &Table, name: &str) -> Option<Meant<Arc<[f64]>>> {
    let plain = |heading: &String| {
        heading
            .trim()
            .replace(|letter: char| !letter.is_alphanumeric(), "_")
    };
    let matching = |fold: fn(&str) -> String| {
        let headings = table
            .header()
            .unwrap_or_default()
            .iter()
            .map(plain)
            .enumerate();
        Vec::from_iter(
            headings
                .filter(|heading| fold(&heading.1) == fold(name))
                .map(|heading| heading.0),
        )
    };
    match [matching(str::to_owned), matching(str::to_lowercase)]
        .iter()
        .find(|found| !found.is_empty())?[..]
    {
        [column] => Some(
            table
                .rows()
                .map(|row| row.number(column).map_err(|error| error.to_string()))
                .collect(),
        ),
        _ => Some(Err(format!("two columns are headed {}", excerpt(name)))),
    }
}

struct Reader<'g> {
    path: &'g Path,
    text: &'g str,
    graph: &'g Graph,
    scope: Scope<'g>,
    variables: Vec<Variable>,
    /// Each declared name's variables.
    places: HashMap<String, Range<usize>>,
}

impl<'g> Reader<'g> {
    fn blame<T>(&self, key: &str, entry: &Spanned<T>) -> impl Fn(String) -> Error + use<'g, T> {
        let (path, text, at, key) = (self.path, self.text, entry.span().start, excerpt(key));
        move |cause| {
            Error::at_line(
                path,
                1 + text[..at].matches('\n').count(),
                format!("{key}: {cause}"),
            )
        }
    }

    fn name(&mut self, name: &str, value: Value<'g>, headings: &[String]) -> Meant<()> {
        if !is_name(name) {
            return Err("a name has letters, digits and _, and begins with no digit".into());
        }
        let is_taken = self.scope.names.insert(name.into(), value).is_some()
            || headings.iter().any(|heading| heading == name);
        if is_taken {
            Err("a variable, definition or column has this name already".into())
        } else {
            Ok(())
        }
    }

    fn declare(&mut self, file: &File, headings: &[String]) -> Result<()> {
        for (name, entry) in &file.variables {
            let (blame, declaration, first) = (
                self.blame(name, entry),
                entry.get_ref(),
                self.variables.len(),
            );
            if declaration.size.unwrap_or(1) > MAX_VARIABLES - first {
                return Err(blame(format!(
                    "a model has at most {MAX_VARIABLES} variables"
                )));
            }
            self.variables
                .extend(declaration.variables(name).map_err(&blame)?);
            let mut slots = (first..self.variables.len())
                .map(|slot| Value::Number(self.graph.slot(slot), false));
            let value = if declaration.size.is_some() {
                Value::list(slots.collect())
            } else {
                slots.next().ok_or_else(String::new)
            };
            value
                .and_then(|value| self.name(name, value, headings))
                .map_err(blame)?;
            self.places
                .insert(name.clone(), first..self.variables.len());
        }
        if self.variables.is_empty() {
            return Err(Error::in_file(self.path, "declares no variables"));
        }
        self.scope.bounds = self
            .variables
            .iter()
            .map(|variable| variable.bounds)
            .collect();
        for (name, entry) in &file.define {
            let blame = self.blame(name, entry);
            self.scope
                .definition(entry.get_ref())
                .and_then(|value| self.name(name, value, headings))
                .map_err(blame)?;
        }
        for (name, entry) in &file.conditionals {
            let blame = self.blame(name, entry);
            self.conditional(name, entry.get_ref()).map_err(blame)?;
        }
        Ok(())
    }

    /// A declared name, or one element.
    fn find(&self, name: &str) -> Meant<Range<usize>> {
        let element = || {
            self.variables
                .iter()
                .position(|variable| variable.name == name)
                .map(|index| index..index + 1)
        };
        self.places
            .get(name)
            .cloned()
            .or_else(element)
            .ok_or_else(|| format!("{} is no variable", excerpt(name)))
    }

    fn conditional(&mut self, name: &str, text: &str) -> Meant<()> {
        let place = self.find(name)?;
        let (law, each) = self.scope.law(text, place.len())?;
        for (index, parameters) in place.zip(each) {
            let (variable, (low, high)) = (&mut self.variables[index], law.support());
            if parameters
                .iter()
                .any(|parameter| parameter.slots().contains(&index))
            {
                return Err(format!(
                    "the conditional of {0} must not depend on {0}",
                    variable.name
                ));
            }
            if law == Law::Categorical
                && (parameters.len() as f64..f64::INFINITY).contains(&variable.bounds.1)
            {
                return Err(format!(
                    "the categories count from 0 to {}, and max is {}",
                    parameters.len() - 1,
                    variable.bounds.1
                ));
            }
            if variable.is_integer && !law.is_discrete() {
                return Err("an integer variable needs a discrete conditional".into());
            }
            let (low, high) = (variable.bounds.0.max(low), variable.bounds.1.min(high));
            variable.is_integer = law.is_discrete();
            variable.bounds = if variable.is_integer {
                (low.ceil(), high.floor())
            } else {
                (low, high)
            };
            if variable.bounds.0 > variable.bounds.1 || (low == high && !variable.is_integer) {
                return Err("its draws would all lie outside the variable's bounds".into());
            }
            variable.conditional = Some((
                law,
                parameters.iter().map(|parameter| parameter.id).collect(),
            ));
        }
        Ok(())
    }

    fn energy(&mut self, file: &File) -> Result<Option<u32>> {
        let mut energy = None;
        for (key, entry) in [
            ("log_density", &file.log_density),
            ("log_likelihood", &file.log_likelihood),
            ("cost", &file.cost),
        ] {
            let Some(entry) = entry else { continue };
            let (blame, text) = (self.blame(key, entry), entry.get_ref());
            energy = Some(match (key, energy) {
                ("cost", None) if file.conditionals.is_empty() => {
                    self.scope.number(text).map_err(blame)?
                }
                ("cost", _) => {
                    return Err(blame(
                        "a model with a cost has no density and no conditionals".into(),
                    ));
                }
                ("log_density", _) => -self.scope.number(text).map_err(blame)?,
                (_, prior) => {
                    prior.unwrap_or(self.graph.constant(0.0))
                        - self.scope.total(text).map_err(blame)?
                }
            });
        }
        match self
            .variables
            .iter()
            .find(|variable| variable.conditional.is_none())
            .filter(|_| energy.is_none())
        {
            Some(variable) => Err(Error::in_file(
                self.path,
                format!(
                    "needs a log_density, a cost, or a conditional for {}",
                    variable.name
                ),
            )),
            None => Ok(energy.map(|energy| energy.id)),
        }
    }

    fn blocks(&self, file: &File) -> Result<Vec<Vec<usize>>> {
        let block = |entry: &Spanned<Vec<String>>| {
            let places = entry
                .get_ref()
                .iter()
                .map(|name| self.find(name))
                .collect::<Meant<Vec<_>>>();
            let members = places
                .map(|places| std::collections::BTreeSet::from_iter(places.into_iter().flatten()));
            let checked = members.and_then(|members| match members.len() {
                _ if members
                    .iter()
                    .any(|&index| self.variables[index].conditional.is_some()) =>
                {
                    Err(
                        "a variable with a conditional is drawn from that, and is in no block"
                            .into(),
                    )
                }
                1..=MAX_BLOCK => Ok(members.into_iter().collect()),
                _ => Err(format!("a block has from 1 to {MAX_BLOCK} variables")),
            });
            checked.map_err(self.blame("blocks", entry))
        };
        file.blocks.iter().map(block).collect()
    }
}
