//! Densities whose moments are known, and ones that have none.

use super::*;
use heatbath::{Rule, Scan};
use rand::RngExt;

/// A marginal density is the mean of a conditional over this many draws.
const DENSITY_DRAWS: f64 = 16_384.0;

#[test]
fn casella_and_georges_beta_binomial_has_its_moments_and_marginal() {
    let text = include_str!("../../../examples/models/gibbs.toml");
    for engine in [&*CPU, &*GPU] {
        for scan in [Scan::Systematic, Scan::Random] {
            let mut job = sampling();
            job.scan = scan;
            let report = sample(text, &job, engine);
            assert_moments(&report, "x", Exact::new(16.0 / 3.0, 11.1746));

            // The chance of 0 is B(2, 20) / B(2, 4). Averaging conditionals has less noise than counting would.
            let first = report.variables["x"].density[0];
            let counting_error = (first.density / DENSITY_DRAWS).sqrt();
            assert_eq!(first.value, 0.0);
            assert!((first.density - 1.0 / 21.0).abs() < SIGMAS * counting_error);
        }
    }
}

#[test]
fn casella_and_georges_exponentials_have_their_moments_and_marginal() {
    let text = "log_density = '-x*y'
        variables = { x = { min = 0, max = 5 }, y = { min = 0, max = 5 } }
        conditionals = { x = 'exponential(y)', y = 'exponential(x)' }";
    // Each term of the mean is at most 5 times the mean's size here.
    let relative_error = (5.0 / DENSITY_DRAWS).sqrt();
    for engine in [&*CPU, &*GPU] {
        for rule in [Rule::Gibbs, Rule::Metropolis] {
            let mut job = sampling();
            job.rule = Some(rule);
            let report = sample(text, &job, engine);
            assert_moments(&report, "x", Exact::new(1.26446, 1.68347));

            let curve = &report.variables["x"].density;
            assert_eq!(curve.is_empty(), rule == Rule::Metropolis);
            for point in curve {
                let exact = (1.0 - (-5.0 * point.value).exp()) / point.value / 3.796_091_5;
                let deviation = (point.density / exact - 1.0).abs();
                assert!(deviation < SIGMAS * relative_error, "{point:?}");
            }
        }
    }
}

#[test]
fn a_regression_matches_its_closed_form_by_every_route() {
    const ROWS: u32 = 60;
    const NOISE_VARIANCE: f64 = 4.0;
    let mut rng = rng(1);
    let times: Vec<f64> = (0..ROWS).map(|row| f64::from(row) + 200.0).collect();
    let heights: Vec<f64> = (0..ROWS)
        .map(|row| 0.5 * f64::from(row) + rng.random_range(-3.0..3.0))
        .collect();
    let mean_time = mean_of(&times).mean;
    let mean_height = mean_of(&heights).mean;

    let mut table = "Time (s);y\n".to_owned();
    let mut squares = 0.0;
    let mut products = 0.0;
    for (time, height) in times.iter().zip(&heights) {
        table += &format!("{time};{height}\n");
        squares += (time - mean_time).powi(2);
        products += (time - mean_time) * height;
    }
    let folder = Folder::new();
    folder.write("line.csv", table);
    let slope = Exact::new(products / squares, NOISE_VARIANCE / squares);

    // `reference_time` is the time at which `a` is the line's height.
    let assert_line = |text: &str, reference_time: f64| {
        let lever = mean_time - reference_time;
        let intercept = Exact::new(
            mean_height - slope.mean * lever,
            NOISE_VARIANCE / f64::from(ROWS) + slope.variance * lever * lever,
        );
        let model = Model::read(&folder.write("line.toml", text), None).unwrap();
        for engine in [&*CPU, &*GPU] {
            let report = sampling().run(&model, &Context::new(engine)).unwrap();
            assert_moments(&report, "b", slope);
            assert_moments(&report, "a", intercept);
        }
    };
    let plain = "data = 'line.csv'
        log_likelihood = 'normal_lpdf(y, a + b*time__s_, 2)'
        variables = { a = {}, b = {} }\n";
    let conditional = "define.x = 'time__s_ - mean(time__s_)'
        conditionals.a = 'normal(mean(y - b*x), 2/sqrt(len(y)))'";
    assert_line(plain, 0.0);
    assert_line(&format!("{plain}blocks = [['a', 'b']]"), 0.0);
    assert_line(
        &(plain.replace("b*time__s_", "b*x") + conditional),
        mean_time,
    );
}

