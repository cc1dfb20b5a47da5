//! Costs whose minima are known.

use super::*;
use heatbath::{Schedule, Stop};

const ROTATED_RASTRIGIN: &str = "cost = 'sum(z^2 + 10 - 10*cos(2*pi*z))'
    variables.x = { size = 6, min = -5, max = 5 }
    [define]
    v = [1, 2, -1, 3, 1, -2]
    y = 'x - v/2'
    z = 'y - v*(v @ y)/10'";

const KNAPSACK: &str = "cost = '''100*max(take @ [23, 31, 29, 44, 53, 38, 63, 85, 89, 82] - 165, 0)
        - take @ [92, 57, 49, 68, 60, 43, 67, 84, 87, 72]'''
    variables.take = { size = 10, integer = true, min = 0, max = 1 }";
const KNAPSACK_MINIMUM: f64 = -309.0;

#[test]
fn hard_and_integer_costs_reach_their_minima() {
    let rosenbrock = include_str!("../../../examples/models/rosenbrock.toml");
    for engine in [&*CPU, &*GPU] {
        assert!(least(ROTATED_RASTRIGIN, engine).value < 1e-12);
        assert!(least(rosenbrock, engine).value < 1e-12);
        assert_eq!(least(KNAPSACK, engine).value, KNAPSACK_MINIMUM);
    }
}

#[test]
fn a_minimum_on_a_bound_is_reached_exactly() {
    let text = "cost = '(x - 3)^2 + (y - 1e3)^2 + abs(n - 40.25)'
        variables = { x.max = 1, y = {}, n.integer = true }";
    for engine in [&*CPU, &*GPU] {
        let report = least(text, engine);
        assert!((report.value - 4.25).abs() < 1e-12, "{report}");
        assert_eq!(report.point["x"], 1.0);
        assert_eq!(report.point["n"], 40.0);
    }
}

#[test]
fn a_schedule_reaches_the_minimum_and_a_target_ends_it_early() {
    let mut job = minimizing();
    job.schedule = Some(Schedule::geometric(20.0, 0.01).unwrap());
    let report = job.run(&model(KNAPSACK), &Context::new(&CPU)).unwrap();
    assert_eq!(report.value, KNAPSACK_MINIMUM);
    assert_eq!(report.stop, Stop::Done);

    job.target = Some(-200.0);
    let report = assert_repeats(&job, &model(KNAPSACK), &Context::new(&CPU));
    assert_eq!(report.stop, Stop::Target);
}

#[test]
fn a_cost_with_no_minimum_is_reported() {
    let report = least("cost = 'x'\nvariables.x = {}", &CPU);
    assert!(report.warnings[0].text.contains("without bound"));
}
