//! Resolves a call by its name: to a function of whole vectors, a function of numbers, or a
//! log density.

use super::function::Function;
use super::value::{Value, known_values};
use super::vectors::Unroller;
use crate::formula::bounds::Bounds;
use crate::formula::laws::Law;
use crate::text::excerpt;

/// A law's name with one of these endings is the name of its log density.
const LOG_DENSITY_SUFFIXES: [&str; 4] = ["_lpdf", "_lpmf", "_logpdf", "_logpmf"];

/// What a call needs to know of the model that it is in.
pub(super) struct CallContext<'a, 'g> {
    pub unroller: &'a mut Unroller<'g>,
    /// The least and the greatest value of each slot, where they are known.
    pub slot_bounds: &'a [Bounds],
    /// How many rows the data has.
    pub rows: usize,
}

impl<'g> CallContext<'_, 'g> {
    /// Calls a function by its name, or an operator by its symbol.
    pub fn call(&mut self, name: &str, arguments: &[Value<'g>]) -> Result<Value<'g>, String> {
        match (name, arguments) {
            ("sum", [values]) => self.sum(values),
            ("len", [values]) => self.length(values),
            ("mean", [values]) => {
                let sum = self.sum(values)?;
                let length = self.length(values)?;
                self.unroller.binary("/", sum, length)
            }
            ("sum" | "len" | "mean", _) => Err(takes_vector_or_columns(name)),

            ("@" | "dot", [left, right]) => self.unroller.dot(left, right),
            ("range", [end]) => self.unroller.range(0.0, end.require_whole()?),
            ("range", [start, end]) => self
                .unroller
                .range(start.require_whole()?, end.require_whole()?),
            ("prod", [Value::List(items)]) => self.unroller.reduce("*", items),
            ("logsumexp", [Value::List(items)]) => self.unroller.reduce("logaddexp", items),
            ("logsumexp", [_, _, ..]) => self.unroller.reduce("logaddexp", arguments),
            ("dot" | "range" | "prod" | "logsumexp", _) => {
                Err(format!("these are not arguments of {name}"))
            }

            // With two arguments, `min` and `max` are functions of numbers.
            ("min" | "max", [Value::List(items)]) => self.unroller.reduce(name, items),
            ("min" | "max", [_, _, _, ..]) => self.unroller.reduce(name, arguments),

            _ => self.call_elementwise(name, arguments),
        }
    }

    /// Sums over the elements of a vector, or over the rows of the data.
    fn sum(&mut self, values: &Value<'g>) -> Result<Value<'g>, String> {
        if let Value::List(items) = values {
            self.unroller.reduce("+", items)
        } else if let Some(term) = values.as_per_row() {
            Ok(Value::scalar(term.sum_over_rows(self.rows)))
        } else {
            Err(takes_vector_or_columns("sum"))
        }
    }

    /// Counts the elements of a vector, or the rows of the data.
    fn length(&self, values: &Value<'g>) -> Result<Value<'g>, String> {
        if let Value::List(items) = values {
            Ok(self.unroller.constant(items.len() as f64))
        } else if values.as_per_row().is_some() {
            Ok(self.unroller.constant(self.rows as f64))
        } else {
            Err(takes_vector_or_columns("len"))
        }
    }

    fn call_elementwise(
        &mut self,
        name: &str,
        arguments: &[Value<'g>],
    ) -> Result<Value<'g>, String> {
        if let Some(function) = Function::from_name(name) {
            let arity = function.arity();
            if arguments.len() != arity {
                let plural = if arity == 1 { "" } else { "s" };
                return Err(format!("{name} takes {arity} argument{plural}"));
            }
            return self
                .unroller
                .broadcast(arguments, &|numbers| function.apply(numbers));
        }
        let law_name = LOG_DENSITY_SUFFIXES
            .into_iter()
            .find_map(|suffix| name.strip_suffix(suffix));
        match law_name.and_then(Law::from_name) {
            Some(law) => self.log_density(law, name, arguments),
            None => Err(no_such_function(name)),
        }
    }

    /// Calls a law's log density, whose arguments are a value and then the law's parameters.
    fn log_density(
        &mut self,
        law: Law,
        name: &str,
        arguments: &[Value<'g>],
    ) -> Result<Value<'g>, String> {
        let usage = || format!("write {name}(x, {})", law.parameter_names().join(", "));
        let (x, rest) = arguments.split_first().ok_or_else(usage)?;
        let parameters = law_parameters(law, rest).ok_or_else(usage)?;
        // A branch of `if` may hold data that its law cannot give, unless that law is one
        // of labels.
        if matches!(law, Law::Bernoulli | Law::BernoulliLogit | Law::Categorical) {
            self.check_labels(law, x, parameters.len())?;
        }
        let mut arguments = vec![x.clone()];
        arguments.extend_from_slice(parameters);
        self.unroller.broadcast(&arguments, &|numbers| {
            law.log_density(numbers[0], &numbers[1..])
        })
    }

    /// Refuses data that the law cannot give, and a variable that counts categories from 1.
    fn check_labels(&self, law: Law, x: &Value, parameter_count: usize) -> Result<(), String> {
        match x {
            Value::List(items) => {
                for item in items.iter() {
                    self.check_labels(law, item, parameter_count)?;
                }
            }
            Value::Number { number, is_per_row } if *is_per_row || law == Law::Categorical => {
                let Bounds { low, mut high } = law.support();
                if law == Law::Categorical {
                    high = parameter_count as f64 - 1.0;
                }
                for &label in known_values(*number, self.slot_bounds).iter() {
                    if label < low || label > high {
                        return Err(format!(
                            "this distribution has the values from {low} to {high}, and not {label}"
                        ));
                    }
                }
            }
            Value::Number { .. } => {}
        }
        Ok(())
    }
}

/// The law's parameters, or `None` if the arguments are too few or too many.
///
/// The categorical law takes its weights one by one, or as a single vector.
pub(super) fn law_parameters<'a, 'g>(
    law: Law,
    arguments: &'a [Value<'g>],
) -> Option<&'a [Value<'g>]> {
    match (law, arguments) {
        (Law::Categorical, []) => None,
        (Law::Categorical, [Value::List(weights)]) => Some(weights),
        (Law::Categorical, weights) => Some(weights),
        _ if arguments.len() == law.parameter_names().len() => Some(arguments),
        _ => None,
    }
}

fn takes_vector_or_columns(name: &str) -> String {
    format!("{name} takes one vector, or a formula of the data's columns")
}

fn no_such_function(name: &str) -> String {
    let mut message = format!("there is no function {}", excerpt(name));
    if Law::from_name(name).is_some() {
        message += &format!("; its log density is {name}_lpdf");
    }
    message
}
