//! Exact answers against closed forms and plain sums.

use crate::quadratic_solve::{grouped, index_of, random_model};
use crate::support::*;
use heatbath::exact::{self, Chain};
use heatbath::quadratic::{Domain, Model, Sampler};
use heatbath::{Rule, Scan};

#[track_caller]
fn assert_near(found: f64, exact: f64) {
    assert!(
        (found - exact).abs() <= 1e-9 * exact.abs().max(1e-3),
        "{found} against {exact}"
    );
}

#[test]
fn a_long_ring_matches_its_transfer_matrix_and_a_longer_one_is_refused() {
    let ring = |spins: usize| {
        Model::new(
            Domain::Spin,
            (0..spins as i64).collect(),
            0.0,
            (0..spins).map(|spin| (spin, (spin + 1) % spins, 1.0)),
        )
        .unwrap()
    };
    let (found, t) = (
        exact::enumerate(&ring(23), 2.0, &CPU).unwrap(),
        -0.5f64.tanh(),
    );
    assert_near(
        found.log_z,
        23.0 * (2.0 * 0.5f64.cosh()).ln() + t.powi(23).ln_1p(),
    );
    assert_near(found.energy, 23.0 * (t + t.powi(22)) / (1.0 + t.powi(23)));
    assert_eq!(
        (
            found.ground_energy,
            found.degeneracy,
            found.ground_states.len()
        ),
        (-21.0, 46, 46)
    );
    assert!(
        exact::enumerate(&ring(31), 1.0, &CPU)
            .unwrap_err()
            .to_string()
            .contains("at most 30")
    );
}

#[test]
fn sums_match_the_list_of_states_with_groups_and_huge_weights() {
    let weights: [fn(f64) -> f64; 2] = [
        |weight| weight,
        |weight| {
            if weight > 0.9 {
                1e12
            } else {
                (4.0 * weight).round()
            }
        },
    ];
    for (variables, domain, weight) in [
        (1, Domain::Spin, 0),
        (2, Domain::Binary, 0),
        (15, Domain::Binary, 1),
        (15, Domain::Spin, 0),
        (17, Domain::Binary, 0),
    ] {
        let mut model = random_model(domain, variables, 4 * variables, 1, weights[weight]);
        model = if variables == 17 {
            grouped(model)
        } else {
            model
        };
        model.maximize = domain == Domain::Spin;
        let (found, energies) = (
            exact::enumerate(&model, 0.7, &CPU).unwrap(),
            exact::energies(&model).unwrap(),
        );
        let chances = exact::probabilities(&energies, 0.7);
        let mean = |of: &dyn Fn(usize) -> f64| {
            (0..chances.len())
                .filter(|&state| chances[state] > 0.0)
                .map(|state| chances[state] * of(state))
                .sum()
        };
        assert_near(found.energy, mean(&|state| energies[state]));
        for (bit, &marginal) in found.marginals.iter().enumerate() {
            assert_near(
                marginal,
                mean(&|state| {
                    if state >> bit & 1 == 1 {
                        1.0
                    } else {
                        -f64::from(domain == Domain::Spin)
                    }
                }),
            );
        }
        let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
        let ground = Vec::from_iter((0..energies.len()).filter(|&state| energies[state] == least));
        assert_eq!(
            Vec::from_iter(found.ground_states.iter().map(|state| index_of(state))),
            ground
        );
        assert_near(found.log_z, -least / 0.7 - chances[ground[0]].ln());
    }
}

