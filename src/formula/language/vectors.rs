//! Writes operations on vectors out element by element, within limits on time and memory.

use super::function::Function;
use super::value::{Value, known_values};
use crate::formula::bounds::Bounds;
use crate::formula::expr::{Expr, Graph};

/// The most operations of a model, with its vectors and sums written out.
const MAX_NODES: usize = 1_000_000;

/// The most numbers in the data's columns and in those that are derived from them.
const MAX_CELLS: usize = 100_000_000;

/// The steps of work that are allowed for each node.
const STEPS_PER_NODE: usize = 20;

/// Adds the nodes of operations on vectors to a graph, and counts the work.
pub(super) struct Unroller<'g> {
    pub graph: &'g Graph,
    /// The work so far. A repeated value adds no node, so the graph's size alone does not bound it.
    steps: usize,
}

impl<'g> Unroller<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, steps: 0 }
    }

    /// Counts steps of work, and fails if the model has grown too large.
    pub fn charge(&mut self, steps: usize) -> Result<(), String> {
        self.steps = self.steps.saturating_add(steps);
        let (nodes, cells) = self.graph.size();
        if nodes > MAX_NODES || self.steps > STEPS_PER_NODE * MAX_NODES {
            return Err(format!(
                "written out, a model has at most {MAX_NODES} operations"
            ));
        }
        if cells > MAX_CELLS {
            return Err(format!(
                "the data, and the columns made from it, exceed {MAX_CELLS} numbers"
            ));
        }
        Ok(())
    }

    pub fn constant(&self, number: f64) -> Value<'g> {
        Value::scalar(self.graph.constant(number))
    }

    /// The whole numbers from `start` up to `end`, which is left out.
    pub fn range(&mut self, start: f64, end: f64) -> Result<Value<'g>, String> {
        let count = (end - start) as usize;
        // The nodes are charged in advance, so that a huge range fails before it is allocated.
        self.charge(count.saturating_mul(STEPS_PER_NODE))?;
        let items = (0..count).map(|step| self.constant(start + step as f64));
        Value::list(items.collect())
    }

    /// Applies a function element by element.
    ///
    /// As in NumPy, an argument of lower rank goes with each element of the others: a number with
    /// each element of a vector, and a vector with each row of a matrix.
    pub fn broadcast(
        &mut self,
        arguments: &[Value<'g>],
        function: &dyn Fn(&[Expr<'g>]) -> Expr<'g>,
    ) -> Result<Value<'g>, String> {
        self.charge(arguments.len())?;
        let rank = arguments.iter().map(Value::rank).max().unwrap_or(0);
        let Some(length) = common_length(arguments, rank)? else {
            return Ok(apply_to_numbers(arguments, function));
        };
        let mut results = Vec::with_capacity(length);
        for index in 0..length {
            let elements: Vec<_> = arguments
                .iter()
                .map(|argument| match argument {
                    Value::List(items) if argument.rank() == rank => items[index].clone(),
                    _ => argument.clone(),
                })
                .collect();
            results.push(self.broadcast(&elements, function)?);
        }
        Value::list(results)
    }

    /// Applies the binary operator or function of this name, element by element.
    pub fn binary(
        &mut self,
        name: &str,
        left: Value<'g>,
        right: Value<'g>,
    ) -> Result<Value<'g>, String> {
        let function = Function::from_name(name).expect("the operator is one of the language's");
        self.broadcast(&[left, right], &|numbers| function.apply(numbers))
    }

    /// Combines one or more items from left to right, by the binary operator of this name.
    pub fn reduce(&mut self, operator: &str, items: &[Value<'g>]) -> Result<Value<'g>, String> {
        let mut result = items[0].clone();
        for item in &items[1..] {
            result = self.binary(operator, result, item.clone())?;
        }
        Ok(result)
    }

    /// The matrix product `left @ right`.
    pub fn dot(&mut self, left: &Value<'g>, right: &Value<'g>) -> Result<Value<'g>, String> {
        let left_items = left.require_list()?;
        let right_items = right.require_list()?;
        if left.rank() > 1 {
            return Value::try_list(left_items.iter().map(|row| self.dot(row, right)));
        }
        if left_items.len() != right_items.len() {
            return Err(length_mismatch(left_items.len(), right_items.len()));
        }

        let mut terms = Vec::new();
        for (weight, item) in left_items.iter().zip(right_items) {
            // Leaving out the zeros keeps a product with a sparse matrix small.
            if weight.as_constant() != Some(0.0) || left_items.len() == 1 {
                terms.push(self.binary("*", weight.clone(), item.clone())?);
            }
        }
        if terms.is_empty() {
            // This zero has the shape that the sum would have had.
            return self.binary("*", self.constant(0.0), right_items[0].clone());
        }
        self.reduce("+", &terms)
    }

    /// The element `items[index]`. A vector of indices gives a vector of elements.
    pub fn index(
        &mut self,
        items: &[Value<'g>],
        index: &Value<'g>,
        slot_bounds: &[Bounds],
    ) -> Result<Value<'g>, String> {
        let count = items.len() as f64;
        match index {
            Value::List(indices) => Value::try_list(
                indices
                    .iter()
                    .map(|index| self.index(items, index, slot_bounds)),
            ),
            // Only a constant index may be negative. It then counts from the end.
            Value::Number { number, is_per_row }
                if !is_per_row && number.as_constant().is_some() =>
            {
                let position = index.require_whole()?;
                if !(-count..count).contains(&position) {
                    return Err(no_such_element(position, count));
                }
                Ok(items[position.rem_euclid(count) as usize].clone())
            }
            Value::Number { number, .. } => {
                for &position in known_values(*number, slot_bounds).iter() {
                    if position.fract() != 0.0 || !(0.0..count).contains(&position) {
                        return Err(no_such_element(position, count));
                    }
                }
                let mut arguments = vec![index.clone()];
                arguments.extend_from_slice(items);
                self.broadcast(&arguments, &|numbers| numbers[0].pick(&numbers[1..]))
            }
        }
    }

    /// The slice `list[start:end]`. As in Python, negative ends count from the back.
    pub fn slice(
        &mut self,
        list: &Value<'g>,
        start: &Value<'g>,
        end: &Value<'g>,
    ) -> Result<Value<'g>, String> {
        let items = list.require_list()?;
        let start = slice_position(start.require_whole()?, items.len());
        let end = slice_position(end.require_whole()?, items.len());
        let slice = items.get(start..end).unwrap_or_default();
        self.charge(slice.len())?;
        Value::list(slice.to_vec())
    }
}

