//! Densities with known moments and costs with known minima, on both backends.

use crate::support::*;
use heatbath::density::mcmc::{self, Report, Summary};
use heatbath::density::{Model, minimize};
use heatbath::markov::{self, Gibbs, Metropolis, Rng};
use heatbath::{Control, Engine, Error, Estimate, Rule, RunOptions, Scan, Schedule, Stop};
use rand::RngExt;
use std::f64::consts::PI;

fn seeded() -> RunOptions {
    RunOptions {
        seed: Some(1),
        ..Default::default()
    }
}

fn job() -> mcmc::Job {
    mcmc::Job {
        run: seeded(),
        samples: Some(50_000),
        ..Default::default()
    }
}

fn sample(text: &str, job: &mcmc::Job, engine: &Engine) -> Report {
    mcmc::run(&text.parse().unwrap(), job, engine, &Control::new()).unwrap()
}

fn least(text: &str, engine: &Engine) -> minimize::Report {
    let job = minimize::Job {
        run: seeded(),
        ..Default::default()
    };
    minimize::run(&text.parse().unwrap(), &job, engine, &Control::new()).unwrap()
}

/// The mean against its own error, and the variance against the scatter of the kept chains' own.
#[track_caller]
pub fn assert_moments(report: &Report, name: &str, mean: f64, variance: f64) {
    let (
        index,
        _,
        &Summary {
            mean: found, error, ..
        },
    ) = report.variables.get_full(name).unwrap();
    assert!(report.warnings.is_empty(), "{:?}", report.warnings);
    assert_agrees(
        Estimate { mean: found, error },
        mean,
        &format!("the mean of {name}"),
    );
    let squares = Vec::from_iter(report.draws.of(index).map(|draw| (draw - mean).powi(2)));
    let chains = squares
        .chunks(report.draws.shape[1])
        .map(|chain| chain.iter().sum::<f64>() / chain.len() as f64);
    assert_agrees(
        mean_of(&Vec::from_iter(chains)),
        variance,
        &format!("the variance of {name}"),
    );
}

#[test]
fn casella_and_georges_examples_have_their_moments_and_marginals() {
    let bounded = "log_density = '-x*y'\nvariables = { x = { min = 0, max = 5 }, y = { min = 0, max = 5 } }\n\
        conditionals = { x = 'exponential(y)', y = 'exponential(x)' }";
    for engine in [&*CPU, &*GPU] {
        for scan in [Scan::Systematic, Scan::Random] {
            let report = sample(
                include_str!("../../examples/models/gibbs.toml"),
                &mcmc::Job { scan, ..job() },
                engine,
            );
            assert_moments(&report, "x", 16.0 / 3.0, 11.1746);
            // The chance of 0 is B(2, 20) / B(2, 4). Averaging conditionals has less noise than counting would.
            let (point, density) = report.variables["x"].density[0];
            assert!(
                point == 0.0 && (density - 1.0 / 21.0).abs() < SIGMAS * (density / 16_384.0).sqrt()
            );
        }
        for rule in [Rule::Gibbs, Rule::Metropolis] {
            let report = sample(
                bounded,
                &mcmc::Job {
                    rule: Some(rule),
                    ..job()
                },
                engine,
            );
            assert_moments(&report, "x", 1.26446, 1.68347);
            assert_eq!(
                report.variables["x"].density.is_empty(),
                rule == Rule::Metropolis
            );
            for &(x, density) in &report.variables["x"].density {
                // Each of 16,384 terms is at most 5 times the mean's size here.
                let exact = (1.0 - (-5.0 * x).exp()) / x / 3.796_091_5;
                assert!(
                    (density / exact - 1.0).abs() < SIGMAS * (5.0 / 16_384f64).sqrt(),
                    "{x}"
                );
            }
        }
    }
}

