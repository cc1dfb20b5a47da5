//! Chains over the caller's own type of state.

use crate::support::*;
use heatbath::markov::{self, Gibbs, Kernel, Metropolis, Rng};
use heatbath::{Context, Scan, Schedule, Stop};
use rand::RngExt;

/// The observations of a default job: 64 chains, and 10,000 sweeps less a fifth.
const OBSERVATIONS: f64 = 64.0 * 8000.0;
const LAST_PLACE: i32 = 9;
const SPINS: usize = 8;

type Spins = [f64; SPINS];

fn job() -> markov::Job {
    let mut job = markov::Job::default();
    job.run = seeded(1);
    job
}

/// Twice the error of a mean, given the variance and the sweeps that are worth one independent sample.
fn max_error(variance: f64, inefficiency: f64) -> f64 {
    2.0 * (variance * inefficiency / OBSERVATIONS).sqrt()
}

/// Proposes a neighbour on a path, whose ends have only one.
fn step_along_path(&place: &i32, rng: &mut Rng) -> (i32, f64) {
    let neighbours = |place: i32| {
        if place == 0 || place == LAST_PLACE {
            1f64
        } else {
            2.0
        }
    };
    let goes_down = place == LAST_PLACE || (place > 0 && rng.random());
    let next = if goes_down { place - 1 } else { place + 1 };
    (next, (neighbours(place) / neighbours(next)).ln())
}

#[test]
fn a_walk_with_unequal_neighbourhoods_has_its_mean() {
    let kernel = Metropolis {
        energy: |&place: &i32| -(f64::from(place) + 1.0).ln(),
        propose: step_along_path,
    };
    let observe = |&place: &i32| [f64::from(place)];
    let report = markov::run(&kernel, |_| 0, observe, &job(), &Context::new(&CPU)).unwrap();
    // The variance is 6, and a walk takes some tens of steps to cross ten places.
    assert_agrees(report.averages[0], 6.0, max_error(6.0, 30.0), "the place");
}

fn energy(spins: &Spins) -> f64 {
    -spins.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>()
}

fn draw_spin(spins: &mut Spins, site: usize, temperature: f64, rng: &mut Rng) {
    let neighbourhood = &spins[site.saturating_sub(1)..(site + 2).min(SPINS)];
    let field = neighbourhood.iter().sum::<f64>() - spins[site];
    let chance_of_up = 1.0 / (1.0 + (-2.0 * field / temperature).exp());
    spins[site] = if rng.random_bool(chance_of_up) {
        1.0
    } else {
        -1.0
    };
}

fn open_ising_chain() -> impl Kernel<Spins> {
    Gibbs {
        energy,
        parts: SPINS,
        draw: draw_spin,
        scan: Scan::Random,
    }
}

fn alternating(_: &mut Rng) -> Spins {
    std::array::from_fn(|site| if site % 2 == 0 { 1.0 } else { -1.0 })
}

#[test]
fn an_open_ising_chain_has_its_energy() {
    let observe = |spins: &Spins| [energy(spins)];
    let context = Context::new(&CPU);
    let report = markov::run(&open_ising_chain(), alternating, observe, &job(), &context).unwrap();
    // The seven bonds are independent, and a domain wall takes several sweeps to leave.
    let bond = 1f64.tanh();
    let bound = max_error(7.0 * (1.0 - bond * bond), 8.0);
    assert_agrees(report.averages[0], -7.0 * bond, bound, "the energy");
}

#[test]
fn an_open_ising_chain_is_annealed_to_its_target() {
    let mut job = job();
    job.schedule = Some(Schedule::geometric(3.0, 0.1).unwrap());
    job.target = Some(-7.0);
    let context = Context::new(&CPU);
    let report = markov::run(&open_ising_chain(), alternating, |_| [], &job, &context).unwrap();
    assert_eq!(report.best.energy, -7.0);
    assert_eq!(report.stop, Stop::Target);
}
