//! Finds how slowly a model must be cooled, by Hajek's (1988) depth of its wells.
//!
//! The states are flooded from the lowest up. Where two pools meet, the shallower has found its way
//! out, and the height of the water above its bottom is the depth of that well.

use super::computation::{Computation, Status};
use super::space::{Space, check_no_groups};
use crate::Result;
use crate::quadratic::Model;
use serde::Serialize;

const MAX_VARIABLES: usize = 20;
/// The states whose energies are computed in one step, or that are flooded in one.
const STATES_PER_STEP: usize = 1 << 15;

/// What the `staged` schedule needs to know, for moves of one variable.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Landscape {
    /// The gap from the least energy to the next. It is NaN if all states have one energy.
    pub delta: f64,
    /// The most that any state must climb on its best way to a ground state.
    pub barrier: f64,
    /// The barrier over delta. With a greater exponent, the schedule ends in a ground state with a
    /// chance that tends to 1.
    pub a0: f64,
}

/// Measures the wells of a model with up to 20 variables that are not clamped.
pub fn landscape(model: &Model) -> Result<Landscape> {
    Flooding::new(model)?.complete()
}

/// A flooding in progress. It computes all energies, sorts the states, and then floods them.
pub(crate) struct Flooding<'a> {
    space: Space<'a>,
    energies: Vec<f64>,
    /// The states by rising energy. It is empty until all energies are known.
    order: Vec<usize>,
    /// The number of states that are under water.
    flooded: usize,
    pools: Pools,
    /// The depth of the deepest well so far that holds no ground state.
    barrier: f64,
}

impl Computation for Flooding<'_> {
    type Output = Landscape;

    fn step(&mut self) -> Result<Status<Landscape>> {
        let state_count = self.space.state_count();
        if self.energies.len() < state_count {
            self.compute_some_energies();
        } else if self.order.is_empty() {
            self.order = (0..state_count).collect();
            self.order
                .sort_by(|&a, &b| self.energies[a].total_cmp(&self.energies[b]));
        } else if self.flooded < state_count {
            self.flood_some_states();
        } else {
            return Ok(Status::Done(self.result()));
        }
        let fraction = (self.energies.len() + self.flooded) as f64 / (2 * state_count) as f64;
        Ok(Status::Unfinished { fraction })
    }
}

impl<'a> Flooding<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        check_no_groups(model)?;
        let space = Space::new(model, MAX_VARIABLES, "a landscape")?;
        Ok(Self {
            energies: Vec::with_capacity(space.state_count()),
            order: Vec::new(),
            flooded: 0,
            pools: Pools::new(space.state_count()),
            barrier: 0.0,
            space,
        })
    }

    fn compute_some_energies(&mut self) {
        let states = (self.energies.len()..self.space.state_count()).take(STATES_PER_STEP);
        self.energies
            .extend(states.map(|state| self.space.feasible_energy(state)));
    }

    fn least_energy(&self) -> f64 {
        self.energies[self.order[0]]
    }

    /// States of at most this energy are ground states.
    fn ground_ceiling(&self) -> f64 {
        self.least_energy() + self.space.resolution()
    }

    fn flood_some_states(&mut self) {
        let ground_ceiling = self.ground_ceiling();
        let end = (self.flooded + STATES_PER_STEP).min(self.order.len());
        for &state in &self.order[self.flooded..end] {
            self.pools.flood(state);
            for bit in 0..self.space.free.len() {
                let neighbour = state ^ (1 << bit);
                if let Some(bottom) = self.pools.join(state, neighbour, &self.energies)
                    && self.energies[bottom] > ground_ceiling
                {
                    let depth = self.energies[state] - self.energies[bottom];
                    self.barrier = self.barrier.max(depth);
                }
            }
        }
        self.flooded = end;
    }

    fn result(&self) -> Landscape {
        let ground_ceiling = self.ground_ceiling();
        let first_excited = self
            .order
            .iter()
            .map(|&state| self.energies[state])
            .find(|&energy| energy > ground_ceiling);
        let delta = first_excited.map_or(f64::NAN, |energy| energy - self.least_energy());
        Landscape {
            delta,
            barrier: self.barrier,
            a0: self.barrier / delta,
        }
    }
}

/// The flooded states as a union-find forest, in which the root of a pool is its lowest state.
struct Pools {
    /// A state's parent, or None while the state is dry. A root is its own parent.
    parents: Vec<Option<u32>>,
}

impl Pools {
    fn new(state_count: usize) -> Self {
        Self {
            parents: vec![None; state_count],
        }
    }

    /// Makes a state a pool of its own.
    fn flood(&mut self, state: usize) {
        self.parents[state] = Some(state as u32);
    }

    /// The root of a state's pool, or None if the state is dry. It shortens the path as it goes.
    fn bottom(&mut self, mut state: usize) -> Option<usize> {
        loop {
            let parent = self.parents[state]? as usize;
            if parent == state {
                return Some(state);
            }
            self.parents[state] = self.parents[parent];
            state = parent;
        }
    }

    /// If two states lie in different pools, joins these and returns the bottom of the shallower.
    fn join(&mut self, state: usize, neighbour: usize, energies: &[f64]) -> Option<usize> {
        let mut deeper = self.bottom(neighbour)?;
        let mut shallower = self.bottom(state)?;
        if shallower == deeper {
            return None;
        }
        if energies[shallower] < energies[deeper] {
            std::mem::swap(&mut shallower, &mut deeper);
        }
        self.parents[shallower] = Some(deeper as u32);
        Some(shallower)
    }
}
