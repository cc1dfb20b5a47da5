//! Tours against exact optima.

use super::common::*;
use crate::support::*;
use heatbath::tsp::{Id, Instance, Job};
use heatbath::{Context, Control, Input, Job as _, Stop};

/// The shape of a tour, with its ends as indices of cities.
#[derive(Clone, Copy, Debug, Default)]
struct Ends {
    open: bool,
    from: Option<usize>,
    to: Option<usize>,
}

/// The least length, by Held and Karp's dynamic programme.
fn optimum(instance: &Instance, ends: Ends) -> f64 {
    let cities = instance.cities();
    let from = if ends.open {
        ends.from
    } else {
        ends.from.or(Some(0))
    };
    // The shortest path through each set of cities, for each last city.
    let mut shortest = vec![vec![f64::INFINITY; cities]; 1 << cities];
    for city in 0..cities {
        if from.is_none_or(|from| from == city) {
            shortest[1 << city][city] = 0.0;
        }
    }
    for visited in 1..shortest.len() {
        for last in 0..cities {
            for next in (0..cities).filter(|next| visited & (1 << next) == 0) {
                let length = shortest[visited][last] + instance.distance(last, next);
                let known = &mut shortest[visited | (1 << next)][next];
                *known = known.min(length);
            }
        }
    }

    let mut least = f64::INFINITY;
    for (last, &length) in shortest[shortest.len() - 1].iter().enumerate() {
        let way_back = match from {
            Some(first) if !ends.open => instance.distance(last, first),
            _ => 0.0,
        };
        if ends.to.is_none_or(|to| to == last) {
            least = least.min(length + way_back);
        }
    }
    least
}

#[track_caller]
fn assert_optimal(instance: &Instance, ends: Ends) {
    let id = |city: usize| Id::Number(city as i64);
    let mut job = search();
    job.open = ends.open;
    job.from = ends.from.map(id);
    job.to = ends.to.map(id);
    let report = solve(instance, &job, &CPU);
    let case = format!("{} cities, {}, {ends:?}", instance.cities(), report.input);
    assert!(
        (report.length - optimum(instance, ends)).abs() < 1e-9,
        "{case}"
    );
    assert!(
        ends.from.is_none_or(|from| report.order[0] == from),
        "{case}"
    );
    assert!(
        ends.to.is_none_or(|to| report.order.last() == Some(&to)),
        "{case}"
    );
}

fn default_length(points: &[[f64; 2]]) -> f64 {
    solve(&Instance::from_points(points).unwrap(), &search(), &CPU).length
}

#[test]
fn small_tours_and_paths_are_optimal() {
    for cities in 1..=13 {
        let one_way = random_matrix(cities, 1);
        let instances = [
            Instance::from_points(&random_points(cities, cities as u64)).unwrap(),
            matrix_of(cities, |a, b| {
                one_way.distance(a, b) + one_way.distance(b, a)
            }),
            random_matrix(cities, 2),
        ];
        for instance in &instances {
            for from in [None, Some(cities - 1)] {
                assert_optimal(
                    instance,
                    Ends {
                        from,
                        ..Ends::default()
                    },
                );
                for to in [None, Some(0)] {
                    assert_optimal(
                        instance,
                        Ends {
                            open: true,
                            from,
                            to,
                        },
                    );
                }
            }
        }
    }
}

#[test]
fn duplicate_and_collinear_points_are_solved() {
    assert_eq!(default_length(&[[3.0, 4.0]; 500]), 0.0);

    let once = random_points(100, 1);
    assert!((default_length(&once.repeat(30)) - default_length(&once)).abs() < 1e-9);

    let line: Vec<_> = (0..400)
        .map(|city| [f64::from(city * 37 % 400), 7.0])
        .collect();
    assert_eq!(default_length(&line), 798.0);

    let repeated_grid: Vec<_> = (0..720)
        .map(|city| [city % 6, city / 6 % 4].map(f64::from))
        .collect();
    assert_eq!(default_length(&repeated_grid), 24.0);
}

