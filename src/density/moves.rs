//! Builds a model's moves as formulas.
//!
//! A *block* of variables has two Metropolis-Hastings moves, both shaped by the covariance of all
//! chains: a *walk* from where the chain is, and a *leap* to a point that does not depend on it.

use super::coordinate::{Coordinate, Form};
use super::model::{Model, Variable};
use super::read::MAX_BLOCK;
use super::shape::triangle;
use crate::error::require;
use crate::formula::{Expr, Graph, Id, Move, Program};
use crate::{Result, Rule, Scan};

/// With more variables than this, each also has moves of its own.
const FEW: usize = 24;
/// Operations in all moves.
const MAX_NODES: usize = 8_000_000;
/// A leap is drawn from Student's t with 6 degrees of freedom or, this often, with 1, so that no tail outlasts it.
const FAR_LEAPS: f64 = 0.1;
/// The logarithm of a walk's step stays within this.
const STEP_RANGE: f64 = 40.0;

/// The first moves: one stores the energy, and two record the values, or the energy with the
/// conditionals' log density and whether those are defined.
pub(super) const REFRESH: usize = 0;
pub(super) const LOOK: usize = 1;
pub(super) const AUDIT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Sample,
    /// Hot rungs lie between the density and a wide normal one, so that they are proper whatever its tails.
    SampleTempered,
    Minimize,
}

#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub rule: Rule,
    pub scan: Scan,
    pub aim: Aim,
}

pub(super) struct Block {
    pub members: Vec<usize>,
    /// Its leap is the next move.
    pub walk: usize,
}

/// A chain's slots are its coordinates, its energy, and for each block the logarithm of its step.
///
/// A rung's parameters are its temperature and its rate of adaptation; if tempered, each variable's mean
/// and inverse width in the wide density; and for each block the scatter of its steps and its `Shape`.
pub(super) struct Moves {
    pub recipe: Recipe,
    pub program: Program,
    pub coordinates: Vec<Coordinate>,
    pub blocks: Vec<Block>,
    pub draws: Vec<usize>,
    pub parameters: usize,
    /// Whether every move keeps the energy's slot right.
    pub tracks_energy: bool,
}

impl Moves {
    pub fn new(model: &Model, recipe: Recipe) -> Result<Self> {
        let graph = Graph::new(model.nodes.clone());
        let form = |has_conditional: bool| match recipe.aim {
            Aim::Minimize => Form::Plain,
            _ if has_conditional && recipe.rule == Rule::Gibbs => Form::Drawn,
            _ => Form::Free,
        };
        let coordinates: Vec<_> = model
            .variables
            .iter()
            .map(|variable| Coordinate::new(variable, form(variable.conditional.is_some())))
            .collect();
        let (count, groups) = (coordinates.len(), groups(model, recipe, &coordinates));
        let values: Vec<_> = coordinates
            .iter()
            .enumerate()
            .map(|(slot, of)| of.value(graph.slot(slot)))
            .collect();
        let valued = |id: Id| {
            graph.at(id).given_with(
                |slot| values[slot],
                |slot, from, is_above| coordinates[slot].distance(graph.slot(slot), from, is_above),
            )
        };
        let own = model.energy.map_or(graph.constant(0.0), valued);
        let energy = own
            + graph.sum(
                coordinates
                    .iter()
                    .enumerate()
                    .map(|(slot, of)| of.energy(graph.slot(slot))),
            );
        let tracks_energy =
            groups.first().is_some_and(|group| group.len() == count) && groups.len() == 1;

        let (mut draws, mut conditionals, mut are_defined) =
            (Vec::new(), graph.constant(0.0), graph.constant(1.0));
        for (slot, variable) in model
            .variables
            .iter()
            .enumerate()
            .filter(|(slot, _)| coordinates[*slot].form == Form::Drawn)
        {
            let Some((law, parameters)) = &variable.conditional else {
                continue;
            };
            let (parameters, (low, high)) = (
                Vec::from_iter(parameters.iter().copied().map(valued)),
                variable.bounds,
            );
            let (draw, passes) = law.try_draw(&parameters, variable.bounds);
            let until =
                passes * draw.finite() * (1.0 - draw.less(low)) * (1.0 - draw.exceeds(high));
            draws.push(Move {
                values: vec![draw.id],
                slots: vec![slot],
                until: Some(until.id),
            });
            let log_density = law.log_density(graph.slot(slot), &parameters);
            if variable.bounds != law.support() && !law.reaches_tails() {
                draws.push(creep(slot, log_density, variable));
            }
            (conditionals, are_defined) = (
                conditionals + log_density,
                are_defined * log_density.less(0.0).finite(),
            );
        }
        let or_wall = |energy: Expr| energy.finite().select(energy, f64::INFINITY).id;
        let mut moves = vec![
            Move {
                values: vec![or_wall(energy)],
                slots: vec![count],
                until: None,
            },
            Move {
                values: values.iter().map(|value| value.id).collect(),
                ..Default::default()
            },
            Move {
                values: vec![or_wall(energy), or_wall(conditionals), are_defined.id],
                ..Default::default()
            },
        ];

        let mut builder = Builder {
            graph: &graph,
            recipe,
            count,
            tracks_energy,
            parameters: 2,
        };
        builder.parameters += if recipe.aim == Aim::SampleTempered {
            2 * count
        } else {
            0
        };
        let (terms, mut touching) = (
            if tracks_energy {
                Vec::new()
            } else {
                energy.terms()
            },
            vec![Vec::new(); count],
        );
        terms.iter().enumerate().for_each(|(index, term)| {
            term.slots()
                .into_iter()
                .for_each(|slot| touching[slot].push(index))
        });
        let mut blocks = Vec::new();
        for members in groups {
            let touched = std::collections::BTreeSet::from_iter(
                members.iter().flat_map(|&slot| &touching[slot]),
            );
            let local = if tracks_energy {
                energy
            } else {
                graph
                    .sum(touched.into_iter().map(|&term| terms[term]))
                    .part_with(&members)
            };
            let walk = moves.len();
            moves.extend(builder.block(&members, count + 1 + blocks.len(), local));
            blocks.push(Block { members, walk });
            require!(
                graph.size().0 <= MAX_NODES,
                "the model's moves take more than {MAX_NODES} operations; fewer, larger blocks take less"
            );
        }
        let (parameters, first_draw) = (builder.parameters, moves.len());
        moves.extend(draws);
        let draws = (first_draw..moves.len()).collect();
        Ok(Self {
            recipe,
            program: Program::new(&graph.take(), moves),
            coordinates,
            blocks,
            draws,
            parameters,
            tracks_energy,
        })
    }

