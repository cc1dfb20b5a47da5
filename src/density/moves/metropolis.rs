//! The two Metropolis-Hastings moves of a block of variables, both shaped by the covariance of all chains.
//!
//! The *random walk* takes a normal step from where the chain is. The *independence proposal* draws a
//! point from Student's t about the chains' mean, wherever the chain is.
//!
//! The moves read these parameters of a chain's rung, which the population supplies in this order:
//!
//! 1. the rung's temperature, and the rate at which steps adapt;
//! 2. if tempered, each variable's mean and inverse width in the reference density;
//! 3. for each block, the jitter of its steps, and its shape's mean, factor and inverse factor.

use super::recipe::Goal;
use crate::density::shape::triangle_len;
use crate::formula::{Expr, Graph, Move};

const TEMPERATURE_PARAMETER: usize = 0;
const ADAPTATION_PARAMETER: usize = 1;
const FIRST_REFERENCE_PARAMETER: usize = 2;

/// On a normal density in d dimensions, the best random walk has steps of 2.38 / sqrt(d) standard deviations.
const OPTIMAL_SCALE: f64 = 2.38;
/// The best rate of acceptance falls from 0.44 in one dimension to 0.234 in many. Steps adapt toward
/// 0.234 + 0.206 / d, which has both limits.
const LIMITING_ACCEPTANCE: f64 = 0.234;
const EXTRA_ACCEPTANCE_IN_ONE_DIMENSION: f64 = 0.206;
/// The logarithm of a random walk's step size stays within this of 0.
const MAX_LOG_STEP: f64 = 40.0;
/// An independence proposal has 6 degrees of freedom or, this often, only 1, so that the density's tails
/// are not heavier than its own.
const CAUCHY_SHARE: f64 = 0.1;

/// A block of variables as formulas, with the parameters of its proposals.
struct BlockFormulas<'g, 'a> {
    members: &'a [usize],
    /// The part of the energy that depends on the members.
    energy: Expr<'g>,
    positions: Vec<Expr<'g>>,
    /// Each step's logarithm is moved uniformly by up to this much either way.
    step_jitter: Expr<'g>,
    mean: Vec<Expr<'g>>,
    factor: Vec<Expr<'g>>,
    inverse: Vec<Expr<'g>>,
}

impl<'g> BlockFormulas<'g, '_> {
    /// The point `centre + scale * factor * noise`, at which white noise has the shape's covariance.
    fn displace(&self, centre: &[Expr<'g>], scale: Expr<'g>, noise: &[Expr<'g>]) -> Vec<Expr<'g>> {
        let offsets = triangular_product(self.energy.graph, &self.factor, noise);
        centre
            .iter()
            .zip(offsets)
            .map(|(&centre, offset)| centre + scale * offset)
            .collect()
    }
}

pub(super) struct BlockMoves {
    pub random_walk: Move,
    pub independence: Move,
}

/// A move that takes a proposal or stays, and the formula of which it does.
struct Decision<'g> {
    action: Move,
    is_accepted: Expr<'g>,
}

/// Builds the moves of one block after another, and numbers their parameters.
pub(super) struct MetropolisBuilder<'g> {
    graph: &'g Graph,
    is_tempered: bool,
    /// The slot that holds a chain's energy, if the moves are to read it and keep it right.
    tracked_energy_slot: Option<usize>,
    /// The number of parameters that have been given a meaning so far.
    pub parameter_count: usize,
}

impl<'g> MetropolisBuilder<'g> {
    pub fn new(
        graph: &'g Graph,
        goal: Goal,
        variable_count: usize,
        tracked_energy_slot: Option<usize>,
    ) -> Self {
        let is_tempered = goal == Goal::SampleTempered;
        let reference_parameters = if is_tempered { 2 * variable_count } else { 0 };
        Self {
            graph,
            is_tempered,
            tracked_energy_slot,
            parameter_count: FIRST_REFERENCE_PARAMETER + reference_parameters,
        }
    }