#[test]
fn every_law_is_drawn_and_weighed_right() {
    let tail = 4.225_607_144_489_471;
    let laws = [
        ("normal", "1, 2", "", 1.0, 4.0),
        (
            "normal",
            "0, 1",
            "min = 4",
            tail,
            1.0 + 4.0 * tail - tail * tail,
        ),
        (
            "normal",
            "0, 1",
            "max = -4",
            -tail,
            1.0 + 4.0 * tail - tail * tail,
        ),
        (
            "normal",
            "0, 1",
            "min = -0.5, max = 0.5",
            0.0,
            0.080_589_155,
        ),
        (
            "lognormal",
            "0, 0.25",
            "min = 0",
            0.031_25f64.exp(),
            0.0625f64.exp_m1() * 0.0625f64.exp(),
        ),
        ("exponential", "4", "min = 1", 1.25, 0.0625),
        ("gamma", "0.4, 2", "min = 0", 0.2, 0.1),
        ("gamma", "30, 2", "min = 0", 15.0, 7.5),
        ("inverse_gamma", "12, 11", "min = 0", 1.0, 0.1),
        (
            "beta",
            "0.7, 2.3",
            "min = 0, max = 1",
            0.7 / 3.0,
            0.7 * 2.3 / 36.0,
        ),
        ("uniform", "-1, 3", "min = 0, max = 4", 1.5, 0.75),
        ("cauchy", "0, 1", "min = -1, max = 1", 0.0, 4.0 / PI - 1.0),
        ("student_t", "12, 1, 2", "", 1.0, 4.8),
        ("laplace", "1, 2", "", 1.0, 8.0),
        (
            "bernoulli",
            "0.2",
            "integer = true, min = 0, max = 1",
            0.2,
            0.16,
        ),
        (
            "bernoulli_logit",
            "log(4)",
            "integer = true, min = 0, max = 1",
            0.8,
            0.16,
        ),
        (
            "binomial",
            "5, 0.97",
            "integer = true, min = 0, max = 5",
            4.85,
            0.1455,
        ),
        (
            "binomial",
            "300, 0.3",
            "integer = true, min = 0, max = 300",
            90.0,
            63.0,
        ),
        ("poisson", "0.1", "integer = true, min = 0", 0.1, 0.1),
        ("poisson", "70", "integer = true, min = 0", 70.0, 70.0),
        (
            "categorical",
            "[1, 0, 3]",
            "integer = true, min = 0, max = 2",
            1.5,
            0.75,
        ),
    ];
    let lines =
        |line: &dyn Fn(usize) -> String| (0..laws.len()).map(line).collect::<Vec<_>>().join("\n");
    let variables = lines(&|k| format!("x{k} = {{ {} }}", laws[k].2));
    let drawn = lines(&|k| format!("x{k} = '{}({})'", laws[k].0, laws[k].1));
    let weighed = lines(&|k| format!("+ {}_lpdf(x{k}, {})", laws[k].0, laws[k].1));
    let job = mcmc::Job {
        rule: Some(Rule::Gibbs),
        tempering: Some(false),
        ..job()
    };
    for model in [
        format!("[variables]\n{variables}\n[conditionals]\n{drawn}"),
        format!("log_density = \"\"\"{weighed}\"\"\"\n[variables]\n{variables}"),
    ] {
        for engine in [&*CPU, &*GPU] {
            let report = sample(&model, &job, engine);
            laws.iter()
                .enumerate()
                .for_each(|(k, law)| assert_moments(&report, &format!("x{k}"), law.3, law.4));
        }
    }
}