    /// The slot of the energy, too.
    pub fn variables(&self) -> usize {
        self.coordinates.len()
    }

    pub fn slots(&self) -> usize {
        self.variables() + 1 + self.blocks.len()
    }

    /// The moves of a sweep.
    pub fn sweep(&self, leaps: bool) -> Vec<usize> {
        let of_block = |block: &Block| block.walk..=block.walk + usize::from(leaps);
        self.draws
            .iter()
            .copied()
            .chain(self.blocks.iter().flat_map(of_block))
            .collect()
    }

    /// What a sweep takes one chain, in additions.
    pub fn sweep_cost(&self) -> f64 {
        self.sweep(true)
            .into_iter()
            .map(|action| self.program.cost(action) + 30.0)
            .sum()
    }
}

/// A Metropolis step of any length on a conditional, for when its bounds leave too little for a draw to hit.
fn creep(slot: usize, log_density: Expr, variable: &Variable) -> Move {
    let (graph, (low, high)) = (log_density.graph, variable.bounds);
    let (here, reach) = (
        graph.slot(slot),
        (high - low).min(1.0 + low.abs().min(high.abs())),
    );
    let step = graph.normals(1)[0] * (graph.uniform() * -5.0).exp() * reach;
    let there = here
        + if variable.is_integer {
            (step + 0.5).floor()
        } else {
            step
        };
    let gain = log_density.given(|other| {
        if other == slot {
            there
        } else {
            graph.slot(other)
        }
    }) - log_density;
    let passes =
        graph.uniform().ln().less(gain) * (1.0 - there.less(low)) * (1.0 - there.exceeds(high));
    Move {
        values: vec![passes.finite().select(passes, 0.0).select(there, here).id],
        slots: vec![slot],
        until: None,
    }
}

/// The members of each block.
fn groups(model: &Model, recipe: Recipe, coordinates: &[Coordinate]) -> Vec<Vec<usize>> {
    let count = coordinates.len();
    let mut groups = match recipe.rule {
        Rule::Gibbs => model.blocks.clone(),
        Rule::Metropolis => Vec::from_iter((count <= MAX_BLOCK).then(|| (0..count).collect())),
    };
    let is_alone = |&slot: &usize| match recipe.rule {
        Rule::Gibbs => {
            coordinates[slot].form != Form::Drawn
                && !model.blocks.iter().any(|block| block.contains(&slot))
        }
        Rule::Metropolis => count > FEW || (count > 1 && model.variables[slot].is_integer),
    };
    groups.extend((0..count).filter(is_alone).map(|slot| vec![slot]));
    groups
}

struct Builder<'g> {
    graph: &'g Graph,
    recipe: Recipe,
    count: usize,
    tracks_energy: bool,
    parameters: usize,
}

