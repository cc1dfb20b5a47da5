//! The depth of a model's wells, and the schedule that it prescribes.

use crate::support::*;
use heatbath::quadratic::{Domain, Model, Sampler, SamplerOptions};
use heatbath::{Rule, Schedule, exact};

const CHAINS: u32 = 4096;

#[test]
fn the_staged_schedule_converges_above_its_exponent() {
    // 00 is a well at 2, under a ridge at 3; 11 is the ground, at 0.
    let terms = [(0, 0, 1.0), (1, 1, 1.0), (0, 1, -4.0)];
    let model = Model::new(Domain::Binary, vec![0, 1], 2.0, terms).unwrap();
    let landscape = exact::landscape(&model, &CPU).unwrap();
    assert_eq!(landscape.delta, 2.0);
    assert_eq!(landscape.barrier, 1.0);
    assert_eq!(landscape.a0, 0.5);

    let mut options = SamplerOptions::default();
    options.seed = Some(1);
    options.chains = Some(CHAINS);
    options.rule = Some(Rule::Metropolis);
    let mut sampler = Sampler::new(&model, &options, &CPU).unwrap();
    let schedule: Schedule = "staged:delta=2,a=1.5".parse().unwrap();
    let mut temperatures = schedule.temperatures(111_100);
    let energies = exact::energies(&model).unwrap();
    let mut shares = Vec::new();
    for sweeps in [100, 1000, 10_000, 100_000] {
        let stage: Vec<f64> = temperatures.by_ref().take(sweeps).collect();
        sampler.sweep(&stage).unwrap();
        let states = sampler.states().chunks(2);
        let is_ground: Vec<f64> = states
            .map(|state| if state == [1, 1] { 1.0 } else { 0.0 })
            .collect();
        let share = mean_of(&is_ground);

        // Cooled this slowly, the chains keep up with the Boltzmann distribution.
        let exact = exact::probabilities(&energies, stage[sweeps - 1])[0b11];
        let binomial_error = (exact * (1.0 - exact) / f64::from(CHAINS)).sqrt();
        assert_agrees(
            share,
            exact,
            2.0 * binomial_error,
            "the ground state's share",
        );
        shares.push(share.mean);
    }
    assert!(shares.is_sorted() && shares[3] > 0.99, "{shares:?}");
}
