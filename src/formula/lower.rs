//! The meaning of a formula's tree: names, vectors and sums become nodes.

use super::functions::FUNCTIONS;
use super::graph::{Expr, Graph, Node};
use super::laws::{LAWS, Law};
use super::syntax::{COMPARISONS, Kind, Mistake, Parsed, Tree, parse};
use crate::files::input::excerpt;
use std::collections::HashMap;
use std::f64::consts::{E, PI};
use std::rc::Rc;
use std::sync::Arc;

/// Operations, with vectors and sums written out.
const MAX_NODES: usize = 1_000_000;
/// Numbers in the columns, and in those that are derived from them.
const MAX_CELLS: usize = 100_000_000;
/// Vectors within vectors.
const MAX_RANK: usize = 4;
const REDUCTIONS: [(&str, &str); 6] = [
    ("sum", "+"),
    ("mean", "+"),
    ("prod", "*"),
    ("min", "min"),
    ("max", "max"),
    ("logsumexp", "logaddexp"),
];

#[derive(Clone)]
pub(crate) enum Value<'g> {
    /// With whether it stands for one number in each row of the data.
    Number(Expr<'g>, bool),
    /// Never empty.
    List(Rc<[Value<'g>]>),
}

type Meant<T> = Result<T, String>;
/// The column of a name, if there is one.
type Columns<'g> = &'g dyn Fn(&str) -> Option<Meant<Arc<[f64]>>>;

impl<'g> Value<'g> {
    pub fn list(items: Vec<Self>) -> Meant<Self> {
        match items.iter().map(Self::rank).max() {
            None => Err("a vector needs at least one element".into()),
            Some(MAX_RANK..) => Err(format!("vectors nest at most {MAX_RANK} deep")),
            Some(_) if items.iter().any(|item| item.rank() != items[0].rank()) => {
                Err("a vector mixes numbers and vectors".into())
            }
            Some(_) => Ok(Self::List(items.into())),
        }
    }

    fn rank(&self) -> usize {
        if let Self::List(items) = self {
            1 + items[0].rank()
        } else {
            0
        }
    }

    fn items(&self) -> Meant<&Rc<[Self]>> {
        if let Self::List(items) = self {
            Ok(items)
        } else {
            Err("this needs a vector".into())
        }
    }

    fn constant(&self) -> Option<f64> {
        if let Self::Number(number, _) = self {
            number.as_constant()
        } else {
            None
        }
    }

    fn whole(&self) -> Meant<f64> {
        self.constant()
            .filter(|value| value.floor() == *value)
            .ok_or_else(|| "this needs a constant whole number".into())
    }

    fn single(&self) -> Meant<Expr<'g>> {
        match self {
            Self::Number(number, false) => Ok(*number),
            Self::Number(..) => {
                Err("this has a value for each row of the data; put sum() around it".into())
            }
            Self::List(_) => Err("this is a vector; put sum() around it".into()),
        }
    }
}

/// The names that formulas may use.
pub(crate) struct Scope<'g> {
    graph: &'g Graph,
    pub names: HashMap<String, Value<'g>>,
    /// Of each slot, where they are known.
    pub bounds: Vec<(f64, f64)>,
    columns: Columns<'g>,
    rows: usize,
    /// Values made so far, which repeated ones add to and the graph does not.
    steps: usize,
}

impl<'g> Scope<'g> {
    pub fn new(graph: &'g Graph, columns: Columns<'g>, rows: usize) -> Self {
        Self {
            graph,
            names: HashMap::new(),
            bounds: Vec::new(),
            columns,
            rows,
            steps: 0,
        }
    }

    /// Errors show the place in the text.
    fn read<T>(
        &mut self,
        text: &str,
        meaning: impl FnOnce(&mut Self, &Tree) -> Parsed<T>,
    ) -> Meant<T> {
        parse(text)
            .and_then(|tree| meaning(self, &tree))
            .map_err(|mistake| mistake.show(text))
    }

