//! Builds a [`Model`] from its description and columns of data. It touches no file.

use super::data::{Columns, Data};
use super::description::{Declaration, Description, DescriptionError, Entry};
use super::model::{Conditional, MAX_BLOCK_SIZE, Model, Variable};
use crate::Error;
use crate::formula::{Bounds, Expr, Graph, Id, Law, Scope, Value, is_name};
use crate::text::excerpt;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

const MAX_VARIABLES: usize = 2000;

impl Model {
    /// Checks a description and compiles its formulas, which may name the columns of the data.
    pub fn new(description: &Description, data: &Data) -> crate::Result<Self> {
        data.validate()?;
        build_model(description, data).map_err(|error| Error::Invalid(error.to_string()))
    }
}

/// Does what [`Model::new`] does for any table, with an error that tells the entry at fault.
pub(crate) fn build_model(
    description: &Description,
    data: &dyn Columns,
) -> Result<Model, DescriptionError> {
    let graph = Graph::default();
    let column_named = |name: &str| find_column(data, name);
    let mut builder = ModelBuilder {
        description,
        headings: data.headings(),
        graph: &graph,
        scope: Scope::new(&graph, &column_named, data.row_count()),
        variables: Vec::new(),
        slots_by_name: HashMap::new(),
    };

    builder.add_variables()?;
    builder.add_definitions()?;
    builder.add_conditionals()?;
    let energy = builder.energy()?;
    if energy.is_none() {
        builder.require_all_conditionals()?;
    }
    let blocks = builder.blocks()?;

    Ok(Model {
        nodes: graph.take(),
        variables: builder.variables,
        energy,
        is_cost: description.cost.is_some(),
        blocks,
        format_1_digest: 0,
    })
}

/// The numbers of the column that a formula means by a name, or `None` if there is no such column.
/// Case is ignored unless some heading matches exactly.
fn find_column(data: &dyn Columns, name: &str) -> Option<Result<Arc<[f64]>, String>> {
    let mut matches = columns_where(data, |heading| heading == name);
    if matches.is_empty() {
        let lowercase = name.to_lowercase();
        matches = columns_where(data, |heading| heading.to_lowercase() == lowercase);
    }
    match matches[..] {
        [] => None,
        [column] => Some(data.numbers(column)),
        _ => Some(Err(format!("two columns are headed {}", excerpt(name)))),
    }
}

/// The columns whose headings pass a test, once each character that a name cannot hold has become `_`.
fn columns_where(data: &dyn Columns, is_match: impl Fn(&str) -> bool) -> Vec<usize> {
    let mut matches = Vec::new();
    for (column, heading) in data.headings().iter().enumerate() {
        let name = heading
            .trim()
            .replace(|letter: char| !letter.is_alphanumeric(), "_");
        if is_match(&name) {
            matches.push(column);
        }
    }
    matches
}

struct ModelBuilder<'g> {
    description: &'g Description,
    /// The headings of the data, which nothing else may take as its name.
    headings: &'g [String],
    graph: &'g Graph,
    scope: Scope<'g>,
    variables: Vec<Variable>,
    /// For each declared name, the slots of its one variable or of its vector's elements.
    slots_by_name: HashMap<String, Range<usize>>,
}

impl<'g> ModelBuilder<'g> {
    fn add_variables(&mut self) -> Result<(), DescriptionError> {
        for (name, declaration) in &self.description.variables {
            self.declare(name, declaration)
                .map_err(|cause| Entry::Variable(name.clone()).error(cause))?;
        }
        if self.variables.is_empty() {
            return Err(DescriptionError::incomplete("declares no variables"));
        }
        for variable in &self.variables {
            self.scope.bounds.push(variable.bounds);
        }
        Ok(())
    }

    fn declare(&mut self, name: &str, declaration: &Declaration) -> Result<(), String> {
        let first = self.variables.len();
        if declaration.element_count() > MAX_VARIABLES - first {
            return Err(format!("a model has at most {MAX_VARIABLES} variables"));
        }
        for index in 0..declaration.element_count() {
            self.variables.push(declaration.element(name, index)?);
        }

        let slots = first..self.variables.len();
        let value_of = |slot: usize| Value::scalar(self.graph.slot(slot));
        let value = if declaration.is_vector() {
            Value::list(slots.clone().map(value_of).collect())?
        } else {
            value_of(first)
        };
        self.bind(name, value)?;
        self.slots_by_name.insert(name.into(), slots);
        Ok(())
    }

    fn add_definitions(&mut self) -> Result<(), DescriptionError> {
        for (name, definition) in &self.description.define {
            self.scope
                .definition(definition)
                .and_then(|value| self.bind(name, value))
                .map_err(|cause| Entry::Definition(name.clone()).error(cause))?;
        }
        Ok(())
    }

    /// Lets later formulas use a value by name.
    fn bind(&mut self, name: &str, value: Value<'g>) -> Result<(), String> {
        if !is_name(name) {
            return Err("a name has letters, digits and _, and begins with no digit".into());
        }
        let is_heading = self.headings.iter().any(|heading| heading == name);
        if is_heading || self.scope.names.contains_key(name) {
            return Err("a variable, definition or column has this name already".into());
        }
        self.scope.names.insert(name.into(), value);
        Ok(())
    }

