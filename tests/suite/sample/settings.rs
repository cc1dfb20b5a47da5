//! Reported settings repeat a run, and a time limit is kept.

use super::models::*;
use crate::support::*;
use heatbath::quadratic::Domain;
use heatbath::quadratic::sample::Job;
use heatbath::{Context, Control, Error, Job as _, Ladder, Rule, Scan, Stop, WarningKind};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

fn ladders() -> impl Strategy<Value = Ladder> {
    let given = Ladder::Given(vec![3.0, 5.0, 8.0]);
    select(vec![Ladder::Auto, Ladder::None, Ladder::Always, given])
}

prop_compose! {
    fn jobs()(
        seed in 0..1000u64,
        chains in option::of(1..40u32),
        first_chain in select(vec![0, 0, 45]),
        time_limit in option::of(select(vec![0.001, 0.03, 0.06, 0.15, 0.5])),
        samples in 1..300u64,
        burn_in in option::of(0..200u64),
        thin in option::of(1..20u64),
        ladder in ladders(),
        rule in select(vec![None, Some(Rule::Metropolis)]),
        scan in select(vec![Scan::Systematic, Scan::Random]),
        no_log_z in prop::bool::weighted(0.3),
        trial_sweeps in 0..3000u64,
    ) -> Job {
        let mut job = job(2.0, samples);
        job.run.seed = Some(seed);
        job.run.chains = chains;
        job.run.first_chain = first_chain;
        job.run.time_limit = time_limit;
        job.burn_in = burn_in;
        job.thin = thin;
        if thin.is_none() && seed % 2 == 0 {
            job.run.sweeps = Some(1000);
        }
        // With no bound, plain chains that are stuck would be tried for tens of seconds.
        if ladder == Ladder::None && time_limit.is_none() {
            job.trial_sweeps = Some(trial_sweeps);
        }
        job.ladder = ladder;
        job.rule = rule;
        job.scan = scan;
        job.no_log_z = no_log_z;
        job
    }
}

#[test]
fn settings_repeat_every_run() {
    let models = [small_glass(), two_wells()];
    check_property(60, (0..models.len(), jobs()), |(model, job)| {
        let model = &models[model];
        let report = assert_repeats(&job, model, &timed_context());
        let repeated = sample(model, &report.settings, &CPU);
        prop_assert_eq!(states(&repeated), states(&report));
        Ok(())
    });
}

#[test]
fn settings_repeat_the_samples_on_any_backend_and_in_parts() {
    let model = two_wells();
    let mut job = job(1.0, 64);
    job.no_log_z = true;
    let whole = sample(&model, &job, &CPU);
    let part = |first_chain, chains: u32, engine| {
        let mut job = whole.settings.clone();
        job.run.first_chain = first_chain;
        job.run.chains = Some(chains);
        job.samples = Some(chains.into());
        job.trial_sweeps = Some(0);
        states(&sample(&model, &job, engine)).to_vec()
    };
    assert_eq!(
        [part(0, 61, &CPU), part(61, 3, &GPU)].concat(),
        states(&whole)
    );
}

#[test]
fn settings_of_a_trial_that_mixed_suit_other_seeds() {
    let model = small_glass();
    let mut settings = sample(&model, &job(2.0, 500), &CPU).settings;
    for seed in 2..10 {
        settings.run.seed = Some(seed);
        let report = sample(&model, &settings, &CPU);
        assert!(!has_warning(&report, "not seen to mix"), "seed {seed}");
    }
}

#[test]
fn a_timed_run_draws_what_fits_and_leaves_time_for_log_z() {
    const LIMIT: f64 = 3.0;
    let mut job = job(2.5, 100_000_000);
    job.run.time_limit = Some(LIMIT);
    let mut wants = heatbath::Wants::default();
    let report = job
        .run_observed(&small_glass(), &timed_context(), &mut wants)
        .unwrap();
    assert!(
        (0.85 * LIMIT..=LIMIT).contains(&report.seconds),
        "{}",
        report.seconds
    );
    assert_eq!(report.stop, Stop::Done);
    let kinds: Vec<WarningKind> = report.warnings.iter().map(|warning| warning.kind).collect();
    assert_eq!(kinds, [WarningKind::Incomplete]);
    assert!(report.log_z.unwrap().error.is_some());
}

#[test]
fn a_run_that_ends_in_its_burn_in_still_has_samples() {
    let mut job = job(2.5, 1000);
    job.burn_in = Some(1 << 40);
    job.run.chains = Some(16);
    job.run.time_limit = Some(0.2);
    let report = assert_repeats(&job, &small_glass(), &timed_context());
    assert_eq!(report.settings.samples, Some(16));
    assert!(report.seconds <= 0.2, "{}", report.seconds);
}