    pub fn definition(&mut self, value: &toml::Value) -> Meant<Value<'g>> {
        match value {
            toml::Value::Integer(number) => Ok(self.constant(*number as f64)),
            toml::Value::Float(number) if !number.is_nan() => Ok(self.constant(*number)),
            toml::Value::String(formula) => self.read(formula, Self::lower),
            toml::Value::Array(items) => Value::list(
                items
                    .iter()
                    .map(|item| self.definition(item))
                    .collect::<Meant<_>>()?,
            ),
            _ => Err("a definition is a number, a formula or an array of those".into()),
        }
    }

    pub fn number(&mut self, text: &str) -> Meant<Expr<'g>> {
        self.read(text, |scope, tree| {
            scope.lower(tree)?.single().map_err(at(tree))
        })
    }

    /// The formula's sum over the rows of the data.
    pub fn total(&mut self, text: &str) -> Meant<Expr<'g>> {
        self.read(text, |scope, tree| match scope.lower(tree)? {
            Value::Number(number, true) => Ok(number.over_rows(scope.rows)),
            other => other.single().map_err(at(tree)),
        })
    }

    /// A distribution, and its parameters for each of so many variables.
    pub fn law(&mut self, text: &str, count: usize) -> Meant<(Law, Vec<Vec<Expr<'g>>>)> {
        self.read(text, |scope, tree| {
            let names = Vec::from_iter(LAWS.iter().map(|law| law.0)).join(", ");
            let unknown = || at(tree)(format!("a conditional is a call of one of {names}"));
            let Kind::Call(name, arguments) = &tree.kind else {
                return Err(unknown());
            };
            let arguments = scope.all(arguments)?;
            let (law, parameters) = law(name, None, arguments)
                .ok_or_else(unknown)?
                .map_err(at(tree))?;
            let of = |index: usize, parameter: &Value<'g>| match parameter {
                Value::List(items) if items.len() == count => items[index].single(),
                _ => parameter.single(),
            };
            let each = (0..count).map(|index| {
                parameters
                    .iter()
                    .map(|parameter| of(index, parameter))
                    .collect()
            });
            Ok((law, each.collect::<Meant<_>>().map_err(at(tree))?))
        })
    }

    fn all(&mut self, trees: &[Tree]) -> Parsed<Vec<Value<'g>>> {
        trees.iter().map(|tree| self.lower(tree)).collect()
    }

    fn lower(&mut self, tree: &Tree) -> Parsed<Value<'g>> {
        self.step(1).map_err(at(tree))?;
        match &tree.kind {
            Kind::Number(number) => Ok(self.constant(*number)),
            Kind::Name(name) => self.named(name),
            Kind::Call(name, arguments) => {
                let arguments = self.all(arguments)?;
                self.call(name, arguments)
            }
            Kind::Chain(first, rest) => return self.chain(first, rest),
            Kind::List(items) => Value::list(self.all(items)?),
            Kind::For(name, parts) => {
                let (over, mut items) = (self.lower(&parts[1])?, Vec::new());
                let hidden = self.names.remove(*name);
                for item in over.items().map_err(at(&parts[1]))?.iter() {
                    self.names.insert(name.to_string(), item.clone());
                    items.push(self.lower(&parts[0])?);
                }
                self.names.remove(*name);
                self.names
                    .extend(hidden.map(|hidden| (name.to_string(), hidden)));
                Value::list(items)
            }
            Kind::Index(parts) => {
                let parts = self.all(&parts[..])?;
                parts[0]
                    .items()
                    .and_then(|items| self.index(items, &parts[1]))
            }
            Kind::Slice(parts) => {
                let parts = self.all(&parts[..])?;
                self.slice(&parts)
            }
        }
        .map_err(at(tree))
    }

    fn step(&mut self, steps: usize) -> Meant<()> {
        self.steps = self.steps.saturating_add(steps);
        match self.graph.size() {
            (nodes, _) if nodes > MAX_NODES || self.steps > 20 * MAX_NODES => Err(format!(
                "written out, a model has at most {MAX_NODES} operations"
            )),
            (_, cells) if cells > MAX_CELLS => Err(format!(
                "the data, and the columns made from it, exceed {MAX_CELLS} numbers"
            )),
            _ => Ok(()),
        }
    }

    fn constant(&self, number: f64) -> Value<'g> {
        Value::Number(self.graph.constant(number), false)
    }

    fn named(&mut self, name: &str) -> Meant<Value<'g>> {
        if let Some(value) = self.names.get(name) {
            return Ok(value.clone());
        }
        if let Some(column) = (self.columns)(name) {
            let value = Value::Number(self.graph.column(column?), true);
            return Ok(self.names.entry(name.into()).or_insert(value).clone());
        }
        match name {
            "pi" => Ok(self.constant(PI)),
            "e" => Ok(self.constant(E)),
            "inf" => Ok(self.constant(f64::INFINITY)),
            _ => Err(format!(
                "{} is no variable, constant or column",
                excerpt(name)
            )),
        }
    }

    /// `a < b < c` means `a < b and b < c`.
    fn chain(&mut self, first: &Tree, rest: &[(usize, &str, Tree)]) -> Parsed<Value<'g>> {
        let (mut left, mut holds) = (self.lower(first)?, None);
        for &(at, operator, ref right) in rest {
            let (right, here) = (self.lower(right)?, |cause| Mistake { at, cause });
            left = self
                .call(operator, vec![left, right.clone()])
                .map_err(here)?;
            if COMPARISONS.contains(&operator) {
                let this = std::mem::replace(&mut left, right);
                holds = Some(match holds {
                    Some(before) => self.call("and", vec![before, this]).map_err(here)?,
                    None => this,
                });
            }
        }
        Ok(holds.unwrap_or(left))
    }

    fn index(&mut self, items: &[Value<'g>], index: &Value<'g>) -> Meant<Value<'g>> {
        let count = items.len() as f64;
        let absent = |index: f64| {
            format!(
                "there is no element {index}: they count from 0 to {}",
                count - 1.0
            )
        };
        match index {
            Value::List(indices) => Value::list(
                indices
                    .iter()
                    .map(|index| self.index(items, index))
                    .collect::<Meant<_>>()?,
            ),
            Value::Number(_, false) if index.constant().is_some() => match index.whole()? {
                index if (-count..count).contains(&index) => {
                    Ok(items[index.rem_euclid(count) as usize].clone())
                }
                index => Err(absent(index)),
            },
            Value::Number(number, _) => {
                let known = self.known_values(*number);
                if let Some(&wrong) = known
                    .iter()
                    .find(|index| index.fract() != 0.0 || !(0.0..count).contains(index))
                {
                    return Err(absent(wrong));
                }
                self.zip(&[std::slice::from_ref(index), items].concat(), &|all| {
                    all[0].pick(&all[1..])
                })
            }
        }
    }

    /// Values that it is sure to take or to be offered: a column's, or a variable's bounds.
    fn known_values(&self, number: Expr) -> Arc<[f64]> {
        let bounds = if let Node::Slot(slot) = number.node() {
            self.bounds.get(slot as usize).copied()
        } else {
            None
        };
        let others = bounds.map_or(Vec::from_iter(number.as_constant()), |(low, high)| {
            vec![low, high]
        });
        number.as_column().unwrap_or_else(|| {
            others
                .into_iter()
                .filter(|value| value.is_finite())
                .collect()
        })
    }

    /// Data that a law cannot give is a mistake, as is a variable that counts categories from 1.
    fn check_support(&self, law: Law, value: &Value, parameters: usize) -> Meant<()> {
        let (low, high) = if law == Law::Categorical {
            (0.0, parameters as f64 - 1.0)
        } else {
            law.support()
        };
        match value {
            Value::List(items) => items
                .iter()
                .try_for_each(|item| self.check_support(law, item, parameters)),
            Value::Number(number, is_column) if *is_column || law == Law::Categorical => {
                let wrong = self
                    .known_values(*number)
                    .iter()
                    .copied()
                    .find(|value| *value < low || *value > high);
                wrong.map_or(Ok(()), |wrong| {
                    Err(format!(
                        "this distribution has the values from {low} to {high}, and not {wrong}"
                    ))
                })
            }
            Value::Number(..) => Ok(()),
        }
    }

    fn slice(&mut self, parts: &[Value<'g>]) -> Meant<Value<'g>> {
        let items = parts[0].items()?;
        let count = items.len() as f64;
        let end = |end: &Value| {
            end.whole()
                .map(|end| (if end < 0.0 { end + count } else { end }).min(count) as usize)
        };
        let slice = items
            .get(end(&parts[1])?..end(&parts[2])?)
            .unwrap_or_default();
        self.step(slice.len())?;
        Value::list(slice.into())
    }

    /// Applies a function element by element. A number goes with every element.
    fn zip(
        &mut self,
        arguments: &[Value<'g>],
        function: &dyn Fn(&[Expr<'g>]) -> Expr<'g>,
    ) -> Meant<Value<'g>> {
        self.step(arguments.len())?;
        let (mut numbers, mut by_row, mut length) = (Vec::new(), false, None);
        let rank = arguments.iter().map(Value::rank).max();
        for argument in arguments {
            match argument {
                Value::Number(number, is_column) => {
                    numbers.push(*number);
                    by_row |= is_column;
                }
                Value::List(_) if Some(argument.rank()) != rank => {}
                Value::List(items) if *length.get_or_insert(items.len()) == items.len() => {}
                Value::List(items) => {
                    return Err(format!(
                        "vectors of {} and {} elements do not match",
                        length.unwrap_or(0),
                        items.len()
                    ));
                }
            }
        }
        let Some(length) = length else {
            return Ok(Value::Number(function(&numbers), by_row));
        };
        // As in NumPy, a vector goes with each row of a matrix.
        let part = |argument: &Value<'g>, index: usize| match argument {
            Value::List(items) if Some(argument.rank()) == rank => items[index].clone(),
            _ => argument.clone(),
        };
        let element = |index| {
            self.zip(
                &Vec::from_iter(arguments.iter().map(|argument| part(argument, index))),
                function,
            )
        };
        Value::list((0..length).map(element).collect::<Meant<_>>()?)
    }

    fn reduce(&mut self, operator: &str, items: &[Value<'g>]) -> Meant<Value<'g>> {
        items[1..].iter().try_fold(items[0].clone(), |sum, item| {
            self.call(operator, vec![sum, item.clone()])
        })
    }

    fn product(&mut self, left: &Value<'g>, right: &Value<'g>) -> Meant<Value<'g>> {
        let (rows, others) = (left.items()?, right.items()?);
        if left.rank() > 1 {
            return Value::list(
                rows.iter()
                    .map(|row| self.product(row, right))
                    .collect::<Meant<_>>()?,
            );
        }
        if rows.len() != others.len() {
            return Err(format!(
                "vectors of {} and {} elements do not match",
                rows.len(),
                others.len()
            ));
        }
        let pairs = rows
            .iter()
            .zip(others.iter())
            .filter(|pair| pair.0.constant() != Some(0.0) || rows.len() == 1);
        let terms: Vec<_> = pairs
            .map(|(a, b)| self.call("*", vec![a.clone(), b.clone()]))
            .collect::<Meant<_>>()?;
        if terms.is_empty() {
            self.call("*", vec![self.constant(0.0), others[0].clone()])
        } else {
            self.reduce("+", &terms)
        }
    }

    fn call(&mut self, name: &str, arguments: Vec<Value<'g>>) -> Meant<Value<'g>> {
        let reduction = REDUCTIONS
            .iter()
            .find(|reduction| reduction.0 == name)
            .map(|reduction| reduction.1);
        match (name, &arguments[..], reduction) {
            ("@" | "dot", [left, right], _) => return self.product(left, right),
            ("len", [Value::List(items)], _) => return Ok(self.constant(items.len() as f64)),
            ("len", [Value::Number(_, true)], _) => return Ok(self.constant(self.rows as f64)),
            ("range", [ends @ .., end], _) if ends.len() < 2 => {
                let start = ends.first().map_or(Ok(0.0), Value::whole)?;
                let count = (end.whole()? - start) as usize;
                self.step(count.saturating_mul(20))?;
                return Value::list(
                    (0..count)
                        .map(|step| self.constant(start + step as f64))
                        .collect(),
                );
            }
            ("mean", [values], _) => {
                let parts = vec![
                    self.call("sum", vec![values.clone()])?,
                    self.call("len", vec![values.clone()])?,
                ];
                return self.call("/", parts);
            }
            ("sum", [Value::Number(number, true)], _) => {
                return Ok(Value::Number(number.over_rows(self.rows), false));
            }
            (_, [Value::List(items)], Some(operator)) => return self.reduce(operator, items),
            ("min" | "max", [_, _, _, ..], Some(operator))
            | ("logsumexp", [_, _, ..], Some(operator)) => {
                return self.reduce(operator, &arguments);
            }
            ("sum" | "mean" | "len", ..) => {
                return Err(format!(
                    "{name} takes one vector, or a formula of the data's columns"
                ));
            }
            ("prod" | "logsumexp" | "range" | "dot", ..) => {
                return Err(format!("these are not arguments of {name}"));
            }
            _ => {}
        }
        if let Some(&(_, count, function)) = FUNCTIONS.iter().find(|function| function.0 == name) {
            return match arguments.len() == count {
                true => self.zip(&arguments, &function),
                false => Err(format!(
                    "{name} takes {count} argument{}",
                    if count == 1 { "" } else { "s" }
                )),
            };
        }
        let of_law = ["_lpdf", "_lpmf", "_logpdf", "_logpmf"]
            .into_iter()
            .find_map(|ending| name.strip_suffix(ending));
        let (law, arguments) = of_law
            .and_then(|of| law(of, Some(name), arguments))
            .ok_or_else(|| {
                let is_law = LAWS.iter().any(|law| law.0 == name);
                format!(
                    "there is no function {}{}",
                    excerpt(name),
                    if is_law {
                        format!("; its log density is {name}_lpdf")
                    } else {
                        String::new()
                    }
                )
            })??;
        // A branch of `if` may hold data that its law cannot give, unless that law is one of labels.
        if matches!(law, Law::Bernoulli | Law::BernoulliLogit | Law::Categorical) {
            self.check_support(law, &arguments[0], arguments.len() - 1)?;
        }
        self.zip(&arguments, &|all| law.log_density(all[0], &all[1..]))
    }
}

fn at(tree: &Tree) -> impl Fn(String) -> Mistake + use<> {
    let at = tree.at;
    move |cause| Mistake { at, cause }
}

/// The law of this name, with its arguments checked. Those of a `density` begin with the value.
fn law<'g>(
    name: &str,
    density: Option<&str>,
    mut arguments: Vec<Value<'g>>,
) -> Option<Meant<(Law, Vec<Value<'g>>)>> {
    let (&(_, parameters, law), first) = (
        LAWS.iter().find(|law| law.0 == name)?,
        usize::from(density.is_some()),
    );
    if let (Law::Categorical, Some([Value::List(weights)])) = (law, arguments.clone().get(first..))
    {
        arguments.splice(first.., weights.iter().cloned());
    }
    let fits = if law == Law::Categorical {
        arguments.len() > first
    } else {
        arguments.len() == first + parameters.len()
    };
    let parameters = if law == Law::Categorical {
        &["weights"]
    } else {
        parameters
    };
    let usage = || {
        format!(
            "write {}({})",
            density.unwrap_or(name),
            [&["x"][..first], parameters].concat().join(", ")
        )
    };
    Some(if fits {
        Ok((law, arguments))
    } else {
        Err(usage())
    })
}
