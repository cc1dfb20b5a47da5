//! A marginal density as the mean of the conditional one: p(x) = E[p(x | the others)].

use super::{Draws, Summary};
use crate::Engine;
use crate::density::Model;
use crate::density::swarm::sorted;
use crate::formula::{Graph, Grid, Interpreter, Move, Pass, Program, Turn};
use crate::stats::quantile;

const POINTS: usize = 128;
/// Draws that are averaged over, and variables that get a density.
const DRAWS: usize = 16_384;
const VARIABLES: usize = 16;

pub(super) fn add_densities(
    model: &Model,
    draws: &Draws,
    summaries: &mut [Summary],
    engine: &Engine,
) {
    let ([chains, length, variables], graph) = (draws.shape, Graph::new(model.nodes.clone()));
    let count = (chains * length).min(DRAWS).min((1 << 22) / variables);
    let mut state = Grid::new(count, variables);
    (0..count).for_each(|draw| {
        state.set_row(
            draw,
            &draws.values[draw * (chains * length) / count * variables..][..variables],
        )
    });

    let (mut moves, mut grids) = (Vec::new(), Vec::new());
    for (index, variable) in model
        .variables
        .iter()
        .enumerate()
        .filter(|(index, _)| summaries[*index].sd > 0.0)
    {
        let Some((law, parameters)) = variable
            .conditional
            .as_ref()
            .filter(|_| grids.len() < VARIABLES)
        else {
            continue;
        };
        // A conditional that the bounds cut is normalised on the points, which must then cover it.
        let (values, is_cut) = (sorted(draws.of(index)), variable.bounds != law.support());
        let tail = if is_cut || variable.is_integer {
            0.0
        } else {
            0.001
        };
        let (low, high) = (quantile(&values, tail), quantile(&values, 1.0 - tail));
        let (spacing, first) = match variable.is_integer {
            true => (((high - low + 1.0) / POINTS as f64).ceil(), low),
            false => (
                (high - low) / POINTS as f64,
                low + (high - low) / (2 * POINTS) as f64,
            ),
        };
        let points: Vec<f64> = (0..POINTS)
            .map(|point| first + spacing * point as f64)
            .take_while(|&point| point <= high)
            .collect();
        let parameters: Vec<_> = parameters.iter().map(|&id| graph.at(id)).collect();
        let logs: Vec<_> = points
            .iter()
            .map(|&point| law.log_density(graph.constant(point), &parameters))
            .collect();
        let peak = logs.iter().fold(logs[0], |peak, &log| peak.max(log));
        let log_mass = if is_cut {
            (graph.sum(logs.iter().map(|&log| (log - peak).exp())) * spacing).ln() + peak
        } else {
            graph.constant(0.0)
        };
        moves.push(Move {
            values: logs.iter().map(|&log| (log - log_mass).exp().id).collect(),
            ..Default::default()
        });
        grids.push((index, points));
    }

    let program = Program::new(&graph.take(), moves);
    let interpreter = Interpreter::new(&program, variables, 0);
    for (action, (index, points)) in grids.into_iter().enumerate() {
        let pass = Pass {
            turns: &[Turn::fixed(action)],
            parameters: &[Vec::new()],
            first_chain: 0,
        };
        let records = interpreter.run(&program, &pass, &mut state, engine.simd);
        let mean = |column: usize| records.column(column).take(count).sum::<f64>() / count as f64;
        summaries[index].density = points
            .into_iter()
            .enumerate()
            .map(|(column, point)| (point, mean(column)))
            .collect();
    }
}
