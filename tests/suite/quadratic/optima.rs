//! Best states against enumeration and published values.

use super::models::{energies, grouped, index_of, least_energy, seeded_job, solve};
use crate::support::{CPU, GPU, assert_repeats, csv_rows, public_data, random_model, rng};
use heatbath::files::quadratic::ReadOptions;
use heatbath::quadratic::{Domain, Model};
use heatbath::{Context, Stop, WarningKind};
use rand::RngExt;

/// Some weights lie twelve orders of magnitude above the rest.
fn of_two_scales(weight: f64) -> f64 {
    if weight.abs() > 0.85 {
        1e12 * weight.signum()
    } else {
        (20.0 * weight).round()
    }
}

/// The weights are spread over twelve orders of magnitude.
fn of_all_scales(weight: f64) -> f64 {
    weight.signum() * 1e12f64.powf(weight.abs()).round()
}

#[test]
fn small_models_reach_their_ground_states() {
    let weights = [f64::signum, |weight| weight, of_two_scales, of_all_scales];
    for case in 0..96 {
        let domain = [Domain::Spin, Domain::Binary][case / 4 % 2];
        let terms = [12, 30, 90][case % 3];
        let mut model = random_model(domain, 14, terms, case as u64, weights[case % 4]);
        model.maximize = case % 5 == 0;
        if case % 7 == 0 {
            model = grouped(model);
        }
        let energies = energies(&model);
        let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
        let report = solve(&model, &seeded_job(), &CPU);
        assert!(
            energies[index_of(&report.assignment)] - least < 1e-6,
            "case {case}: {} against {least}",
            report.value
        );
    }
}

const SIDE: usize = 10;
const CELLS: usize = SIDE * SIDE;

/// The least cost of an assignment, by dynamic programming over the sets of columns in use.
fn least_assignment(costs: &[f64]) -> f64 {
    let mut least = vec![f64::INFINITY; 1 << SIDE];
    least[0] = 0.0;
    for used in 1..least.len() {
        let row = used.count_ones() as usize - 1;
        for column in (0..SIDE).filter(|column| (used >> column) & 1 == 1) {
            let cost = least[used ^ (1 << column)] + costs[SIDE * row + column];
            least[used] = least[used].min(cost);
        }
    }
    least[least.len() - 1]
}

/// An assignment as a QUBO, with `penalty * (sum x - 1)^2` for every row and column.
fn penalised_assignment(costs: &[f64], penalty: f64) -> Model {
    let mut terms: Vec<_> = (0..CELLS)
        .map(|cell| (cell, cell, costs[cell] - 2.0 * penalty))
        .collect();
    for cell in 0..CELLS {
        for other in 0..cell {
            if cell / SIDE == other / SIDE || cell % SIDE == other % SIDE {
                terms.push((cell, other, 2.0 * penalty));
            }
        }
    }
    let offset = 2.0 * SIDE as f64 * penalty;
    Model::new(Domain::Binary, (0..CELLS as i64).collect(), offset, terms).unwrap()
}

#[test]
fn an_assignment_is_solved_whether_declared_or_by_penalties() {
    for (seed, penalty) in [(1, 100.0), (3, 1e12)] {
        let mut rng = rng(seed);
        let costs: Vec<f64> = (0..CELLS)
            .map(|_| rng.random_range(1..100).into())
            .collect();
        let optimum = least_assignment(&costs);
        let mut model = penalised_assignment(&costs, penalty);
        // A state that is pieced together is one hit, so only a target spares the rest of the work.
        let mut aimed = seeded_job();
        aimed.target = Some(optimum);
        let by_penalties = solve(&model, &aimed, &CPU);
        assert_eq!(by_penalties.value, optimum, "penalty {penalty}");

        model.restrictions.permutations.push((0..CELLS).collect());
        let declared = solve(&model, &seeded_job(), &CPU);
        assert_eq!(declared.value, optimum, "declared, penalty {penalty}");
    }
}

#[test]
fn every_public_qubo_reaches_its_best_known_value() {
    let Some(data) = public_data() else { return };
    for row in csv_rows(&data.join("best_known.csv")) {
        let [file, problem, format, sense, best_known, ..] = row.as_slice() else {
            panic!("{row:?} is too short");
        };
        if !file.starts_with("qubo") && file != "gset/G1" && file != "gset/G11" {
            continue;
        }
        let mut options = ReadOptions::default();
        options.problem = problem.parse().ok();
        let mut model = Model::read(&data.join(file), &options).unwrap();
        let maximize = sense == "max";
        assert!(format == "qbsolv" || model.maximize == maximize, "{row:?}");
        model.maximize = maximize;
        let value = solve(&model, &seeded_job(), &CPU).value;
        let best_known: f64 = best_known.parse().unwrap();
        assert!((value - best_known).abs() < 1e-9, "{row:?}: {value}");
    }
}