    /// Builds a block's moves. `energy` needs only the terms that depend on the members, unless the
    /// energy is tracked. `step_slot` holds the logarithm of each chain's step size.
    pub fn block(&mut self, members: &[usize], step_slot: usize, energy: Expr<'g>) -> BlockMoves {
        let size = members.len();
        let block = BlockFormulas {
            members,
            energy,
            step_jitter: self.next_parameter(),
            mean: self.next_parameters(size),
            factor: self.next_parameters(triangle_len(size)),
            inverse: self.next_parameters(triangle_len(size)),
            positions: members.iter().map(|&slot| self.graph.slot(slot)).collect(),
        };
        BlockMoves {
            random_walk: self.random_walk(&block, step_slot),
            independence: self.independence(&block),
        }
    }

    fn next_parameter(&mut self) -> Expr<'g> {
        let parameter = self.graph.parameter(self.parameter_count);
        self.parameter_count += 1;
        parameter
    }

    fn next_parameters(&mut self, count: usize) -> Vec<Expr<'g>> {
        (0..count).map(|_| self.next_parameter()).collect()
    }

    /// The random walk, which also adapts the chain's step size by the Robbins-Monro rule.
    fn random_walk(&self, block: &BlockFormulas<'g, '_>, step_slot: usize) -> Move {
        let graph = self.graph;
        let size = block.members.len();

        let log_step = graph.slot(step_slot);
        let jitter = block.step_jitter * (graph.uniform() * 2.0 - 1.0);
        let scale = (log_step + jitter).exp() * (OPTIMAL_SCALE / (size as f64).sqrt());
        let proposed = block.displace(&block.positions, scale, &graph.normals(size));
        // The proposal is symmetric, so it needs no Hastings correction.
        let Decision {
            mut action,
            is_accepted,
        } = self.decide(block, &proposed, graph.constant(0.0));

        let target = LIMITING_ACCEPTANCE + EXTRA_ACCEPTANCE_IN_ONE_DIMENSION / size as f64;
        let adaptation_rate = graph.parameter(ADAPTATION_PARAMETER);
        let adapted = log_step + adaptation_rate * (is_accepted - target);
        let new_log_step = adapted.max(-MAX_LOG_STEP).min(MAX_LOG_STEP);
        action.slots.push(step_slot);
        action.values.push(new_log_step.id);
        action
    }

    fn independence(&self, block: &BlockFormulas<'g, '_>) -> Move {
        let graph = self.graph;
        let size = block.members.len();

        // Student's t is normal noise whose precision is chi-squared over its degrees of freedom. With
        // 1 degree that is a squared normal, and with 6 it is the mean of three exponential variates.
        let mut noise = graph.normals(size + 1);
        let spare_normal = noise.remove(size);
        let three_uniforms = graph.uniform() * graph.uniform() * graph.uniform();
        let is_cauchy = graph.uniform().less(CAUCHY_SHARE);
        let precision =
            is_cauchy.select(spare_normal.squared(), three_uniforms.ln() * (-1.0 / 3.0));

        let offsets: Vec<Expr> = block
            .positions
            .iter()
            .zip(&block.mean)
            .map(|(&position, &mean)| position - mean)
            .collect();
        let whitened = triangular_product(graph, &block.inverse, &offsets);
        let backward = proposal_log_density(size, squared_norm(graph, &whitened));
        let forward = proposal_log_density(size, squared_norm(graph, &noise) / precision);
        let log_hastings = backward - forward;

        let proposed = block.displace(&block.mean, 1.0 / precision.sqrt(), &noise);
        self.decide(block, &proposed, log_hastings).action
    }

    /// Applies the Metropolis-Hastings test to new positions of the members. `log_hastings` is the
    /// logarithm of the proposal's density for the way back over that for the way there.
    fn decide(
        &self,
        block: &BlockFormulas<'g, '_>,
        proposed: &[Expr<'g>],
        log_hastings: Expr<'g>,
    ) -> Decision<'g> {
        let graph = self.graph;
        let temperature = graph.temperature() * graph.parameter(TEMPERATURE_PARAMETER);

        let new_energy = block
            .energy
            .given(|slot| match block.members.binary_search(&slot) {
                Ok(member) => proposed[member],
                Err(_) => graph.slot(slot),
            });
        let old_energy = match self.tracked_energy_slot {
            Some(slot) => graph.slot(slot),
            None => block.energy,
        };
        let mut rise = new_energy - old_energy;
        if self.is_tempered {
            // A rung's density is density^(1/T) reference^(1 - 1/T), and the rise is in units of T.
            let change = self.change_of_reference_distance(block, proposed);
            rise = rise + (temperature - 1.0) * 0.5 * change;
        }

        let allowed_rise = temperature * (log_hastings - graph.uniform().ln());
        let is_refused = allowed_rise.less(rise);
        let is_finite = (new_energy + graph.sum(proposed.iter().copied())).finite();
        // A chain that a conditional has left outside the density has an undefined test, and takes any
        // way back in.
        let is_defined = is_refused.finite();
        let passes = is_defined.select(1.0 - is_refused, 1.0 - old_energy.finite());
        let is_accepted = is_finite * passes;

        let mut action = Move {
            slots: block.members.into(),
            ..Default::default()
        };
        for (&new, &old) in proposed.iter().zip(&block.positions) {
            action.values.push(is_accepted.select(new, old).id);
        }
        if let Some(slot) = self.tracked_energy_slot {
            let energy = is_accepted.select(new_energy, old_energy);
            action.slots.push(slot);
            action.values.push(energy.id);
        }
        Decision {
            action,
            is_accepted,
        }
    }

    /// How much a proposal adds to the squared distance from the reference density's mean, in its widths.
    fn change_of_reference_distance(
        &self,
        block: &BlockFormulas<'g, '_>,
        proposed: &[Expr<'g>],
    ) -> Expr<'g> {
        let mut change = self.graph.constant(0.0);
        for (member, &slot) in block.members.iter().enumerate() {
            let new = self.squared_reference_distance(slot, proposed[member]);
            let old = self.squared_reference_distance(slot, block.positions[member]);
            change = change + (new - old);
        }
        change
    }

    fn squared_reference_distance(&self, slot: usize, position: Expr<'g>) -> Expr<'g> {
        let mean_parameter = FIRST_REFERENCE_PARAMETER + 2 * slot;
        let offset = position - self.graph.parameter(mean_parameter);
        let inverse_width = self.graph.parameter(mean_parameter + 1);
        (offset * inverse_width).squared()
    }
}