#[test]
fn small_chains_match_their_closed_forms() {
    let two = Chain::new(&[0.9, 0.1, 0.3, 0.7])
        .unwrap()
        .mixing(0.01, &CPU)
        .unwrap();
    [
        (two.stationary[0], 0.75),
        (two.spectral_gap, 0.4),
        (two.conductance.unwrap(), 0.3),
    ]
    .into_iter()
    .for_each(|(a, b)| assert_near(a, b));
    // 0.75 * 0.6^n falls below 0.01 at n = 9.
    assert_eq!((two.mixing_time, two.detailed_balance), (Some(9), true));
    assert_near(two.mixing_bound.unwrap(), 2.0 / 0.09 * 400f64.ln());

    let walk = |size: usize, forward: f64| {
        let chance = |at: usize| {
            [(1, forward), (size - 1, 1.0 - forward)]
                .iter()
                .filter(|step| (at / size + step.0) % size == at % size)
                .map(|step| step.1)
                .sum()
        };
        Chain::new(&Vec::from_iter((0..size * size).map(chance))).unwrap()
    };
    let periodic = walk(40, 0.5).mixing(0.01, &CPU).unwrap();
    assert_near(
        periodic.spectral_gap,
        1.0 - (std::f64::consts::TAU / 40.0).cos(),
    );
    assert!(
        periodic.absolute_spectral_gap == 0.0
            && periodic.mixing_time.is_none()
            && periodic.mixing_bound.is_none()
    );
    assert!(periodic.conductance.is_none() && periodic.conductance_bounds[0] < 0.05);
    assert_near(periodic.conductance_bounds[1], 0.05);
    let turning = walk(5, 1.0).lazy().mixing(0.01, &CPU).unwrap();
    assert_near(
        turning.spectral_gap,
        1.0 - (std::f64::consts::PI / 5.0).cos(),
    );
    assert!(!turning.detailed_balance && turning.mixing_bound.is_none());

    let drifting = (0..3600usize).map(|at| {
        0.95 * f64::from(at % 60 == (at / 60 + 1).min(59))
            + 0.05 * f64::from(at % 60 == (at / 60).saturating_sub(1))
    });
    let gap = Chain::new(&Vec::from_iter(drifting))
        .unwrap()
        .mixing(0.01, &CPU)
        .unwrap()
        .absolute_spectral_gap;
    assert_near(
        gap,
        1.0 - 2.0 * 0.0475f64.sqrt() * (std::f64::consts::PI / 60.0).cos(),
    );

    let folder = Folder::new();
    for text in [
        ",0,1\n0,0.9,0.1\n1,0.3,0.7\n",
        "Weather\n\nfrom;a;b\na;0,9;0,1\nb;0,3;0,7\n",
        "0.9 0.1\n0.3 0.7",
    ] {
        assert_near(
            Chain::read(&folder.write("a.csv", text))
                .unwrap()
                .mixing(0.01, &CPU)
                .unwrap()
                .stationary[0],
            0.75,
        );
    }
    assert!(
        Chain::read(&folder.write("a.csv", ",a,b\nb,0.9,0.1\na,0.3,0.7\n"))
            .unwrap_err()
            .to_string()
            .contains("different orders")
    );
    assert!(
        Chain::new(&[1.0, 0.0, 0.0, 1.0])
            .unwrap()
            .mixing(0.01, &CPU)
            .unwrap_err()
            .to_string()
            .contains("never reach")
    );
    assert!(
        Chain::new(&[0.9, 0.3, 0.1, 0.7])
            .unwrap_err()
            .to_string()
            .contains("transpose")
    );
}

#[test]
fn a_models_chain_has_its_distribution_and_keeps_the_bound() {
    for seed in 0..60 {
        let (variables, temperature) = (1 + seed as usize % 6, 0.3 + 0.02 * seed as f64);
        let (model, rule) = (
            random_model(Domain::Spin, variables, 3 * variables, seed, |weight| {
                weight
            }),
            [Rule::Gibbs, Rule::Metropolis][seed as usize / 6 % 2],
        );
        let mixing = Chain::of(&model, temperature, rule, Scan::Random)
            .unwrap()
            .lazy()
            .mixing(0.01, &CPU)
            .unwrap();
        assert!(
            mixing.mixing_time.unwrap() as f64 <= mixing.mixing_bound.unwrap()
                && mixing.mixing_time <= mixing.total_variation_time
        );
        let [low, high] = mixing.conductance_bounds;
        assert!(
            mixing.detailed_balance
                && low * low / 2.0 <= mixing.spectral_gap
                && mixing.spectral_gap <= 2.0 * high + 1e-12
        );
        let swept = Chain::of(&model, temperature, Rule::Gibbs, Scan::Systematic)
            .unwrap()
            .mixing(0.01, &CPU)
            .unwrap();
        for (state, chance) in exact::probabilities(&exact::energies(&model).unwrap(), temperature)
            .into_iter()
            .enumerate()
        {
            [&mixing, &swept]
                .iter()
                .for_each(|found| assert_near(found.stationary[state] / chance, 1.0));
        }
    }
}

#[test]
fn the_staged_schedule_converges_above_its_exponent() {
    // 00 is a well at 2, under a ridge at 3; 11 is the ground, at 0.
    let model = Model::new(
        Domain::Binary,
        vec![0, 1],
        2.0,
        [(0, 0, 1.0), (1, 1, 1.0), (0, 1, -4.0)],
    )
    .unwrap();
    let landscape = exact::landscape(&model).unwrap();
    assert_eq!(
        (landscape.delta, landscape.barrier, landscape.a0),
        (2.0, 1.0, 0.5)
    );
    let schedule: heatbath::Schedule = "staged:delta=2,a=1.5".parse().unwrap();
    let mut sampler = Sampler::new(
        &model,
        0..4096,
        1,
        (Rule::Metropolis, Scan::Systematic),
        &CPU,
    )
    .unwrap();
    let (mut temperatures, mut shares) = (schedule.temperatures(111_100), Vec::new());
    for sweeps in [100, 1000, 10_000, 100_000] {
        let stage = Vec::from_iter(temperatures.by_ref().take(sweeps));
        sampler.sweep(&stage).unwrap();
        let is_ground = Vec::from_iter(
            sampler
                .states()
                .chunks(2)
                .map(|state| f64::from(state == [1, 1])),
        );
        // Cooled this slowly, the chains keep up with the Boltzmann distribution.
        assert_agrees(
            mean_of(&is_ground),
            exact::probabilities(&exact::energies(&model).unwrap(), stage[sweeps - 1])[3],
            "the ground state's share",
        );
        shares.push(mean_of(&is_ground).mean);
    }
    assert!(shares.is_sorted() && shares[3] > 0.99, "{shares:?}");
}