    /// The slots of a declared name, or of one element such as `beta[2]`.
    fn slots_of(&self, name: &str) -> Result<Range<usize>, String> {
        if let Some(slots) = self.slots_by_name.get(name) {
            return Ok(slots.clone());
        }
        let is_named = |variable: &Variable| variable.name == name;
        match self.variables.iter().position(is_named) {
            Some(slot) => Ok(slot..slot + 1),
            None => Err(format!("{} is no variable", excerpt(name))),
        }
    }

    fn add_conditionals(&mut self) -> Result<(), DescriptionError> {
        for (name, formula) in &self.description.conditionals {
            self.add_conditional(name, formula)
                .map_err(|cause| Entry::Conditional(name.clone()).error(cause))?;
        }
        Ok(())
    }

    fn add_conditional(&mut self, name: &str, formula: &str) -> Result<(), String> {
        let slots = self.slots_of(name)?;
        let (law, parameters_by_element) = self.scope.law(formula, slots.len())?;
        for (slot, parameters) in slots.zip(parameters_by_element) {
            let variable = &mut self.variables[slot];
            check_conditional(variable, slot, law, &parameters)?;
            restrict_to_support(variable, law)?;
            variable.conditional = Some(Conditional {
                law,
                parameters: parameters.iter().map(|parameter| parameter.id).collect(),
            });
        }
        Ok(())
    }

    /// Compiles the cost, or minus the sum of the log density and the log likelihood.
    fn energy(&mut self) -> Result<Option<Id>, DescriptionError> {
        let mut energy = None;
        if let Some(formula) = &self.description.log_density {
            let log_density = self
                .scope
                .number(formula)
                .map_err(|cause| Entry::LogDensity.error(cause))?;
            energy = Some(-log_density);
        }
        if let Some(formula) = &self.description.log_likelihood {
            let zero = self.graph.constant(0.0);
            let log_likelihood = self
                .scope
                .total(formula)
                .map_err(|cause| Entry::LogLikelihood.error(cause))?;
            energy = Some(energy.unwrap_or(zero) - log_likelihood);
        }
        if let Some(formula) = &self.description.cost {
            if energy.is_some() || !self.description.conditionals.is_empty() {
                let cause = "a model with a cost has no density and no conditionals";
                return Err(Entry::Cost.error(cause));
            }
            let cost = self
                .scope
                .number(formula)
                .map_err(|cause| Entry::Cost.error(cause))?;
            energy = Some(cost);
        }
        Ok(energy.map(|energy| energy.id))
    }

    /// Without an energy, only its conditional can move a variable.
    fn require_all_conditionals(&self) -> Result<(), DescriptionError> {
        for variable in &self.variables {
            if variable.conditional.is_none() {
                return Err(DescriptionError::incomplete(format!(
                    "needs a log_density, a cost, or a conditional for {}",
                    variable.name
                )));
            }
        }
        Ok(())
    }

    fn blocks(&self) -> Result<Vec<Vec<usize>>, DescriptionError> {
        let mut blocks = Vec::new();
        for (index, names) in self.description.blocks.iter().enumerate() {
            let members = self
                .block_members(names)
                .map_err(|cause| Entry::Block(index).error(cause))?;
            blocks.push(members);
        }
        Ok(blocks)
    }

    /// The slots that these names stand for, in rising order and each once.
    fn block_members(&self, names: &[String]) -> Result<Vec<usize>, String> {
        let mut members = BTreeSet::new();
        for name in names {
            members.extend(self.slots_of(name)?);
        }
        let has_conditional = |&slot: &usize| self.variables[slot].conditional.is_some();
        if members.iter().any(has_conditional) {
            return Err(
                "a variable with a conditional is drawn from that, and is in no block".into(),
            );
        }
        if !(1..=MAX_BLOCK_SIZE).contains(&members.len()) {
            return Err(format!("a block has from 1 to {MAX_BLOCK_SIZE} variables"));
        }
        Ok(members.into_iter().collect())
    }
}

/// Checks that the variable in this slot can be drawn from a distribution.
fn check_conditional(
    variable: &Variable,
    slot: usize,
    law: Law,
    parameters: &[Expr],
) -> Result<(), String> {
    let uses_variable = |parameter: &Expr| parameter.slots().contains(&slot);
    if parameters.iter().any(uses_variable) {
        return Err(format!(
            "the conditional of {0} must not depend on {0}",
            variable.name
        ));
    }
    let max = variable.bounds.high;
    if law == Law::Categorical && max.is_finite() && max >= parameters.len() as f64 {
        return Err(format!(
            "the categories count from 0 to {}, and max is {max}",
            parameters.len() - 1
        ));
    }
    if variable.is_integer && !law.is_discrete() {
        return Err("an integer variable needs a discrete conditional".into());
    }
    Ok(())
}

/// Narrows a variable to the values that its distribution can draw.
fn restrict_to_support(variable: &mut Variable, law: Law) -> Result<(), String> {
    variable.is_integer = law.is_discrete();
    variable.bounds = variable.bounds.intersection(law.support());
    if variable.is_integer {
        variable.bounds = variable.bounds.rounded_inward();
    }
    let Bounds { low, high } = variable.bounds;
    if low > high || (low == high && !variable.is_integer) {
        return Err("its draws would all lie outside the variable's bounds".into());
    }
    Ok(())
}
