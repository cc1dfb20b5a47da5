//! Every distribution, as a conditional and as a log density.

use super::*;
use heatbath::{Ladder, Rule};
use std::f64::consts::PI;

/// The mean of the standard normal distribution beyond 4.
const TAIL_MEAN: f64 = 4.225_607_144_489_471;

struct Case {
    /// The distribution with its parameters.
    law: &'static str,
    /// The variable's entry in the model.
    declaration: &'static str,
    exact: Exact,
}

fn continuous_cases() -> Vec<Case> {
    let tail_variance = 1.0 + 4.0 * TAIL_MEAN - TAIL_MEAN * TAIL_MEAN;
    let log_normal = Exact::new(0.031_25f64.exp(), 0.0625f64.exp_m1() * 0.0625f64.exp());
    vec![
        case("normal(1, 2)", "", Exact::new(1.0, 4.0)),
        case(
            "normal(0, 1)",
            "min = 4",
            Exact::new(TAIL_MEAN, tail_variance),
        ),
        case(
            "normal(0, 1)",
            "max = -4",
            Exact::new(-TAIL_MEAN, tail_variance),
        ),
        case(
            "normal(0, 1)",
            "min = -0.5, max = 0.5",
            Exact::new(0.0, 0.080_589_155),
        ),
        case("lognormal(0, 0.25)", "min = 0", log_normal),
        case("exponential(4)", "min = 1", Exact::new(1.25, 0.0625)),
        case(
            "gamma(0.4, 2)",
            "min = 0",
            Exact::new(0.2, 0.1).with_kurtosis(18.0),
        ),
        case("gamma(30, 2)", "min = 0", Exact::new(15.0, 7.5)),
        case("inverse_gamma(12, 11)", "min = 0", Exact::new(1.0, 0.1)),
        case(
            "beta(0.7, 2.3)",
            "min = 0, max = 1",
            Exact::new(0.7 / 3.0, 0.7 * 2.3 / 36.0),
        ),
        case("uniform(-1, 3)", "min = 0, max = 4", Exact::new(1.5, 0.75)),
        case(
            "cauchy(0, 1)",
            "min = -1, max = 1",
            Exact::new(0.0, 4.0 / PI - 1.0),
        ),
        case("student_t(12, 1, 2)", "", Exact::new(1.0, 4.8)),
        case("laplace(1, 2)", "", Exact::new(1.0, 8.0)),
    ]
}

fn discrete_cases() -> Vec<Case> {
    let bit = "integer = true, min = 0, max = 1";
    let count = "integer = true, min = 0";
    vec![
        case("bernoulli(0.2)", bit, Exact::new(0.2, 0.16)),
        case("bernoulli_logit(log(4))", bit, Exact::new(0.8, 0.16)),
        case(
            "binomial(5, 0.97)",
            "integer = true, min = 0, max = 5",
            Exact::new(4.85, 0.1455),
        ),
        case(
            "binomial(300, 0.3)",
            "integer = true, min = 0, max = 300",
            Exact::new(90.0, 63.0),
        ),
        case(
            "poisson(0.1)",
            count,
            Exact::new(0.1, 0.1).with_kurtosis(13.0),
        ),
        case("poisson(70)", count, Exact::new(70.0, 70.0)),
        case(
            "categorical([1, 0, 3])",
            "integer = true, min = 0, max = 2",
            Exact::new(1.5, 0.75),
        ),
    ]
}

fn case(law: &'static str, declaration: &'static str, exact: Exact) -> Case {
    Case {
        law,
        declaration,
        exact,
    }
}

#[test]
fn every_law_is_drawn_and_weighed_right() {
    let mut cases = continuous_cases();
    cases.extend(discrete_cases());
    let mut variables = String::new();
    let mut conditionals = String::new();
    let mut terms = String::new();
    for (index, case) in cases.iter().enumerate() {
        let (name, parameters) = case.law.split_once('(').unwrap();
        variables += &format!("x{index} = {{ {} }}\n", case.declaration);
        conditionals += &format!("x{index} = '{}'\n", case.law);
        terms += &format!("+ {name}_lpdf(x{index}, {parameters}\n");
    }
    let drawn = format!("[variables]\n{variables}[conditionals]\n{conditionals}");
    let weighed = format!("log_density = '''{terms}'''\n[variables]\n{variables}");

    let mut job = sampling();
    job.rule = Some(Rule::Gibbs);
    job.ladder = Ladder::None;
    for text in [drawn, weighed] {
        for engine in [&*CPU, &*GPU] {
            let report = sample(&text, &job, engine);
            for (index, case) in cases.iter().enumerate() {
                assert_moments(&report, &format!("x{index}"), case.exact);
            }
        }
    }
}