#[test]
fn a_regression_matches_its_closed_form_by_every_route() {
    let (folder, mut rng) = (Folder::new(), rng(1));
    let rows = Vec::from_iter((0..60).map(|row| {
        (
            f64::from(row) + 200.0,
            0.5 * f64::from(row) + rng.random_range(-3.0..3.0),
        )
    }));
    folder.write(
        "line.csv",
        rows.iter().fold("Time (s);y\n".to_owned(), |text, (x, y)| {
            text + &format!("{x};{y}\n")
        }),
    );
    let sum = |term: &dyn Fn(f64, f64) -> f64| rows.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
    let (x_mean, y_mean) = (sum(&|x, _| x) / 60.0, sum(&|_, y| y) / 60.0);
    let spread = sum(&|x, _| (x - x_mean).powi(2));
    let slope = sum(&|x, y| (x - x_mean) * y) / spread;
    let common = "data = 'line.csv'\nlog_likelihood = 'normal_lpdf(y, a + b*time__s_, 2)'\nvariables = { a = {}, b = {} }\n";
    let conditional = "define.x = 'time__s_ - mean(time__s_)'\nconditionals.a = 'normal(mean(y - b*x), 2/sqrt(len(y)))'";
    for (text, centre) in [
        (common.into(), 0.0),
        (format!("{common}blocks = [['a', 'b']]"), 0.0),
        (common.replace("b*time__s_", "b*x") + conditional, x_mean),
    ] {
        let model = Model::read(&folder.write("line.toml", text), None).unwrap();
        for engine in [&*CPU, &*GPU] {
            let report = mcmc::run(&model, &job(), engine, &Control::new()).unwrap();
            assert_moments(&report, "b", slope, 4.0 / spread);
            assert_moments(
                &report,
                "a",
                y_mean - slope * (x_mean - centre),
                4.0 / 60.0 + 4.0 * (x_mean - centre).powi(2) / spread,
            );
        }
    }
}

#[test]
fn a_column_picks_each_rows_own_variable() {
    let folder = Folder::new();
    let data = folder.write(
        "groups.csv",
        (0..90).fold("group,y\n".to_owned(), |text, row| {
            text + &format!("{},{row}\n", row % 30)
        }),
    );
    let model = Model::read(
        &folder.write(
            "m.toml",
            "log_likelihood = '-(y - level[group])^2/2'\nvariables.level.size = 30",
        ),
        Some(&data),
    );
    let report = mcmc::run(&model.unwrap(), &job(), &CPU, &Control::new()).unwrap();
    (0..30).for_each(|group| {
        assert_moments(
            &report,
            &format!("level[{group}]"),
            f64::from(group + 30),
            1.0 / 3.0,
        )
    });
}

#[test]
fn separated_modes_get_their_weights() {
    for (size, engine) in [(1, &*CPU), (1, &*GPU), (3, &*CPU), (3, &*GPU)] {
        let model = format!(
            "log_density = 'logaddexp(log(0.3) + sum(normal_lpdf(x, -10, 0.3)), log(0.7) + sum(normal_lpdf(x, 10, 1.5)))'\nvariables.x.size = {size}"
        );
        let report = sample(
            &model,
            &mcmc::Job {
                run: RunOptions {
                    chains: Some(64),
                    ..seeded()
                },
                samples: Some(6400),
                ..job()
            },
            engine,
        );
        assert_moments(&report, "x[0]", 4.0, 84.0 + 0.3 * 0.09 + 0.7 * 2.25);
        assert!(size == 1 || report.tempering.is_some());
    }
}

#[test]
fn scales_far_apart_need_no_tuning_and_a_gpu_says_what_it_cannot_resolve() {
    let model = "log_density = 'normal_lpdf(a, 1e6, 0.01) + normal_lpdf(b, 0, 1e5) + normal_lpdf(c, b/1e9, 1e-6)'\nvariables = { a = {}, b = {}, c = {} }";
    let report = sample(model, &job(), &CPU);
    [("a", 1e6, 1e-4), ("b", 0.0, 1e10), ("c", 0.0, 1e-8 + 1e-12)]
        .iter()
        .for_each(|of| assert_moments(&report, of.0, of.1, of.2));
    let refusal = mcmc::run(&model.parse().unwrap(), &job(), &GPU, &Control::new()).unwrap_err();
    assert!(
        refusal.is_bad_input() && refusal.to_string().contains("32-bit"),
        "{refusal}"
    );
}

