//! How slowly a model must be cooled, by Hajek's (1988) depth of its wells.

use super::enumeration::Space;
use crate::Result;
use crate::error::require;
use crate::quadratic::Model;
use serde::Serialize;

const MAX_VARIABLES: usize = 20;

/// What the `staged` schedule needs to know, for moves of one variable.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Landscape {
    /// From the least energy to the next. NaN if all states have one energy.
    pub delta: f64,
    /// The most that any state must climb on its best way to a ground state.
    pub barrier: f64,
    /// The barrier over delta. With a greater exponent, the schedule ends in a ground state with a chance that tends to 1.
    pub a0: f64,
}

/// Floods the states from the lowest. Where two pools meet, the shallower has found its way out.
pub fn landscape(model: &Model) -> Result<Landscape> {
    require!(
        model.restrictions.groups().is_empty(),
        "--mixing takes no groups"
    );
    let space = Space::new(model, MAX_VARIABLES, "a landscape")?;
    let energies =
        Vec::from_iter((0..1 << space.free.len()).map(|index| space.feasible_energy(index)));
    let mut order = Vec::from_iter(0..energies.len());
    order.sort_by(|&a, &b| energies[a].total_cmp(&energies[b]));
    let (ground, mut barrier) = (energies[order[0]] + space.resolution(), 0f64);
    // Each flooded state points toward the bottom of its pool.
    let mut lower = vec![usize::MAX; energies.len()];
    for &state in &order {
        lower[state] = state;
        for neighbour in (0..space.free.len()).map(|bit| state ^ 1 << bit) {
            if lower[neighbour] == usize::MAX {
                continue;
            }
            let [a, b] = [state, neighbour].map(|mut at| {
                while lower[at] != at {
                    (lower[at], at) = (lower[lower[at]], lower[at]);
                }
                at
            });
            let (deep, shallow) = if energies[a] < energies[b] {
                (a, b)
            } else {
                (b, a)
            };
            lower[shallow] = deep;
            if a != b && energies[shallow] > ground {
                barrier = barrier.max(energies[state] - energies[shallow]);
            }
        }
    }
    let delta = order
        .iter()
        .map(|&state| energies[state])
        .find(|&energy| energy > ground)
        .map_or(f64::NAN, |next| next - energies[order[0]]);
    Ok(Landscape {
        delta,
        barrier,
        a0: barrier / delta,
    })
}
