//! Merged parts have the statistics of all their chains together, whatever they carry.

use super::*;
use heatbath::files::merge_documents;
use heatbath::{Split, Wants, WarningKind};
use std::f64::consts::TAU;

/// Gibbs sampling never crosses between the modes at x = -10 and x = 10.
const TWO_MODES: &str = "variables = { x = {}, k = { integer = true, min = 0, max = 1 } }
    conditionals = { x = 'normal(20*k - 10, 1)', k = 'bernoulli_logit(20*x)' }";
/// The same with modes that share their centre, and have the widths 1e-9 and 1.
const TWO_WIDTHS: &str = "[variables]
    x = {}
    k = { integer = true, min = 0, max = 1 }
    [conditionals]
    x = 'normal(0, if(k, 1, 1e-9))'
    k = 'bernoulli(abs(x) > 1e-8)'";
/// Independent draws of a normal and an exponential variable, and of a fair and a rare coin.
const INDEPENDENT: &str = "[variables]
    x = {}
    wait = {}
    fair = {}
    rare = {}
    [conditionals]
    x = 'normal(0, 1)'
    wait = 'exponential(1)'
    fair = 'bernoulli(0.5)'
    rare = 'bernoulli(0.025)'";
const NORMAL_QUANTILES: [f64; 5] = [-1.959_964, -0.674_490, 0.0, 0.674_490, 1.959_964];

/// What the parts have with them when they are merged.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    /// Their JSON has a `part`.
    Carried,
    /// Their draws are in memory, and they have no `part`.
    InMemory,
    /// Their JSON has only the summaries.
    Summaries,
}

const ROUTES: [Route; 3] = [Route::Carried, Route::InMemory, Route::Summaries];

fn merge(parts: &[mcmc::Report], route: Route) -> mcmc::Report {
    let mut parts = parts.to_vec();
    if route != Route::Carried {
        for part in &mut parts {
            part.part = None;
        }
    }
    if route == Route::InMemory {
        return mcmc::Job::merge(parts).unwrap();
    }
    let documents = parts.iter().map(|part| serde_json::to_value(part).unwrap());
    merge_documents(documents.collect()).unwrap()
}

/// A job whose chains keep every one of so many draws.
fn keeping_all(chains: u32, length: u64) -> mcmc::Job {
    let mut job = sampling();
    job.run = run_options(1, chains, 100 + length);
    job.burn_in = Some(100);
    job.thin = Some(1);
    job.samples = Some(u64::from(chains) * length);
    job
}

fn run_parts(text: &str, job: &mcmc::Job, parts: usize) -> Vec<mcmc::Report> {
    let jobs = job.split(&model(text), parts).unwrap();
    jobs.iter().map(|job| sample(text, job, &CPU)).collect()
}

/// Two parts of one chain each, which are stuck at different values of `k`.
fn stuck_parts(text: &str, length: u64) -> [mcmc::Report; 2] {
    [0.0, 1.0].map(|mode| {
        let mut job = keeping_all(1, 1);
        while chains_of(&sample(text, &job, &CPU), "k")[0][0] != mode {
            job.run.first_chain += 1;
            assert!(job.run.first_chain < 64, "no chain has k = {mode}");
        }
        job.run.sweeps = Some(100 + length);
        job.samples = Some(length);
        sample(text, &job, &CPU)
    })
}

/// Asserts that a report is what one run gives when its chains disagree about `x`.
#[track_caller]
fn assert_disagrees(report: &mcmc::Report) {
    let x = &report.variables["x"];
    assert!(x.r_hat > 1.5, "{report}");
    assert!(
        x.mean.is_nan() && x.sd.is_nan() && x.ess.is_nan(),
        "{report}"
    );
    assert!(x.quantiles.iter().all(|quantile| quantile.is_nan()));
    assert!(x.error.is_none() && x.density.is_empty());
    let [warning] = &report.warnings[..] else {
        panic!("{:?}", report.warnings);
    };
    assert_eq!(warning.kind, WarningKind::NotEquilibrated);
    assert!(warning.text.contains("disagree about x"), "{warning}");
}

#[test]
fn parts_in_different_modes_give_what_one_run_of_such_chains_gives() {
    for text in [TWO_MODES, TWO_WIDTHS] {
        assert_disagrees(&sample(text, &keeping_all(64, 1000), &CPU));
        let parts = stuck_parts(text, 1000);
        for part in &parts {
            assert!(
                part.variables["x"].r_hat < 1.02 && part.warnings.is_empty(),
                "{part}"
            );
        }
        let [carried, in_memory, summaries] = ROUTES.map(|route| merge(&parts, route));
        for whole in [&carried, &in_memory, &summaries] {
            assert_disagrees(whole);
        }
        let r_hat = carried.variables["x"].r_hat;
        assert_eq!(in_memory.variables["x"].r_hat, r_hat);
        // Two separate modes have the R-hat 1.83 as two chains, and 1.66 as many, which summaries assume.
        assert!(
            (summaries.variables["x"].r_hat - r_hat).abs() < 0.2,
            "{summaries}"
        );
    }
}

