//! Tours against exact optima.

use crate::support::*;
use heatbath::tsp::{self, Id, Instance, Job, Report, Step};
use heatbath::{Control, Engine, RunOptions, Stop};
use rand::RngExt;

pub fn random_points(cities: usize, seed: u64) -> Vec<[f64; 2]> {
    let mut rng = rng(seed);
    (0..cities).map(|_| rng.random()).collect()
}

pub fn random_matrix(cities: usize, seed: u64) -> Instance {
    let mut rng = rng(seed);
    Instance::from_matrix(
        cities,
        (0..cities * cities)
            .map(|_| rng.random_range(-1.0..9.0))
            .collect(),
    )
    .unwrap()
}

pub fn seeded() -> Job {
    Job {
        run: RunOptions {
            seed: Some(1),
            ..Default::default()
        },
        ..Default::default()
    }
}

/// Also checks that the result visits each city once, and is as long as it says.
pub fn solve(instance: &Instance, job: &Job, engine: &Engine) -> Report {
    let report = tsp::run(instance, job, engine, &Control::new()).unwrap();
    let mut cities = report.order.clone();
    cities.sort_unstable();
    assert!(cities.into_iter().eq(0..instance.cities()));
    assert_eq!(
        report.length,
        instance.length(&report.order, report.settings.open)
    );
    report
}

/// Held and Karp's dynamic programme.
fn optimum(instance: &Instance, open: bool, from: Option<usize>, to: Option<usize>) -> f64 {
    let cities = instance.cities();
    let mut best = vec![vec![f64::INFINITY; cities]; 1 << cities];
    let from = from.or((!open).then_some(0));
    (0..cities)
        .filter(|&city| from.is_none_or(|from| from == city))
        .for_each(|city| best[1 << city][city] = 0.0);
    for seen in 1..best.len() {
        for (last, next) in (0..cities * cities)
            .map(|pair| (pair / cities, pair % cities))
            .filter(|pair| seen >> pair.1 & 1 == 0)
        {
            best[seen | 1 << next][next] =
                best[seen | 1 << next][next].min(best[seen][last] + instance.distance(last, next));
        }
    }
    let total = |last: usize| {
        best[best.len() - 1][last]
            + if open {
                0.0
            } else {
                instance.distance(last, from.unwrap())
            }
    };
    (0..cities)
        .filter(|&last| to.is_none_or(|to| to == last))
        .map(total)
        .fold(f64::INFINITY, f64::min)
}