/// The length that all vectors of this rank share, or `None` if the arguments are all numbers.
fn common_length(arguments: &[Value], rank: usize) -> Result<Option<usize>, String> {
    let mut length = None;
    for argument in arguments {
        if let Value::List(items) = argument
            && argument.rank() == rank
        {
            let expected = *length.get_or_insert(items.len());
            if items.len() != expected {
                return Err(length_mismatch(expected, items.len()));
            }
        }
    }
    Ok(length)
}

/// The result has a value for each row of the data if any argument has.
fn apply_to_numbers<'g>(
    arguments: &[Value<'g>],
    function: &dyn Fn(&[Expr<'g>]) -> Expr<'g>,
) -> Value<'g> {
    let mut numbers = Vec::new();
    let mut any_is_per_row = false;
    for argument in arguments {
        if let Value::Number { number, is_per_row } = *argument {
            numbers.push(number);
            any_is_per_row |= is_per_row;
        }
    }
    Value::Number {
        number: function(&numbers),
        is_per_row: any_is_per_row,
    }
}

/// Turns an end of a slice into a position from 0 to `length`.
fn slice_position(end: f64, length: usize) -> usize {
    let length = length as f64;
    let position = if end < 0.0 { end + length } else { end };
    position.clamp(0.0, length) as usize
}

fn length_mismatch(first: usize, second: usize) -> String {
    format!("vectors of {first} and {second} elements do not match")
}

fn no_such_element(position: f64, count: f64) -> String {
    let last = count - 1.0;
    format!("there is no element {position}: they count from 0 to {last}")
}