#[test]
fn one_small_part_in_another_mode_is_seen_though_r_hat_is_small() {
    let [low, high] = stuck_parts(TWO_MODES, 400);
    let mut parts = vec![high];
    for seed in 2..200 {
        let mut copy = low.clone();
        copy.settings.run.seed = Some(seed);
        parts.push(copy);
    }
    for route in ROUTES {
        let whole = merge(&parts, route);
        assert!(whole.variables["x"].mean.is_nan(), "{route:?}");
        assert!(
            whole.warnings[0].text.contains("disagree about x"),
            "{route:?}"
        );
    }
}

/// Asserts that merged draws of [`INDEPENDENT`] have its moments and quantiles.
#[track_caller]
fn assert_independent_draws(whole: &mcmc::Report, draws: f64) {
    assert!(whole.warnings.is_empty(), "{:?}", whole.warnings);
    let x = &whole.variables["x"];
    assert_agrees(x.estimate(), 0.0, 2.0 / draws.sqrt(), "the mean");
    assert!(
        (x.sd - 1.0).abs() < SIGMAS / (2.0 * draws).sqrt(),
        "{whole}"
    );
    assert!((0.7..1.3).contains(&(x.ess / draws)), "{whole}");

    for (index, share) in mcmc::QUANTILES.into_iter().enumerate() {
        // A quantile's error is that of the share below it, divided by the density there.
        let tolerance = SIGMAS * (share * (1.0 - share) / draws).sqrt();
        let normal = NORMAL_QUANTILES[index];
        let density = (-normal * normal / 2.0).exp() / TAU.sqrt();
        assert!(
            (x.quantiles[index] - normal).abs() < tolerance / density,
            "{whole}"
        );
        let wait = whole.variables["wait"].quantiles[index];
        assert!(
            (wait + (1.0 - share).ln()).abs() < tolerance / (1.0 - share),
            "{whole}"
        );
    }
    assert_eq!(whole.variables["fair"].quantiles[..2], [0.0, 0.0]);
    assert_eq!(whole.variables["fair"].quantiles[3..], [1.0, 1.0]);
    for variable in whole.variables.values() {
        assert!((variable.r_hat - 1.0).abs() < 0.01, "{whole}");
    }
    for point in &x.density {
        let exact = (-point.value * point.value / 2.0).exp() / TAU.sqrt();
        assert!((point.density - exact).abs() < 1e-3, "{point:?}");
    }
}

#[test]
fn parts_that_agree_have_the_exact_quantiles_by_every_route() {
    let parts = run_parts(INDEPENDENT, &keeping_all(50, 1000), 8);
    for route in ROUTES {
        let whole = merge(&parts, route);
        assert_independent_draws(&whole, 50_000.0);
        assert_eq!(whole.settings.run.chains, Some(50));
        assert_eq!(whole.settings.samples, Some(50_000));
    }
}

#[test]
fn parts_of_one_chain_each_have_the_statistics_of_one_run() {
    // Draws from these conditionals depend only on the chain's number, so one run makes the same ones.
    let job = keeping_all(6, 500);
    let one_run = sample(INDEPENDENT, &job, &CPU);
    let whole = run_in_parts(&job, &model(INDEPENDENT), 6);
    assert_eq!(whole.states, one_run.states);
    for (name, merged) in &whole.variables {
        let expected = &one_run.variables[name];
        assert_eq!(merged.r_hat, expected.r_hat);
        assert_eq!(merged.quantiles, expected.quantiles);
        assert_eq!(merged.estimate(), expected.estimate());
        assert_eq!(merged.sd, expected.sd);
        assert_eq!(merged.ess, expected.ess);
    }
}

#[test]
fn parts_of_unequal_length_count_the_draws_that_they_did_not_keep() {
    let mut long = keeping_all(4, 9000);
    long.samples = Some(4000);
    let mut short = keeping_all(4, 500);
    short.run.seed = Some(2);
    let parts = [long, short].map(|job| sample(INDEPENDENT, &job, &CPU));
    let [long_mean, short_mean] = parts.each_ref().map(|part| part.variables["x"].mean);
    let mean = (18.0 * long_mean + short_mean) / 19.0;
    for route in ROUTES {
        let x = &merge(&parts, route).variables["x"];
        assert!((x.mean - mean).abs() < 1e-12, "{route:?}");
        assert!((0.7..1.3).contains(&(x.ess / 38_000.0)), "{route:?}: {x:?}");
    }
    let stacked = merge(&parts, Route::InMemory).results.states.unwrap();
    assert_eq!(stacked.shape(), [8, 500, 4]);
}

#[test]
fn chains_too_short_on_their_own_get_an_error_together() {
    let text = "variables.x = {}\nconditionals.x = 'normal(0, 1)'";
    let parts = run_parts(text, &keeping_all(16, 36), 16);
    assert!(parts.iter().all(|part| !part.warnings.is_empty()));
    let whole = merge(&parts, Route::Carried);
    assert!(whole.warnings.is_empty(), "{:?}", whole.warnings);
    assert_agrees(whole.variables["x"].estimate(), 0.0, 2.0 / 24.0, "the mean");

    let from_summaries = merge(&parts, Route::Summaries);
    assert_eq!(from_summaries.variables["x"].error, None);
    assert!(!from_summaries.warnings.is_empty());
}

