//! Reads formulas: looks their names up, and lowers their trees to nodes of a graph.

use super::calls::{CallContext, law_parameters};
use super::definition::Definition;
use super::error::FormulaError;
use super::parser::parse;
use super::tree::{COMPARISONS, Kind, Link, Tree};
use super::value::Value;
use super::vectors::Unroller;
use crate::formula::bounds::Bounds;
use crate::formula::expr::{Expr, Graph};
use crate::formula::laws::Law;
use crate::text::excerpt;
use std::collections::HashMap;
use std::f64::consts::{E, PI};
use std::sync::Arc;

/// Reads the data's column of a name. It returns `None` if there is no such column.
type ColumnReader<'g> = &'g dyn Fn(&str) -> Option<Result<Arc<[f64]>, String>>;

/// The names that formulas may use, and the graph that they are added to.
pub(crate) struct Scope<'g> {
    /// The variables and definitions, and the columns that have been used so far.
    pub names: HashMap<String, Value<'g>>,
    /// The least and the greatest value of each slot, where they are known.
    pub bounds: Vec<Bounds>,
    read_column: ColumnReader<'g>,
    /// How many rows the data has.
    rows: usize,
    unroller: Unroller<'g>,
}

impl<'g> Scope<'g> {
    pub fn new(graph: &'g Graph, read_column: ColumnReader<'g>, rows: usize) -> Self {
        Self {
            names: HashMap::new(),
            bounds: Vec::new(),
            read_column,
            rows,
            unroller: Unroller::new(graph),
        }
    }