#[test]
fn precision_holds_at_any_scale() {
    let points = random_points(300, 1);
    let tour = |scale: f64, shift: f64| {
        let moved: Vec<_> = points
            .iter()
            .map(|point| point.map(|x| x * scale + shift))
            .collect();
        let instance = Instance::from_points(&moved).unwrap();
        solve(&instance, &search(), &CPU).results.order
    };
    let expected = tour(1.0, 0.0);
    for (scale, shift) in [(1e-9, 0.0), (10.0, 5_400_000.0), (1e30, 0.0)] {
        assert_eq!(tour(scale, shift), expected, "scale {scale}");
    }
}

#[test]
fn huge_weights_that_forbid_edges_cost_no_precision() {
    let allowed = random_matrix(12, 3);
    let instance = matrix_of(12, |from, to| {
        let index = 12 * from + to;
        if index % 5 == 0 {
            1e12 * (index * index) as f64
        } else {
            allowed.distance(from, to)
        }
    });
    assert_optimal(&instance, Ends::default());
}

/// Checks the search against Held and Karp, on distances with a huge part that `times` gives.
///
/// The exact answer is taken with a weight that is just as decisive, and leaves f64 all its digits.
#[track_caller]
fn assert_sees_past_huge(what: &str, huge: f64, times: impl Fn(usize, usize) -> usize) {
    const CITIES: usize = 12;
    let plane = points(CITIES);
    let one_way = random_matrix(CITIES, 4);
    for (ordinary, open) in [
        (&plane, false),
        (&plane, true),
        (&one_way, false),
        (&one_way, true),
    ] {
        let weighted = |weight: f64| {
            matrix_of(CITIES, |a, b| {
                // Whole numbers survive the addition of 1e12.
                (100.0 * ordinary.distance(a, b)).round() + weight * times(a, b) as f64
            })
        };
        let mut job = search();
        job.open = open;
        let order = solve(&weighted(huge), &job, &CPU).results.order;
        let judge = weighted(1e6f64.copysign(huge));
        let ends = Ends {
            open,
            ..Ends::default()
        };
        let case = format!("{what}, open: {open}");
        assert_eq!(judge.length(&order, open), optimum(&judge, ends), "{case}");
    }
}

#[test]
fn huge_entries_that_no_tour_avoids_cost_no_precision() {
    let check = |what: &str, times: fn(usize, usize) -> usize| {
        assert_sees_past_huge(what, 1e12, times);
    };
    check("a column", |_, b| usize::from(b == 0));
    check("a row", |a, _| usize::from(a == 5));
    check("a far city", |a, b| usize::from(a == 3 || b == 3));
    check("a toll in every city", |a, b| a * a + b * b);
    check("a toll to arrive", |_, b| b * b);
    check("two clusters", |a, b| usize::from(a % 2 != b % 2));
    check("four clusters", |a, b| (a % 4).abs_diff(b % 4));
    check("too few hubs", |a, b| usize::from(a > 3 && b > 3));
    check("dear and dearer", |a, b| {
        usize::from(a > 3 && b > 3) * (1 + (a + b) % 3)
    });
    assert_sees_past_huge("a forced edge", -1e12, |a, b| usize::from(a + b == 1));
}

#[test]
fn a_column_too_huge_for_any_sum_still_leaves_the_best_order() {
    let ordinary = random_matrix(13, 5);
    let with_column = |entry: f64| {
        matrix_of(13, |a, b| {
            if b == 0 {
                entry
            } else {
                ordinary.distance(a, b)
            }
        })
    };
    let judge = with_column(0.0);
    for huge in [1e12, 1e30, 1e100] {
        let order = solve(&with_column(huge), &search(), &CPU).results.order;
        assert!(judge.length(&order, false) - optimum(&judge, Ends::default()) < 1e-9);
    }
}