#[test]
fn small_tours_and_paths_are_optimal() {
    for cities in 1..=13 {
        let symmetric = |matrix: &Instance| {
            (0..cities * cities)
                .map(|at| {
                    matrix.distance(at / cities, at % cities)
                        + matrix.distance(at % cities, at / cities)
                })
                .collect()
        };
        let instances = [
            Instance::from_points(&random_points(cities, cities as u64)).unwrap(),
            Instance::from_matrix(cities, symmetric(&random_matrix(cities, 1))).unwrap(),
            random_matrix(cities, 2),
        ];
        let (first, last) = (Some(cities - 1), Some(0));
        for (kind, instance) in instances.iter().enumerate() {
            for (open, from, to) in [
                (false, None, None),
                (false, first, None),
                (true, None, None),
                (true, first, None),
                (true, None, last),
                (true, first, last),
            ] {
                let id = |city: Option<usize>| city.map(|city| Id::Number(city as i64 + 1));
                let report = solve(
                    instance,
                    &Job {
                        open,
                        from: id(from),
                        to: id(to),
                        ..seeded()
                    },
                    &CPU,
                );
                let case = format!("{cities} cities of kind {kind}, {open} {from:?} {to:?}");
                assert!(
                    (report.length - optimum(instance, open, from, to)).abs() < 1e-9,
                    "{case}"
                );
                assert!(
                    from.is_none_or(|from| report.order[0] == from)
                        && to.is_none_or(|to| report.order[cities - 1] == to),
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn duplicate_and_collinear_points_are_solved() {
    let length = |points: Vec<[f64; 2]>| {
        solve(&Instance::from_points(&points).unwrap(), &seeded(), &CPU).length
    };
    assert_eq!(length(vec![[3.0, 4.0]; 500]), 0.0);
    assert!(
        (length(random_points(100, 1).repeat(30)) - length(random_points(100, 1))).abs() < 1e-9
    );
    assert_eq!(
        length(
            (0..400)
                .map(|city| [f64::from(city * 37 % 400), 7.0])
                .collect()
        ),
        798.0
    );
    assert_eq!(
        length(
            (0..720)
                .map(|city| [city % 6, city / 6 % 4].map(f64::from))
                .collect()
        ),
        24.0
    );
}

#[test]
fn precision_holds_at_any_scale() {
    let points = random_points(300, 1);
    let tour = |scale: f64, shift: f64| {
        let moved: Vec<_> = points
            .iter()
            .map(|point| point.map(|x| x * scale + shift))
            .collect();
        solve(&Instance::from_points(&moved).unwrap(), &seeded(), &CPU).order
    };
    let expected = tour(1.0, 0.0);
    for (scale, shift) in [(1e-9, 0.0), (10.0, 5_400_000.0), (1e30, 0.0)] {
        assert_eq!(tour(scale, shift), expected, "scale {scale}");
    }
}

#[test]
fn huge_weights_that_forbid_edges_cost_no_precision() {
    let matrix = random_matrix(12, 3);
    let weights = (0..144).map(|at| {
        if at % 5 == 0 {
            1e12 * (at * at) as f64
        } else {
            matrix.distance(at / 12, at % 12)
        }
    });
    let instance = Instance::from_matrix(12, weights.collect()).unwrap();
    assert!(
        (solve(&instance, &seeded(), &CPU).length - optimum(&instance, false, None, None)).abs()
            < 1e-9
    );
}

#[test]
fn great_circles_are_in_kilometres() {
    let equator: Vec<_> = (0..24)
        .map(|place| [0.0, f64::from(place * 7 % 24) * 15.0 - 180.0])
        .collect();
    let length = solve(&Instance::from_places(&equator).unwrap(), &seeded(), &CPU).length;
    assert!((length - std::f64::consts::TAU * 6371.0088).abs() < 1e-6);
}

#[test]
fn pieces_and_windows_bring_a_large_grid_near_its_optimum() {
    // Every edge of a shortest tour or path on an even grid is 1.
    let grid: Vec<_> = (0..17_000)
        .map(|city| [city % 170, city / 170].map(f64::from))
        .collect();
    let instance = Instance::from_points(&grid).unwrap();
    let plan = r#"[{"pieces": {"cities": 900, "cut_every": 50, "annealing": {"sweeps": 120, "schedule": "geometric:from=0.3,to=0.03"}}},
        {"windows": {"cities": 500, "chains": 8, "count": 1000}}, {"windows": {"cities": 1100, "chains": 8, "count": 1000}}]"#;
    let plan: Vec<Step> = serde_json::from_str(plan).unwrap();
    for from in [None, Some(Id::Number(5000))] {
        let job = Job {
            open: from.is_some(),
            from: from.clone(),
            plan: Some(plan.clone()),
            ..seeded()
        };
        let report = solve(&instance, &job, &CPU);
        assert!(
            (16_999.0..17_085.0).contains(&report.length),
            "{}",
            report.length
        );
        assert!(from.is_none_or(|from| report.tour[0] == from));
    }
}

#[test]
fn a_target_or_an_interruption_ends_the_search_early() {
    let instance = Instance::from_points(&random_points(600, 1)).unwrap();
    let best = solve(&instance, &seeded(), &CPU);
    let aimed = Job {
        run: RunOptions {
            target: Some(1.01 * best.length),
            ..seeded().run
        },
        ..seeded()
    };
    let report = solve(&instance, &aimed, &CPU);
    assert!(
        report.stop == Stop::Target
            && report.length > best.length
            && report.length <= 1.01 * best.length
    );

    let control = Control::new();
    let hold = control.clone();
    let report = tsp::run(
        &instance,
        &seeded(),
        &CPU,
        &control.on_progress(move |_| hold.interrupt()),
    )
    .unwrap();
    assert_eq!(
        (report.stop, report.order.len(), report.settings.plan.len()),
        (Stop::Interrupted, 600, 1)
    );
}