#[test]
fn moves_outside_the_formulas_domain_are_refused() {
    for engine in [&*CPU, &*GPU] {
        assert_moments(
            &sample(
                "log_density = '2*log(x) - x'\nvariables.x = {}",
                &job(),
                engine,
            ),
            "x",
            3.0,
            3.0,
        );
        assert_moments(
            &sample(
                "log_density = 'min(sqrt(1 - x^2), 0)'\nvariables.x = {}",
                &job(),
                engine,
            ),
            "x",
            0.0,
            1.0 / 3.0,
        );
        let branches = "log_density = 'if(x > 0, log(x) - x, log(-x) + x)'\nvariables.x = {}";
        assert_moments(&sample(branches, &job(), engine), "x", 0.0, 6.0);
    }
}

#[test]
fn poles_far_bounds_and_far_tails_lose_no_mass() {
    for (model, mean, variance) in [
        (
            "log_density = 'beta_lpdf(x, 0.05, 0.05)'\nvariables.x = { min = 0, max = 1 }",
            0.5,
            0.25 / 1.1,
        ),
        (
            "log_density = 'gamma_lpdf(x - 1, 0.1, 1)'\nvariables.x.min = 1",
            1.1,
            0.1,
        ),
        (
            "log_density = 'gamma_lpdf(x, 0.01, 1)'\nvariables.x.min = 0",
            0.01,
            0.01,
        ),
        (
            "log_density = 'normal_lpdf(x, 1, 1)'\nvariables.x = { min = -1e20, max = 1e20 }",
            1.0,
            1.0,
        ),
        (
            "log_density = '-x'\nvariables.x = { min = 0, max = 1e30 }",
            1.0,
            1.0,
        ),
        (
            "conditionals.x = 'gamma(1, 2)'\nvariables.x.min = 40",
            40.5,
            0.25,
        ),
    ] {
        assert_moments(&sample(model, &job(), &CPU), "x", mean, variance);
    }
    let negative =
        "variables = { x = {}, s = {} }\nconditionals = { x = 'normal(0, s)', s = 'normal(1, 1)' }";
    assert!(sample(negative, &job(), &CPU).warnings[0].contains("cannot have"));
    for rest in [
        "log_density = '[1, 2, 3][k]'",
        "log_density = 'categorical_lpmf(k, [1, 2, 3])'",
        "conditionals.k = 'categorical(1, 2, 3)'",
    ] {
        let error = format!("{rest}\nvariables.k = {{ min = 1, max = 3, integer = true }}")
            .parse::<Model>()
            .err()
            .unwrap();
        assert!(error.to_string().contains("from 0 to 2"), "{error}");
    }
}

#[test]
fn an_improper_density_gives_no_estimate() {
    for model in [
        "log_density = '-x^2 + 0*y'\nvariables = { x = {}, y = {} }",
        "log_density = '-log(x)'\nvariables.x = { min = 0, max = 1 }",
        "log_density = 'x'\nvariables.x = {}",
        "variables = { x.min = 0, y.min = 0 }\nconditionals = { x = 'exponential(y)', y = 'exponential(x)' }",
    ] {
        let report = sample(
            model,
            &mcmc::Job {
                run: RunOptions {
                    sweeps: Some(6000),
                    ..seeded()
                },
                ..job()
            },
            &CPU,
        );
        assert!(
            report.variables["x"].mean.is_nan() && report.warnings[0].contains("improper"),
            "{model}: {:?}",
            report.variables
        );
    }
}

#[test]
fn settings_repeat_a_run_on_every_instruction_set() {
    let model = include_str!("../../examples/models/schools.toml");
    let first = sample(
        model,
        &mcmc::Job {
            samples: Some(500),
            ..job()
        },
        &CPU,
    );
    let mcmc::Settings {
        chains,
        sweeps,
        burn_in,
        thin,
        ..
    } = first.settings;
    let again = mcmc::Job {
        run: run_options(1, chains, sweeps),
        burn_in: Some(burn_in),
        thin: Some(thin),
        samples: Some(500),
        ..job()
    };
    for (name, engine) in cpu_engines() {
        assert!(
            sample(model, &again, &engine).draws.values == first.draws.values,
            "{name}"
        );
    }
}