#[test]
fn separated_modes_get_their_weights() {
    let exact = Exact::new(4.0, 84.0 + 0.3 * 0.09 + 0.7 * 2.25);
    let mut job = sampling();
    job.run.chains = Some(64);
    job.samples = Some(6400);
    for size in [1, 3] {
        let text = format!(
            "log_density = '''logaddexp(log(0.3) + sum(normal_lpdf(x, -10, 0.3)),
                                        log(0.7) + sum(normal_lpdf(x, 10, 1.5)))'''
            variables.x.size = {size}"
        );
        for engine in [&*CPU, &*GPU] {
            let report = sample(&text, &job, engine);
            assert_moments(&report, "x[0]", exact);
            assert!(size == 1 || report.tempering.is_some());
        }
    }
}

#[test]
fn scales_far_apart_need_no_tuning_and_a_gpu_says_what_it_cannot_resolve() {
    let text = "log_density = '''normal_lpdf(a, 1e6, 0.01) + normal_lpdf(b, 0, 1e5)
            + normal_lpdf(c, b/1e9, 1e-6)'''
        variables = { a = {}, b = {}, c = {} }";
    let report = sample(text, &sampling(), &CPU);
    assert_moments(&report, "a", Exact::new(1e6, 1e-4));
    assert_moments(&report, "b", Exact::new(0.0, 1e10));
    assert_moments(&report, "c", Exact::new(0.0, 1e-8 + 1e-12));

    let error = sampling()
        .run(&model(text), &Context::new(&GPU))
        .unwrap_err();
    assert!(error.is_bad_input(), "{error}");
    assert!(error.to_string().contains("32-bit"), "{error}");
}

/// Samples a density of the one variable `x`, which has this declaration.
#[track_caller]
fn assert_density(formula: &str, declaration: &str, exact: Exact, engine: &Engine) {
    let text = format!("log_density = '{formula}'\nvariables.x = {{ {declaration} }}");
    assert_moments(&sample(&text, &sampling(), engine), "x", exact);
}

#[test]
fn moves_outside_the_formulas_domain_are_refused() {
    for engine in [&*CPU, &*GPU] {
        assert_density("2*log(x) - x", "", Exact::new(3.0, 3.0), engine);
        assert_density(
            "min(sqrt(1 - x^2), 0)",
            "",
            Exact::new(0.0, 1.0 / 3.0),
            engine,
        );
        let branches = "if(x > 0, log(x) - x, log(-x) + x)";
        assert_density(branches, "", Exact::new(0.0, 6.0), engine);
    }
}

#[test]
fn poles_lose_no_mass() {
    let beta = Exact::new(0.5, 0.25 / 1.1);
    assert_density("beta_lpdf(x, 0.05, 0.05)", "min = 0, max = 1", beta, &CPU);
    let shifted = Exact::new(1.1, 0.1).with_kurtosis(63.0);
    assert_density("gamma_lpdf(x - 1, 0.1, 1)", "min = 1", shifted, &CPU);
    let steep = Exact::new(0.01, 0.01).with_kurtosis(603.0);
    assert_density("gamma_lpdf(x, 0.01, 1)", "min = 0", steep, &CPU);
}

#[test]
fn far_bounds_and_far_tails_lose_no_mass() {
    let unit = Exact::new(1.0, 1.0);
    assert_density(
        "normal_lpdf(x, 1, 1)",
        "min = -1e20, max = 1e20",
        unit,
        &CPU,
    );
    assert_density("-x", "min = 0, max = 1e30", unit, &CPU);
    let tail = "conditionals.x = 'gamma(1, 2)'\nvariables.x.min = 40";
    assert_moments(
        &sample(tail, &sampling(), &CPU),
        "x",
        Exact::new(40.5, 0.25),
    );
}

#[test]
fn a_conditional_with_impossible_parameters_is_reported() {
    let text = "variables = { x = {}, s = {} }
        conditionals = { x = 'normal(0, s)', s = 'normal(1, 1)' }";
    let report = sample(text, &sampling(), &CPU);
    assert!(report.warnings[0].text.contains("cannot have"));
}

#[test]
fn an_improper_density_gives_no_estimate() {
    let mut job = sampling();
    job.run.sweeps = Some(6000);
    for text in [
        "log_density = '-x^2 + 0*y'\nvariables = { x = {}, y = {} }",
        "log_density = '-log(x)'\nvariables.x = { min = 0, max = 1 }",
        "log_density = 'x'\nvariables.x = {}",
        "variables = { x.min = 0, y.min = 0 }
         conditionals = { x = 'exponential(y)', y = 'exponential(x)' }",
    ] {
        let report = sample(text, &job, &CPU);
        assert!(report.variables["x"].mean.is_nan(), "{text}: {report}");
        assert!(report.warnings[0].text.contains("improper"), "{text}");
    }
}