/// The log density of an independence proposal in `size` dimensions, up to a constant, at a squared
/// Mahalanobis distance from its mean.
fn proposal_log_density(size: usize, squared_distance: Expr) -> Expr {
    let main = student_log_density(size, 6.0, 1.0 - CAUCHY_SHARE, squared_distance);
    let cauchy = student_log_density(size, 1.0, CAUCHY_SHARE, squared_distance);
    main.ln_add_exp(cauchy)
}

/// The logarithm of `weight` times the density of Student's t, less what does not depend on `degrees`.
fn student_log_density(size: usize, degrees: f64, weight: f64, squared_distance: Expr) -> Expr {
    let half_size = size as f64 / 2.0;
    let power = (degrees + size as f64) / 2.0;
    let log_scale = libm::log(weight) + libm::lgamma(power)
        - libm::lgamma(degrees / 2.0)
        - half_size * libm::log(degrees);
    log_scale - (squared_distance * degrees.recip() + 1.0).ln() * power
}

/// Multiplies a vector by a packed lower triangular matrix.
fn triangular_product<'g>(
    graph: &'g Graph,
    matrix: &[Expr<'g>],
    vector: &[Expr<'g>],
) -> Vec<Expr<'g>> {
    let mut product = Vec::with_capacity(vector.len());
    for row in 0..vector.len() {
        let entries = &matrix[triangle_len(row)..];
        product.push(graph.sum((0..=row).map(|column| entries[column] * vector[column])));
    }
    product
}

fn squared_norm<'g>(graph: &'g Graph, vector: &[Expr<'g>]) -> Expr<'g> {
    graph.sum(vector.iter().map(|element| element.squared()))
}