#[test]
fn formulas_mean_what_mathematicians_mean() {
    let x = 0.375f64;
    for (formula, exact) in [
        ("-x^2 + 2^3^2 + 1e-3 - 2**-1", -x * x + 512.0 + 0.001 - 0.5),
        ("8/4/2 - 1 - 1 + 7 % 4 + -7 % 4", 3.0),
        (
            "(0 < x < 1) + 2*(1 < x < 2) + 4*(not x > 1 and x != 0) + 8*(x == 1 || x >= 0.375)",
            13.0,
        ),
        (
            "sum(k*x for k in range(1, 4)) + prod([2, x]) + max(1, 5, 2) + len([1, 2, 3][1:]) + [4, 6][-1]",
            8.0 * x + 13.0,
        ),
        (
            "([[1, 2], [3, 4]] @ [x, 1])[1] + mean([x, 1]) + logsumexp([x, x])",
            3.0 * x + 4.0 + (x + 1.0) / 2.0 + x + 2f64.ln(),
        ),
        (
            "(-x)^(8*x) + x^x + 3^x + x^-3 + x^1.5",
            -x.powi(3) + x.powf(x) + 3f64.powf(x) + x.powi(-3) + x.powf(1.5),
        ),
        (
            "tan(x) + asin(x) + 2*acos(x) + atan(9*x) + atan2(-x, -1)",
            x.tan() + x.asin() + 2.0 * x.acos() + (9.0 * x).atan() + (-x).atan2(-1.0),
        ),
        (
            "sinh(x) + cosh(x) + tanh(-x) + 1e3*log1p(x/1e3) + 1e2*expm1(x/1e2)",
            x.exp() - x.tanh() + 1e3 * (x / 1e3).ln_1p() + 1e2 * (x / 1e2).exp_m1(),
        ),
        (
            "lgamma(x) + lgamma(50*x) + erf(-x) + log(erfc(20*x))",
            libm::lgamma(x) + libm::lgamma(50.0 * x) - libm::erf(x) + libm::erfc(20.0 * x).ln(),
        ),
        (
            "round(-4*x) + ceil(x) + floor(-x) + log2(8*x/3) + logit(sigmoid(x)) + normal_cdf(x, 0.375, 2)",
            -1.5 + x,
        ),
    ] {
        let value = least(
            &format!("cost = '{formula}'\nvariables.k = {{ integer = true, min = 3, max = 3 }}\ndefine.x = 'k/8'"),
            &CPU,
        )
        .value;
        assert!(
            (value - exact).abs() < 1e-10,
            "{formula}: {value} against {exact}"
        );
    }
}

#[test]
fn a_mistake_is_shown_at_its_place_and_limits_hold() {
    for (formula, message) in [
        ("x + * 2", "character 5: expected a number"),
        ("2 x", "character 3: expected an operator"),
        ("exp(x", "expected ',' or ')'"),
        ("x + é", "character 5: 'é' is no variable"),
        ("normal(x, 0, 1)", "normal_lpdf"),
        ("normal_lpdf(x, 1)", "write normal_lpdf(x, mean, sd)"),
        ("[x, 1]", "put sum() around it"),
        ("[x, 1][2]", "no element 2"),
        ("sum([x, 1] + [1, 2, 3])", "do not match"),
        ("x; } fn main() {", "expected an operator"),
        (&"(".repeat(100_000), "nests at most 100"),
        (&"-".repeat(100_000), "nests at most 100"),
        ("sum(range(1e12))", "at most 1000000 operations"),
    ] {
        let error = format!("\ncost = '{formula}'\nvariables.x = {{}}")
            .parse::<Model>()
            .err()
            .unwrap();
        assert!(
            matches!(error, Error::File { line: Some(2), .. })
                && error.to_string().contains(message),
            "{error}"
        );
    }
    assert!(
        format!("cost = '{}x'\nvariables.x = {{}}", "x + ".repeat(100_000))
            .parse::<Model>()
            .is_ok()
    );
}

