//! Finds how slowly a model must be cooled, by Hajek's (1988) depth of its wells.
//!
//! The states are flooded from the lowest up. Where two pools meet, the shallower has found its way
//! out, and the height of the water above its bottom is the depth of that well.

use super::space::{Space, check_no_groups};
use super::stage::{complete, progress, unwatched};
use crate::quadratic::Model;
use crate::run::{Session, Status, Task, Work};
use crate::{Engine, Result};
use serde::Serialize;

const MAX_VARIABLES: usize = 20;
/// The states that are flooded in one step.
const STATES_PER_STEP: usize = 1 << 15;

/// What the `staged` schedule needs to know, for moves of one variable.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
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
pub fn landscape(model: &Model, engine: &Engine) -> Result<Landscape> {
    unwatched(engine, |session| measure_wells(model, session))
}

pub(super) fn measure_wells(model: &Model, session: &Session) -> Result<Landscape> {
    check_no_groups(model)?;
    let space = Space::new(model, MAX_VARIABLES, "a landscape", session)?;
    let energies = space.first_energies(space.state_count(), session)?;
    let mut flooding = Flooding::new(space, energies);
    complete(&mut flooding, session)?;
    Ok(flooding.result())
}

/// A flooding in progress.
struct Flooding<'a> {
    space: Space<'a>,
    energies: Vec<f64>,
    /// The states by rising energy.
    order: Vec<usize>,
    /// The number of states that are under water.
    flooded: usize,
    pools: Pools,
    /// The depth of the deepest well so far that holds no ground state.
    barrier: f64,
}

impl Task for Flooding<'_> {
    fn step(&mut self) -> Result<Status> {
        if self.flooded == self.order.len() {
            return Ok(Status::Done);
        }
        self.flood_some_states();
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        Some(progress(
            "flooding",
            "states",
            self.flooded,
            self.order.len(),
        ))
    }
}

impl<'a> Flooding<'a> {
    fn new(space: Space<'a>, energies: Vec<f64>) -> Self {
        let mut order: Vec<usize> = (0..energies.len()).collect();
        order.sort_by(|&a, &b| energies[a].total_cmp(&energies[b]));
        Self {
            space,
            pools: Pools::new(energies.len()),
            energies,
            order,
            flooded: 0,
            barrier: 0.0,
        }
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