    pub fn definition(&mut self, definition: &Definition) -> Result<Value<'g>, String> {
        match definition {
            Definition::Number(number) if number.is_nan() => {
                Err("a definition is a number, a formula or an array of those".into())
            }
            Definition::Number(number) => Ok(self.unroller.constant(*number)),
            Definition::Formula(formula) => read(formula, |tree| self.lower(tree)),
            Definition::Array(items) => {
                Value::try_list(items.iter().map(|item| self.definition(item)))
            }
        }
    }

    /// Reads a formula that must give one number.
    pub fn number(&mut self, text: &str) -> Result<Expr<'g>, String> {
        read(text, |tree| {
            let value = self.lower(tree)?;
            value
                .require_scalar()
                .map_err(FormulaError::at(tree.offset))
        })
    }

    /// Reads a formula, and sums it over the rows of the data if it has a value for each.
    pub fn total(&mut self, text: &str) -> Result<Expr<'g>, String> {
        read(text, |tree| {
            let value = self.lower(tree)?;
            match value.as_per_row() {
                Some(term) => Ok(term.sum_over_rows(self.rows)),
                None => value
                    .require_scalar()
                    .map_err(FormulaError::at(tree.offset)),
            }
        })
    }

    /// Reads the conditional of `count` variables. Returns its law, and each variable's parameters.
    pub fn law(&mut self, text: &str, count: usize) -> Result<(Law, Vec<Vec<Expr<'g>>>), String> {
        read(text, |tree| {
            let here = FormulaError::at(tree.offset);
            let Kind::Call { name, arguments } = &tree.kind else {
                return Err(here(not_a_conditional()));
            };
            let arguments = self.lower_all(arguments)?;
            let Some(law) = Law::from_name(name) else {
                return Err(here(not_a_conditional()));
            };
            let parameters = parameters_by_variable(law, &arguments, count).map_err(here)?;
            Ok((law, parameters))
        })
    }

    fn lower(&mut self, tree: &Tree) -> Result<Value<'g>, FormulaError> {
        let here = FormulaError::at(tree.offset);
        self.unroller.charge(1).map_err(&here)?;
        match &tree.kind {
            Kind::Number(number) => Ok(self.unroller.constant(*number)),
            Kind::Name(name) => self.look_up(name).map_err(here),
            Kind::Call { name, arguments } => {
                let arguments = self.lower_all(arguments)?;
                self.call(name, &arguments).map_err(here)
            }
            Kind::Chain { first, links } => self.lower_chain(first, links),
            Kind::List(items) => Value::list(self.lower_all(items)?).map_err(here),
            Kind::Comprehension { body, name, values } => {
                let items = self.lower_comprehension(body, name, values)?;
                Value::list(items).map_err(here)
            }
            Kind::Index { list, index } => {
                let list = self.lower(list)?;
                let index = self.lower(index)?;
                let items = list.require_list().map_err(&here)?;
                self.unroller
                    .index(items, &index, &self.bounds)
                    .map_err(here)
            }
            Kind::Slice { list, start, end } => {
                let list = self.lower(list)?;
                let start = self.lower(start)?;
                let end = self.lower(end)?;
                self.unroller.slice(&list, &start, &end).map_err(here)
            }
        }
    }

    fn lower_all(&mut self, trees: &[Tree]) -> Result<Vec<Value<'g>>, FormulaError> {
        trees.iter().map(|tree| self.lower(tree)).collect()
    }

    /// Operators group from the left, except that `a < b < c` means `a < b and b < c`.
    fn lower_chain(&mut self, first: &Tree, links: &[Link]) -> Result<Value<'g>, FormulaError> {
        let mut left = self.lower(first)?;
        let mut all_hold = None;
        for link in links {
            let here = FormulaError::at(link.offset);
            let right = self.lower(&link.operand)?;
            let result = self
                .call(link.operator, &[left, right.clone()])
                .map_err(&here)?;
            if COMPARISONS.contains(&link.operator) {
                all_hold = Some(match all_hold {
                    Some(earlier) => self.call("and", &[earlier, result]).map_err(here)?,
                    None => result,
                });
                left = right;
            } else {
                left = result;
            }
        }
        Ok(all_hold.unwrap_or(left))
    }

    /// Lowers the body once for each of the values, with the name bound to that value.
    fn lower_comprehension(
        &mut self,
        body: &Tree,
        name: &str,
        values: &Tree,
    ) -> Result<Vec<Value<'g>>, FormulaError> {
        let list = self.lower(values)?;
        let shadowed = self.names.remove(name);
        let mut items = Vec::new();
        for value in list
            .require_list()
            .map_err(FormulaError::at(values.offset))?
        {
            self.names.insert(name.to_owned(), value.clone());
            items.push(self.lower(body)?);
        }
        self.names.remove(name);
        if let Some(shadowed) = shadowed {
            self.names.insert(name.to_owned(), shadowed);
        }
        Ok(items)
    }

    /// Variables and definitions hide columns, and columns hide the built-in constants.
    fn look_up(&mut self, name: &str) -> Result<Value<'g>, String> {
        if let Some(value) = self.names.get(name) {
            return Ok(value.clone());
        }
        if let Some(column) = (self.read_column)(name) {
            let value = Value::per_row(self.unroller.graph.column(column?));
            self.names.insert(name.to_owned(), value.clone());
            return Ok(value);
        }
        match name {
            "pi" => Ok(self.unroller.constant(PI)),
            "e" => Ok(self.unroller.constant(E)),
            "inf" => Ok(self.unroller.constant(f64::INFINITY)),
            _ => Err(format!(
                "{} is no variable, constant or column",
                excerpt(name)
            )),
        }
    }

    fn call(&mut self, name: &str, arguments: &[Value<'g>]) -> Result<Value<'g>, String> {
        let mut context = CallContext {
            unroller: &mut self.unroller,
            slot_bounds: &self.bounds,
            rows: self.rows,
        };
        context.call(name, arguments)
    }
}

/// Parses a formula and lowers its tree. An error of either step shows its place in the text.
fn read<T>(text: &str, lower: impl FnOnce(&Tree) -> Result<T, FormulaError>) -> Result<T, String> {
    parse(text)
        .and_then(|tree| lower(&tree))
        .map_err(|error| error.render(text))
}

/// The parameters of each of `count` variables that share a conditional.
///
/// A vector of `count` elements gives each variable its own. Any other parameter is shared.
fn parameters_by_variable<'g>(
    law: Law,
    arguments: &[Value<'g>],
    count: usize,
) -> Result<Vec<Vec<Expr<'g>>>, String> {
    let Some(parameters) = law_parameters(law, arguments) else {
        return Err(format!(
            "write {}({})",
            law.name(),
            law.parameter_names().join(", ")
        ));
    };
    let mut by_variable = Vec::with_capacity(count);
    for variable in 0..count {
        let mut own = Vec::with_capacity(parameters.len());
        for parameter in parameters {
            let value = match parameter {
                Value::List(items) if items.len() == count => &items[variable],
                shared => shared,
            };
            own.push(value.require_scalar()?);
        }
        by_variable.push(own);
    }
    Ok(by_variable)
}

fn not_a_conditional() -> String {
    let names = Law::ALL.map(Law::name).join(", ");
    format!("a conditional is a call of one of {names}")
}