#[test]
fn summaries_that_overlap_give_the_quantiles_of_their_mixture() {
    let mut parts = run_parts(INDEPENDENT, &keeping_all(8, 1000), 2);
    for (part, shift) in parts.iter_mut().zip([-0.25, 0.25]) {
        let x = &mut part.variables["x"];
        x.mean = shift;
        x.sd = 1.0;
        x.quantiles = NORMAL_QUANTILES.map(|quantile| quantile + shift);
        x.r_hat = 1.0;
    }
    let whole = merge(&parts, Route::Summaries);
    let x = &whole.variables["x"];
    let normal_share = |value: f64| 0.5 * libm::erfc(-value / 2f64.sqrt());
    for (quantile, share) in x.quantiles.into_iter().zip(mcmc::QUANTILES) {
        let mixed = (normal_share(quantile - 0.25) + normal_share(quantile + 0.25)) / 2.0;
        assert!((mixed - share).abs() < 1e-6, "{x:?}");
    }
    assert!((x.sd - 1.0625f64.sqrt()).abs() < 1e-12);
    assert!((x.r_hat - 1.0625f64.sqrt()).abs() < 0.003, "{x:?}");
    assert_eq!(x.error, None);
    assert!(whole.warnings[0].text.contains("the parts disagree"));
}

#[test]
fn huge_draws_are_left_out_of_the_json_and_still_merge() {
    // Each part has just over 2^21 numbers.
    let job = keeping_all(512, 2050);
    let parts = run_parts(INDEPENDENT, &job, 2);
    assert!(serde_json::to_string(&parts[0]).unwrap().len() < 100_000);
    assert_independent_draws(&merge(&parts, Route::Carried), 512.0 * 2050.0);

    let mut shifted = parts.clone();
    let mut other_model = sample(
        &INDEPENDENT.replace("(0, 1)", "(9, 1)"),
        &parts[1].settings,
        &CPU,
    );
    // The part passes for one of the same model that is stuck in another mode.
    other_model.input_hash = parts[0].input_hash.clone();
    shifted[1] = other_model;
    assert_disagrees(&merge(&shifted, Route::Carried));
}

#[test]
fn a_part_with_no_estimates_leaves_the_whole_with_none() {
    let mut parts = run_parts(TWO_MODES, &keeping_all(64, 400), 2);
    for route in ROUTES {
        let whole = merge(&parts, route);
        assert!(whole.variables["x"].mean.is_nan() && whole.variables["x"].r_hat > 1.5);
        assert!(whole.warnings[0].text.contains("disagree about x"));
    }
    parts[0].variables.pop();
    assert!(mcmc::Job::merge(parts).is_err());
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let job = keeping_all(2, 10);
    let first = sample(STANDARD_NORMAL, &job, &CPU);
    let assert_refused = |text: &str, job: &mcmc::Job, cause: &str| {
        let error = mcmc::Job::merge(vec![first.clone(), sample(text, job, &CPU)]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    };
    let mut other = job.clone();
    other.run.first_chain = 1;
    assert_refused(STANDARD_NORMAL, &other, "the same chains");
    other.run.first_chain = 2;
    assert_refused(
        &STANDARD_NORMAL.replace("/2", "/3"),
        &other,
        "different inputs",
    );
    other.scan = heatbath::Scan::Random;
    assert_refused(STANDARD_NORMAL, &other, "`scan`");

    let error = sampling().split(&model(STANDARD_NORMAL), 2).unwrap_err();
    assert!(error.to_string().contains("give `chains`"), "{error}");
}

#[test]
fn a_run_keeps_its_draws_and_its_part_only_if_they_are_wanted() {
    let context = Context::new(&CPU);
    let job = keeping_all(2, 10);
    let report = job.run_observed(&model(STANDARD_NORMAL), &context, &mut Wants::default());
    let results = report.unwrap().results;
    assert!(results.states.is_none() && results.part.is_none());
}

#[test]
fn minimizing_in_parts_gives_the_best_point_and_all_hits() {
    let model = model(RIPPLED_COST);
    let mut job = minimizing();
    job.run = run_options(1, 384, 1500);
    let whole = run_in_parts(&job, &model, 3);

    let jobs = job.split(&model, 3).unwrap();
    let run = |job: &minimize::Job| job.run(&model, &Context::new(&CPU)).unwrap();
    let parts: Vec<minimize::Report> = jobs.iter().map(run).collect();
    assert!(parts.iter().all(|part| part.value >= whole.value));
    assert!(parts.iter().any(|part| part.point == whole.point));
    assert_eq!(
        whole.rounds,
        parts.iter().map(|part| part.rounds).sum::<u32>()
    );
    assert_eq!(whole.hits, parts.iter().map(|part| part.hits).sum::<u32>());
    assert_eq!(whole.settings.run.chains, Some(384));
    assert!(minimize::Job::merge(vec![parts[0].clone(), parts[0].clone()]).is_err());
}