#[test]
fn empty_models_and_isolated_variables_work() {
    let empty = Model::new(Domain::Spin, Vec::new(), 2.5, []).unwrap();
    let fields = [(0, 0, 1.0), (2, 2, -2.0)];
    let loose = Model::new(Domain::Spin, vec![3, 7, 9], 0.0, fields).unwrap();
    for engine in [&*CPU, &*GPU] {
        assert_eq!(solve(&empty, &seeded_job(), engine).value, 2.5);
        assert_eq!(solve(&loose, &seeded_job(), engine).value, -3.0);
    }
}

#[test]
fn weights_that_even_64_bits_lose_get_a_warning() {
    let mut job = seeded_job();
    job.run.sweeps = Some(1);
    let huge_or_tiny = |weight: f64| {
        if weight.abs() > 0.5 {
            1e30 * weight
        } else {
            weight
        }
    };
    let model = random_model(Domain::Spin, 60, 2000, 1, huge_or_tiny);
    let report = solve(&model, &job, &CPU);
    assert_eq!(report.bits, 64);
    assert_eq!(report.warnings[0].kind, WarningKind::Rounding);
}

#[test]
fn a_target_stops_a_search() {
    let model = random_model(Domain::Spin, 3000, 12_000, 1, |weight| weight);
    let mut job = seeded_job();
    job.run.sweeps = Some(200);
    job.run.chains = Some(32);
    let target = 0.97 * solve(&model, &job, &CPU).value;

    let mut aimed = seeded_job();
    aimed.target = Some(target);
    let report = solve(&model, &aimed, &CPU);
    assert_eq!(report.stop, Stop::Target);
    assert!(report.value <= target);
}

#[test]
fn a_summary_names_variables_by_their_ids_or_by_labels() {
    let fields = [(0, 0, -1.0), (1, 1, 1.0), (2, 2, -2.0)];
    let model = Model::new(Domain::Binary, vec![3, 7, 9], 0.0, fields).unwrap();
    let report = solve(&model, &seeded_job(), &CPU);
    let by_ids = report.to_string();
    assert!(by_ids.ends_with("Variables at 1: 3, 9"), "{by_ids}");
    let by_labels = report.labelled_summary(|index| ["ash", "elm", "oak"][index].into());
    assert_eq!(by_labels, by_ids.replace("1: 3, 9", "1: ash, oak"));
}

/// The square of the difference between two heaps of random numbers, with a spin for each number.
fn partition(count: usize, seed: u64) -> Model {
    let mut rng = rng(seed);
    let numbers: Vec<f64> = (0..count)
        .map(|_| rng.random_range(1..1_000_000).into())
        .collect();
    let mut terms = Vec::new();
    for i in 0..count {
        terms.extend((0..i).map(|j| (i, j, 2.0 * numbers[i] * numbers[j])));
    }
    let offset = numbers.iter().map(|number| number * number).sum();
    Model::new(Domain::Spin, (0..count as i64).collect(), offset, terms).unwrap()
}

#[test]
fn trying_every_state_finds_a_partition_that_rounding_hides() {
    for seed in 0..2 {
        let model = partition(18, seed);
        let least = least_energy(&model);
        let report = assert_repeats(&seeded_job(), &model, &Context::new(&CPU));
        assert_eq!(report.bits, 32);
        assert_eq!(report.value, least, "seed {seed}");
    }
}

#[test]
fn chains_are_ranked_by_the_true_weights() {
    let mut job = seeded_job();
    job.run.sweeps = Some(30);
    job.run.chains = Some(32_768);
    for seed in 0..2 {
        let model = partition(18, seed);
        let value = solve(&model, &job, &CPU).value;
        assert_eq!(value, least_energy(&model), "seed {seed}");
    }
}

#[test]
fn a_few_variables_far_weaker_than_the_rest_get_their_best_values() {
    const STRONG: usize = 300;
    const WEAK: usize = 5;
    let mut rng = rng(1);
    let mut terms = Vec::new();
    for i in 0..STRONG {
        terms.extend((0..i).map(|j| (i, j, rng.random_range(-1.0..1.0))));
    }
    for i in STRONG..STRONG + WEAK {
        terms.push((i, i, -1e-9));
        terms.extend((STRONG..i).map(|j| (i, j, -1e-9)));
        terms.extend((0..3).map(|j| (i, j, 1e-9)));
    }
    let ids = (0..(STRONG + WEAK) as i64).collect();
    let mut model = Model::new(Domain::Spin, ids, 0.0, terms).unwrap();
    let mut job = seeded_job();
    job.run.sweeps = Some(10);
    for maximize in [false, true] {
        model.maximize = maximize;
        let best = solve(&model, &job, &CPU).results;
        for weak in STRONG..STRONG + WEAK {
            let mut flipped = best.assignment.clone();
            flipped[weak] *= -1;
            let gain = model.value(&flipped) - best.value;
            assert!(if maximize {
                gain < 1e-10
            } else {
                gain > -1e-10
            });
        }
    }
}
