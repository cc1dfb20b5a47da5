//! Rao-Blackwellised marginal densities: p(x) is the mean over the draws of p(x | the other variables).

use super::draws::DrawsView;
use super::statistics::{DensityPoint, Summary};
use crate::Engine;
use crate::density::model::{Conditional, Model, Variable};
use crate::density::order::sorted;
use crate::formula::{Expr, Graph, Grid, Interpreter, Move, MoveRequest, Pass, Program};
use crate::stats::quantile;

/// The most points at which a density is computed.
const MAX_POINTS: usize = 128;
/// The most variables that get a density.
const MAX_VARIABLES: usize = 16;
/// The most draws that are averaged over, and the most numbers that those may hold.
const MAX_DRAWS: usize = 16_384;
const MAX_NUMBERS: usize = 1 << 22;
/// The share of a real variable's draws that its points leave out at each end.
const OMITTED_TAIL: f64 = 0.001;

/// The evenly spaced points at which one variable's density is computed.
struct Axis {
    variable: usize,
    points: Vec<f64>,
    spacing: f64,
    /// Whether the variable's bounds cut its conditional. It is then normalised on the points, which
    /// must cover all draws.
    is_truncated: bool,
}

/// Fills in the `density` of the first variables that have a conditional and are seen to vary.
pub(super) fn add_densities(
    model: &Model,
    draws: DrawsView,
    summaries: &mut [Summary],
    engine: &Engine,
) {
    let graph = Graph::new(model.nodes.clone());
    let mut axes = Vec::new();
    let mut moves = Vec::new();
    for (index, variable) in model.variables.iter().enumerate() {
        if let Some(conditional) = &variable.conditional
            && summaries[index].sd > 0.0
            && axes.len() < MAX_VARIABLES
        {
            let axis = Axis::new(index, variable, conditional, draws);
            moves.push(record_densities(&graph, conditional, &axis));
            axes.push(axis);
        }
    }

    let variables = draws.variables;
    let draw_count = (draws.chains * draws.length)
        .min(MAX_DRAWS)
        .min(MAX_NUMBERS / variables);
    let mut state = draws_as_chains(draws, draw_count);
    let program = Program::new(&graph.take(), moves);
    let interpreter = Interpreter::new(&program, variables, 0);
    for (action, axis) in axes.iter().enumerate() {
        let pass = Pass {
            requests: &[MoveRequest::fixed(action)],
            parameters: &[Vec::new()],
            first_chain: 0,
        };
        let records = interpreter.run(&program, &pass, &mut state, engine.simd);
        for (column, &point) in axis.points.iter().enumerate() {
            let total: f64 = records.column(column).take(draw_count).sum();
            summaries[axis.variable].density.push(DensityPoint {
                value: point,
                density: total / draw_count as f64,
            });
        }
    }
}

impl Axis {
    /// Spans a variable's draws with whole numbers, or with the centres of equal bins.
    fn new(index: usize, variable: &Variable, conditional: &Conditional, draws: DrawsView) -> Self {
        let is_truncated = variable.truncates(conditional.law);
        let tail = if is_truncated || variable.is_integer {
            0.0
        } else {
            OMITTED_TAIL
        };
        let values = sorted(draws.of(index));
        let low = quantile(&values, tail);
        let high = quantile(&values, 1.0 - tail);

        let spacing;
        let first;
        if variable.is_integer {
            spacing = ((high - low + 1.0) / MAX_POINTS as f64).ceil();
            first = low;
        } else {
            spacing = (high - low) / MAX_POINTS as f64;
            first = low + (high - low) / (2 * MAX_POINTS) as f64;
        }
        let points = (0..MAX_POINTS)
            .map(|point| first + spacing * point as f64)
            .take_while(|&point| point <= high)
            .collect();
        Self {
            variable: index,
            points,
            spacing,
            is_truncated,
        }
    }
}

/// A move that records a conditional's density at each point of an axis.
fn record_densities(graph: &Graph, conditional: &Conditional, axis: &Axis) -> Move {
    let Conditional { law, parameters } = conditional;
    let parameters: Vec<Expr> = parameters.iter().map(|&id| graph.at(id)).collect();
    let log_densities: Vec<Expr> = axis
        .points
        .iter()
        .map(|&point| law.log_density(graph.constant(point), &parameters))
        .collect();

    // The peak is taken out of the sum, so that a mass far in a tail does not underflow.
    let mut peak = log_densities[0];
    for &log_density in &log_densities {
        peak = peak.max(log_density);
    }
    let log_mass = if axis.is_truncated {
        let heights = log_densities.iter().map(|&log| (log - peak).exp());
        (graph.sum(heights) * axis.spacing).ln() + peak
    } else {
        graph.constant(0.0)
    };

    let densities = log_densities.iter().map(|&log| (log - log_mass).exp());
    Move {
        values: densities.map(|density| density.id).collect(),
        ..Default::default()
    }
}

/// Lays out `count` evenly spread draws as the states of as many chains.
fn draws_as_chains(draws: DrawsView, count: usize) -> Grid {
    let variables = draws.variables;
    let mut state = Grid::new(count, variables);
    for row in 0..count {
        let draw = row * (draws.chains * draws.length) / count;
        state.set_row(row, &draws.values[draw * variables..][..variables]);
    }
    state
}