#[test]
fn a_far_outlier_leaves_the_other_points_their_precision() {
    let length_with_outlier = |cities: usize, far: f64, job: &Job| {
        let with_outlier = |far: f64| {
            let mut points = random_points(cities, 1);
            points.push([far, 0.5]);
            Instance::from_points(&points).unwrap()
        };
        let order = solve(&with_outlier(far), job, &CPU).results.order;
        with_outlier(100.0).length(&order, false) - 200.0
    };
    for far in [1e6, 1e12, 1e30] {
        let near = length_with_outlier(40, 100.0, &search());
        assert!(
            length_with_outlier(40, far, &search()) < near + 1e-3,
            "{far}"
        );

        let annealing = unmerged(1, 200);
        let near = length_with_outlier(2000, 100.0, &annealing);
        assert!(
            length_with_outlier(2000, far, &annealing) < 1.03 * near,
            "{far}"
        );
    }
}

#[test]
fn great_circles_are_in_kilometres() {
    let equator: Vec<_> = (0..24)
        .map(|place| [0.0, f64::from(place * 7 % 24) * 15.0 - 180.0])
        .collect();
    let length = solve(&Instance::from_places(&equator).unwrap(), &search(), &CPU).length;
    assert!((length - std::f64::consts::TAU * 6371.0088).abs() < 1e-6);
}

#[test]
fn pieces_and_windows_bring_a_large_grid_near_its_optimum() {
    // Every edge of a shortest tour or path on an even grid is 1.
    let grid: Vec<_> = (0..17_000)
        .map(|city| [city % 170, city / 170].map(f64::from))
        .collect();
    let instance = Instance::from_points(&grid).unwrap();
    let mut job = planned(
        r#"[{"pieces": {"cities": 900, "cut_every": 50,
                "annealing": {"sweeps": 120, "schedule": "geometric:from=0.3,to=0.03"}}},
            {"windows": {"cities": 500, "chains": 8, "count": 1000}},
            {"windows": {"cities": 1100, "chains": 8, "count": 1000}}]"#,
    );
    for from in [None, Some(Id::Number(4999))] {
        job.open = from.is_some();
        job.from = from.clone();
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
fn fixed_edges_are_kept_or_found_impossible() {
    let cities: String = (1..=30)
        .map(|city| format!("{city} {} {}\n", city * 37 % 101, city * city % 53))
        .collect();
    let with_edges = |edges: &str| {
        let heading = "EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION";
        read(format!(
            "{heading}\n{cities}FIXED_EDGES_SECTION\n{edges}\n-1"
        ))
        .unwrap()
    };
    let report = solve(&with_edges("1 20\n1 7\n12 13"), &search(), &CPU);
    let place = |city: i64| {
        report
            .tour
            .iter()
            .position(|id| *id == city.into())
            .unwrap()
    };
    for [a, b] in [[1, 20], [1, 7], [12, 13]] {
        assert!([1, 29].contains(&place(a).abs_diff(place(b))));
    }
    for edges in ["1 2\n1 3\n1 4", "1 2\n2 3\n3 1"] {
        let outcome = search().run(&with_edges(edges), &Context::new(&CPU));
        assert!(outcome.is_err_and(|error| error.is_bad_input()));
    }
}

#[test]
fn a_search_from_a_given_tour_never_ends_longer() {
    let instance = points(200);
    let best = solve(&instance, &search(), &CPU);
    let mut hasty = unmerged(1, 5);
    assert!(solve(&instance, &hasty, &CPU).length > best.length);
    hasty.start = Some(Input::new(best.tour.clone()));
    assert_eq!(solve(&instance, &hasty, &CPU).length, best.length);
}

#[test]
fn a_target_ends_the_search_early() {
    let instance = points(600);
    let best = solve(&instance, &search(), &CPU).length;
    let mut job = search();
    job.target = Some(1.01 * best);
    let report = assert_repeats(&job, &instance, &Context::new(&CPU));
    assert_eq!(report.stop, Stop::Target);
    assert!(report.length > best && report.length <= 1.01 * best);
}

#[test]
fn an_interrupted_search_gives_its_tour_so_far() {
    let instance = points(600);
    let control = Control::new();
    let hold = control.clone();
    let context = Context::with_control(&CPU, control.on_progress(move |_| hold.interrupt()));
    let report = search().run(&instance, &context).unwrap();
    assert_eq!(report.stop, Stop::Interrupted);
    assert_is_tour(&instance, &report);
    assert_eq!(report.settings.plan.unwrap().len(), 1);
}