#[test]
fn hard_integer_and_bounded_costs_reach_their_minima() {
    let rastrigin = "cost = 'sum(z^2 + 10 - 10*cos(2*pi*z))'\nvariables.x = { size = 6, min = -5, max = 5 }\n\
        [define]\nv = [1, 2, -1, 3, 1, -2]\ny = 'x - v/2'\nz = 'y - v*(v @ y)/10'";
    let knapsack = "cost = '100*max(take @ [23, 31, 29, 44, 53, 38, 63, 85, 89, 82] - 165, 0) - take @ [92, 57, 49, 68, 60, 43, 67, 84, 87, 72]'\n\
        variables.take = { size = 10, integer = true, min = 0, max = 1 }";
    let corner = "cost = '(x - 3)^2 + (y - 1e3)^2 + abs(n - 40.25)'\nvariables = { x.max = 1, y = {}, n.integer = true }";
    for engine in [&*CPU, &*GPU] {
        assert!(least(rastrigin, engine).value < 1e-12);
        assert!(
            least(
                include_str!("../../examples/models/rosenbrock.toml"),
                engine
            )
            .value
                < 1e-12
        );
        assert_eq!(least(knapsack, engine).value, -309.0);
        let report = least(corner, engine);
        assert!(
            (report.value - 4.25).abs() < 1e-12
                && report.point["x"] == 1.0
                && report.point["n"] == 40.0,
            "{report:?}"
        );
    }
    let run = RunOptions {
        schedule: Schedule::geometric(20.0, 0.01).ok(),
        ..seeded()
    };
    let scheduled = minimize::run(
        &knapsack.parse().unwrap(),
        &minimize::Job {
            run,
            ..Default::default()
        },
        &CPU,
        &Control::new(),
    );
    assert_eq!(scheduled.unwrap().value, -309.0);
}

#[test]
fn the_callers_own_chains_sample_and_anneal() {
    let job = markov::Job {
        run: seeded(),
        ..Default::default()
    };
    let walk = |&at: &i32, rng: &mut Rng| {
        let neighbours = |at: i32| if at == 0 || at == 9 { 1f64 } else { 2.0 };
        let next = if at == 9 || (at > 0 && rng.random()) {
            at - 1
        } else {
            at + 1
        };
        (next, (neighbours(at) / neighbours(next)).ln())
    };
    let kernel = Metropolis {
        energy: |&at: &i32| -(f64::from(at) + 1.0).ln(),
        propose: walk,
    };
    let report = markov::run(
        &kernel,
        |_| 0,
        |&at| [f64::from(at)],
        &job,
        &CPU,
        &Control::new(),
    )
    .unwrap();
    assert_agrees(
        report.averages[0],
        6.0,
        "a walk with unequal neighbourhoods",
    );

    let draw = |spins: &mut [f64; 8], at: usize, temperature: f64, rng: &mut Rng| {
        let field = spins[at.saturating_sub(1)..(at + 2).min(8)]
            .iter()
            .sum::<f64>()
            - spins[at];
        spins[at] = if rng.random_bool(1.0 / (1.0 + (-2.0 * field / temperature).exp())) {
            1.0
        } else {
            -1.0
        };
    };
    let energy = |spins: &[f64; 8]| -spins.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>();
    let (kernel, start) = (
        Gibbs {
            energy,
            parts: 8,
            draw,
            scan: Scan::Random,
        },
        |_: &mut Rng| [1.0, -1.0].repeat(4).try_into().unwrap(),
    );
    let report = markov::run(
        &kernel,
        start,
        |spins| [energy(spins)],
        &job,
        &CPU,
        &Control::new(),
    )
    .unwrap();
    assert_agrees(
        report.averages[0],
        -7.0 * 1f64.tanh(),
        "an open Ising chain",
    );
    let cooled = markov::Job {
        run: RunOptions {
            schedule: Schedule::geometric(3.0, 0.1).ok(),
            target: Some(-7.0),
            ..seeded()
        },
        ..job
    };
    let report = markov::run(&kernel, start, |_| [], &cooled, &CPU, &Control::new()).unwrap();
    assert!(report.best.1 == -7.0 && report.stop == Stop::Target);
}