impl<'g> Builder<'g> {
    fn next_parameters(&mut self, count: usize) -> Vec<Expr<'g>> {
        self.parameters += count;
        (self.parameters - count..self.parameters)
            .map(|index| self.graph.parameter(index))
            .collect()
    }

    /// The walk and the leap. `local` is the part of the energy that the members bear on.
    fn block(&mut self, members: &[usize], step_slot: usize, local: Expr<'g>) -> [Move; 2] {
        let (graph, size) = (self.graph, members.len());
        let [scatter, mean, factor, inverse] =
            [1, size, triangle(size), triangle(size)].map(|count| self.next_parameters(count));
        let times = |matrix: &[Expr<'g>], vector: &[Expr<'g>]| -> Vec<Expr<'g>> {
            (0..size)
                .map(|i| graph.sum((0..=i).map(|j| matrix[triangle(i) + j] * vector[j])))
                .collect()
        };
        let from = |origin: &[Expr<'g>], length: Expr<'g>, noise: &[Expr<'g>]| -> Vec<Expr<'g>> {
            origin
                .iter()
                .zip(times(&factor, noise))
                .map(|(&origin, way)| origin + length * way)
                .collect()
        };
        let (here, step) = (
            Vec::from_iter(members.iter().map(|&slot| graph.slot(slot))),
            graph.slot(step_slot),
        );

        let length = (step + scatter[0] * (graph.uniform() * 2.0 - 1.0)).exp()
            * (2.38 / (size as f64).sqrt());
        let (mut walk, accepts) = self.decide(
            members,
            &from(&here, length, &graph.normals(size)),
            local,
            graph.constant(0.0),
        );
        let aim = 0.234 + 0.206 / size as f64;
        walk.values.push(
            (step + graph.parameter(1) * (accepts - aim))
                .max(-STEP_RANGE)
                .min(STEP_RANGE)
                .id,
        );
        walk.slots.push(step_slot);

        let mut noise = graph.normals(size + 1);
        let (spare, uniforms) = (
            noise.remove(size),
            graph.uniform() * graph.uniform() * graph.uniform(),
        );
        let squeeze = graph
            .uniform()
            .less(FAR_LEAPS)
            .select(spare.squared(), uniforms.ln() * (-1.0 / 3.0));
        let square = |vector: &[Expr<'g>]| graph.sum(vector.iter().map(|part| part.squared()));
        let log_density = |square: Expr<'g>| {
            let student = |share: f64, degrees: f64| {
                let (half, power) = (size as f64 / 2.0, (degrees + size as f64) / 2.0);
                let scale = libm::log(share) + libm::lgamma(power)
                    - libm::lgamma(degrees / 2.0)
                    - half * libm::log(degrees);
                scale - (square * degrees.recip() + 1.0).ln() * power
            };
            student(1.0 - FAR_LEAPS, 6.0).ln_add_exp(student(FAR_LEAPS, 1.0))
        };
        let offsets = Vec::from_iter(here.iter().zip(&mean).map(|(&here, &mean)| here - mean));
        let log_odds =
            log_density(square(&times(&inverse, &offsets))) - log_density(square(&noise) / squeeze);
        [
            walk,
            self.decide(
                members,
                &from(&mean, 1.0 / squeeze.sqrt(), &noise),
                local,
                log_odds,
            )
            .0,
        ]
    }

    /// The move to `there`, and whether it is accepted. `log_odds` are those of the way back against the way there.
    fn decide(
        &self,
        members: &[usize],
        there: &[Expr<'g>],
        local: Expr<'g>,
        log_odds: Expr<'g>,
    ) -> (Move, Expr<'g>) {
        let (graph, temperature) = (
            self.graph,
            self.graph.temperature() * self.graph.parameter(0),
        );
        let moved = |slot: usize| {
            members
                .binary_search(&slot)
                .map_or(graph.slot(slot), |member| there[member])
        };
        let (new, old) = (
            local.given(moved),
            if self.tracks_energy {
                graph.slot(self.count)
            } else {
                local
            },
        );
        let mut cost = new - old;
        if self.recipe.aim == Aim::SampleTempered {
            let wide = |slot: usize, held: Expr<'g>| {
                ((held - graph.parameter(2 + 2 * slot)) * graph.parameter(3 + 2 * slot)).squared()
            };
            let change = graph.sum(
                members
                    .iter()
                    .map(|&slot| wide(slot, moved(slot)) - wide(slot, graph.slot(slot))),
            );
            cost = cost + (temperature - 1.0) * 0.5 * change;
        }
        let refuses = (temperature * (log_odds - graph.uniform().ln())).less(cost);
        let is_sound = (new + graph.sum(there.iter().copied())).finite();
        // A chain that a conditional has left outside the density takes any way back in.
        let accepts = is_sound * refuses.finite().select(1.0 - refuses, 1.0 - old.finite());
        let mut action = Move {
            slots: members.into(),
            ..Default::default()
        };
        action.values.extend(
            members
                .iter()
                .map(|&slot| accepts.select(moved(slot), graph.slot(slot)).id),
        );
        if self.tracks_energy {
            action.slots.push(self.count);
            action.values.push(accepts.select(new, old).id);
        }
        (action, accepts)
    }
}
