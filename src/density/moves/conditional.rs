//! The Gibbs moves, each of which draws one variable from its conditional distribution.

use crate::density::model::Variable;
use crate::formula::{Bounds, Expr, Graph, Law, Move};

/// A fallback step's scale is log-uniform over this many factors of e below its greatest.
const FALLBACK_LOG_SCALES: f64 = 5.0;

/// The moves of all conditionals, and two formulas by which a run checks them.
pub(super) struct Conditionals<'g> {
    graph: &'g Graph,
    pub moves: Vec<Move>,
    /// The sum of the conditionals' log densities at a chain's values.
    pub log_density: Expr<'g>,
    /// This is 1 if every conditional has parameters that its distribution allows, and otherwise 0.
    pub are_defined: Expr<'g>,
}

impl<'g> Conditionals<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            moves: Vec::new(),
            log_density: graph.constant(0.0),
            are_defined: graph.constant(1.0),
        }
    }

    /// Adds the moves of the variable in a slot. The parameters are formulas of the chain's positions.
    pub fn add(&mut self, slot: usize, variable: &Variable, law: Law, parameters: &[Expr<'g>]) {
        let bounds = variable.bounds;
        let candidate = law.candidate(parameters, bounds);
        let draw = candidate.value;
        let is_usable = and_within(candidate.passes * draw.finite(), draw, bounds);
        self.moves.push(Move {
            values: vec![draw.id],
            slots: vec![slot],
            until: Some(is_usable.id),
        });

        let log_density = law.log_density(self.graph.slot(slot), parameters);
        if variable.truncates(law) && !law.reaches_tails() {
            self.moves.push(fallback_step(slot, variable, log_density));
        }

        self.log_density = self.log_density + log_density;
        // A comparison is finite unless an operand is NaN, so a density of zero counts as defined.
        self.are_defined = self.are_defined * log_density.less(0.0).finite();
    }
}

/// A Metropolis step of random scale on a conditional. It keeps a variable moving when its bounds leave
/// so little of the distribution that every draw misses.
fn fallback_step(slot: usize, variable: &Variable, log_density: Expr) -> Move {
    let graph = log_density.graph;
    let bounds = variable.bounds;
    let nearest_bound = bounds.low.abs().min(bounds.high.abs());
    let greatest_scale = bounds.width().min(1.0 + nearest_bound);

    let current = graph.slot(slot);
    let noise = graph.normals(1)[0];
    let shrinkage = (graph.uniform() * -FALLBACK_LOG_SCALES).exp();
    let mut step = noise * shrinkage * greatest_scale;
    if variable.is_integer {
        step = (step + 0.5).floor();
    }
    let proposed = current + step;

    let proposed_log_density = log_density.given(|other| {
        if other == slot {
            proposed
        } else {
            graph.slot(other)
        }
    });
    let log_ratio = proposed_log_density - log_density;
    let passes = and_within(graph.uniform().ln().less(log_ratio), proposed, bounds);
    // A test that is undefined refuses the step.
    let is_accepted = passes.finite().select(passes, 0.0);
    Move {
        values: vec![is_accepted.select(proposed, current).id],
        slots: vec![slot],
        until: None,
    }
}

/// Whether a condition holds and a value lies within bounds.
fn and_within<'g>(condition: Expr<'g>, value: Expr<'g>, bounds: Bounds) -> Expr<'g> {
    condition * (1.0 - value.less(bounds.low)) * (1.0 - value.exceeds(bounds.high))
}