#[test]
fn settings_repeat_the_samples_of_an_interrupted_run() {
    let model = two_wells();
    let control = Control::new();
    control.interrupt();
    let context = Context::with_control(&CPU, control);
    let report = job(1.0, 1000).run(&model, &context).unwrap();
    assert_eq!(report.stop, Stop::Interrupted);

    let repeated = sample(&model, &report.settings, &CPU);
    assert_eq!(states(&repeated), states(&report));
    assert_eq!(repeated.marginals, report.marginals);
}

#[test]
fn options_out_of_range_are_refused_by_name() {
    let assert_blames = |option: &str, change: fn(&mut Job)| {
        let mut job = job(2.0, 1000);
        change(&mut job);
        match job.run(&small_glass(), &Context::new(&CPU)) {
            Err(Error::Option(error)) => assert_eq!(error.option, option),
            other => panic!("{option}: {other:?}"),
        }
    };
    assert_blames("temperature", |job| job.temperature = Some(0.0));
    assert_blames("samples", |job| job.samples = Some(0));
    assert_blames("samples", |job| job.thin = Some(u64::MAX));
    assert_blames("thin", |job| job.thin = Some(0));
    assert_blames("sweeps", |job| job.run.sweeps = Some(3));
    assert_blames("rule", |job| job.rule = Some(Rule::Cluster));
    assert_blames("ladder", |job| job.ladder = Ladder::Given(vec![1.0]));
    assert_blames("trial_run", |job| job.trial_run = Some(0));
    assert_blames("log_z_sweeps", |job| job.log_z_sweeps = Some(u64::MAX));
}

#[test]
fn a_limit_too_short_for_a_trial_is_kept_and_gives_samples() {
    const LIMIT: f64 = 0.6;
    for ladder in [Ladder::Auto, Ladder::Always, Ladder::Given(vec![3.0, 5.0])] {
        let mut job = job(2.5, 1000);
        job.run.time_limit = Some(LIMIT);
        job.ladder = ladder;
        let slow = ticking(&cpu_in_batches(1), 2e-3);
        let report = assert_repeats(&job, &small_glass(), &slow);
        assert!(report.seconds <= LIMIT, "{}", report.seconds);
        assert_eq!(report.settings.trial_sweeps, Some(0));
        assert!(report.settings.burn_in > Some(0));
        assert!(has_warning(&report, "not seen to mix"));
        assert!(!states(&report).is_empty());
    }
}

#[test]
fn a_limit_that_is_over_at_once_still_gives_a_sample_from_each_chain() {
    let model = small_glass();
    let mut job = job(2.5, 1000);
    job.run.time_limit = Some(1e-9);
    let report = assert_repeats(&job, &model, &timed_context());
    assert_eq!(report.settings.run.chains, Some(8));
    assert_eq!(report.settings.samples, Some(8));

    let drawn = states(&report).chunks(model.ids().len());
    let total: f64 = drawn.map(|state| model.value(state)).sum();
    assert!((report.energy.mean - total / 8.0).abs() < 1e-9);
    assert!(report.marginals.iter().all(|mean| mean.mean.is_finite()));
}

#[test]
fn measurements_after_a_fast_burn_in_keep_the_limit() {
    const LIMIT: f64 = 1.0;
    for burn_in in [40_000, 80_000, 120_000] {
        let mut job = job(2.5, 100_000_000);
        job.run.time_limit = Some(LIMIT);
        job.run.chains = Some(8);
        job.burn_in = Some(burn_in);
        job.thin = Some(1);
        job.no_log_z = true;
        let context = ticking(&cpu_in_batches(256), 1e-4);
        let report = job
            .run_observed(&small_glass(), &context, &mut heatbath::Wants::default())
            .unwrap();
        assert_eq!(report.settings.burn_in, Some(burn_in));
        assert!(report.seconds <= LIMIT, "{}", report.seconds);
    }
}

#[test]
fn a_trial_ends_once_it_cannot_vouch_for_the_given_burn_in() {
    let model = random_model(Domain::Spin, 400, 4000, 1, f64::signum);
    let mut job = job(0.2, 128);
    job.ladder = Ladder::None;
    job.burn_in = Some(20_000);
    job.thin = Some(1);
    job.no_log_z = true;
    let report = sample(&model, &job, &CPU);
    // Rounds end at powers of two, and this is the last within twice the burn-in.
    assert_eq!(report.settings.trial_sweeps, Some(1 << 15));
    assert!(has_warning(&report, "not seen to mix"));
    assert_eq!(report.energy.error, None);
}

#[test]
fn a_given_burn_in_that_suffices_keeps_its_errors() {
    let model = small_glass();
    let mut job = job(2.5, 20_000);
    job.ladder = Ladder::None;
    job.burn_in = Some(200);
    job.thin = Some(30);
    assert_exact(&model, &sample(&model, &job, &CPU), "all given");
}
