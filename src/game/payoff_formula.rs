//! Evaluates an agent's payoff formula at every combination of actions in its neighbourhood.

use crate::SimdLevel;
use crate::formula::{
    Definition, Graph, Grid, Interpreter, Move, MoveRequest, Pass, Program, Scope, Value,
};
use crate::text::excerpt;
use indexmap::IndexMap;

/// The combinations of actions that are evaluated together.
const ROWS_PER_PASS: usize = 1 << 14;
/// The significant decimal digits that a payoff keeps.
const PAYOFF_DIGITS: f64 = 13.0;
/// The action of the neighbour that stands in where an agent has none.
const NO_ACTION: f64 = -1.0;

/// Named numbers, formulas and arrays that a payoff may use. Each may use those before it.
pub(super) type Definitions = IndexMap<String, Definition>;

/// An agent and its neighbours, as its formula sees them.
pub(super) struct Neighbourhood<'a> {
    pub agent: usize,
    /// The number of the agent's own actions, and then of each neighbour's.
    pub action_counts: Vec<usize>,
    /// The weight of each neighbour.
    pub weights: &'a [f64],
}

/// The agent's table of payoffs, in which its own action changes fastest.
pub(super) fn tabulate(
    formula: &str,
    definitions: &Definitions,
    neighbourhood: &Neighbourhood,
) -> Result<Vec<f64>, String> {
    let program = compile(formula, definitions, neighbourhood)?;
    let action_counts = &neighbourhood.action_counts;
    let interpreter = Interpreter::new(&program, action_counts.len(), 0);
    let pass = Pass {
        requests: &[MoveRequest::fixed(0)],
        parameters: &[Vec::new()],
        first_chain: 0,
    };

    let count: usize = action_counts.iter().product();
    let mut payoffs = Vec::with_capacity(count);
    for first in (0..count).step_by(ROWS_PER_PASS) {
        let rows = (count - first).min(ROWS_PER_PASS);
        let mut actions = Grid::new(rows, action_counts.len());
        for row in 0..rows {
            let mut rest = first + row;
            for (slot, action_count) in action_counts.iter().enumerate() {
                actions[(row, slot)] = (rest % action_count) as f64;
                rest /= action_count;
            }
        }
        let values = interpreter.run(&program, &pass, &mut actions, SimdLevel::best());
        payoffs.extend(values.column(0).take(rows).map(round_payoff));
    }
    Ok(payoffs)
}

/// A program whose one value is the payoff. Slot 0 holds the agent's action, and the later slots
/// hold its neighbours'.
fn compile(
    formula: &str,
    definitions: &Definitions,
    neighbourhood: &Neighbourhood,
) -> Result<Program, String> {
    let graph = Graph::default();
    let mut scope = Scope::new(&graph, &|_| None, 0);
    let constant = |value: f64| Value::scalar(graph.constant(value));
    let slot = |index: usize| Value::scalar(graph.slot(index));

    let action = slot(0);
    let mut neighbours: Vec<Value> = (1..neighbourhood.action_counts.len()).map(slot).collect();
    let mut weights: Vec<Value> = neighbourhood
        .weights
        .iter()
        .copied()
        .map(constant)
        .collect();
    // A vector cannot be empty, so a lone agent has a neighbour that does nothing and weighs nothing.
    if neighbours.is_empty() {
        neighbours.push(constant(NO_ACTION));
        weights.push(constant(0.0));
    }
    let neighbours = Value::list(neighbours)?;
    let weights = Value::list(weights)?;
    let agent = constant(neighbourhood.agent as f64);

    scope.names.insert("action".into(), action);
    scope.names.insert("agent".into(), agent);
    scope.names.insert("neighbours".into(), neighbours.clone());
    scope.names.insert("neighbors".into(), neighbours);
    scope.names.insert("weights".into(), weights);
    for (name, definition) in definitions {
        let value = scope
            .definition(definition)
            .map_err(|cause| format!("{}: {cause}", excerpt(name)))?;
        scope.names.insert(name.clone(), value);
    }

    let evaluation = Move {
        values: vec![scope.number(formula)?.id],
        ..Default::default()
    };
    Ok(Program::new(&graph.take(), vec![evaluation]))
}

/// Rounds to [`PAYOFF_DIGITS`]. Sums in another order must give the same payoff, or an agent would
/// notice a change where there is none.
fn round_payoff(payoff: f64) -> f64 {
    let scale = libm::exp10(PAYOFF_DIGITS - libm::log10(payoff.abs()).ceil());
    if scale.is_normal() {
        (payoff * scale).round() / scale
    } else {
        payoff
    }
}
