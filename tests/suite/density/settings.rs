//! Reported settings repeat a run, time limits are kept, and options at odds with the model are refused.

use super::*;
use heatbath::{Error, Ladder, Rule, Scan, Schedule};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

/// The time that passes whenever a job reads its clock, in seconds.
const TICK: f64 = 1e-3;

fn scan() -> impl Strategy<Value = Scan> {
    select(vec![Scan::Systematic, Scan::Random])
}

fn rule() -> impl Strategy<Value = Option<Rule>> {
    option::of(select(vec![Rule::Gibbs, Rule::Metropolis]))
}

/// Limits that end a run anywhere from its first sweep on.
fn time_limit() -> impl Strategy<Value = Option<f64>> {
    option::weighted(0.7, (1..700).prop_map(|ticks| f64::from(ticks) * TICK))
}

prop_compose! {
    fn any_sampling()(
        seed in 0..1000u64,
        chains in option::of(1..70u32),
        first_chain in 0..3u32,
        sweeps in option::of(1..500u64),
        time_limit in time_limit(),
        burn_in in option::of(0..300u64),
        thin in option::of(1..40u64),
        rule in rule(),
        scan in scan(),
        ladder in select(vec![Ladder::Auto, Ladder::None, Ladder::Always]),
    ) -> mcmc::Job {
        let mut job = mcmc::Job::default();
        job.run = seeded(seed);
        job.run.chains = chains;
        job.run.first_chain = first_chain;
        job.run.sweeps = sweeps;
        job.run.time_limit = time_limit;
        job.burn_in = burn_in;
        job.thin = thin;
        job.samples = Some(100);
        job.rule = rule;
        job.scan = scan;
        job.ladder = ladder;
        job
    }
}

prop_compose! {
    fn any_minimizing()(
        seed in 0..1000u64,
        chains in option::of(1..300u32),
        sweeps in option::of(1..500u64),
        time_limit in time_limit(),
        schedule in option::of(select(vec![
            "constant:at=0.5",
            "geometric:from=3,to=0.01",
            "inverse:from=3,alpha=1",
        ])),
        target in option::weighted(0.3, -1.0..0.0),
        polish_sweeps in option::weighted(0.2, 0..90u64),
        rule in rule(),
        scan in scan(),
    ) -> minimize::Job {
        let mut job = minimize::Job::default();
        job.run = seeded(seed);
        job.run.chains = chains;
        job.run.sweeps = sweeps;
        job.run.time_limit = time_limit;
        job.schedule = schedule.map(|text| text.parse().unwrap());
        // Only a length or a time limit soon ends a search for a target that is out of reach.
        job.target = target.filter(|_| sweeps.is_some() || time_limit.is_some());
        job.polish_sweeps = polish_sweeps;
        job.rule = rule;
        job.scan = scan;
        job
    }
}

#[test]
fn settings_repeat_any_sampling() {
    let model = model(DOUBLE_WELL);
    let engine = cpu_in_batches(5);
    check_property(80, any_sampling(), |job| {
        assert_repeats(&job, &model, &ticking(&engine, TICK));
        Ok(())
    });
}

#[test]
fn settings_repeat_any_minimizing() {
    let model = model(RIPPLED_COST);
    let engine = cpu_in_batches(5);
    check_property(50, any_minimizing(), |job| {
        assert_repeats(&job, &model, &ticking(&engine, TICK));
        Ok(())
    });
}

#[test]
fn settings_repeat_a_tempered_run_wherever_its_time_ends() {
    let model = model(DOUBLE_WELL);
    let engine = cpu_in_batches(7);
    let mut job = sampling();
    job.run.chains = Some(2);
    job.burn_in = Some(200);
    job.thin = Some(30);
    job.samples = Some(10);
    job.ladder = Ladder::Always;
    let mut lengths = Vec::new();
    for ticks in (4..700).step_by(12) {
        job.run.time_limit = Some(f64::from(ticks) * TICK);
        let report = assert_repeats(&job, &model, &ticking(&engine, TICK));
        lengths.push(report.settings.run.sweeps.unwrap());
    }
    // Runs have ended while adapting, later in the burn-in, before their first draw, and after it.
    for phase in [1..160, 160..200, 201..230, 230..u64::MAX] {
        assert!(
            lengths.iter().any(|length| phase.contains(length)),
            "{lengths:?}"
        );
    }
}

#[test]
fn settings_repeat_a_run_on_every_instruction_set() {
    let text = include_str!("../../../examples/models/schools.toml");
    let mut job = sampling();
    job.samples = Some(500);
    let first = sample(text, &job, &CPU);
    for (name, engine) in cpu_engines() {
        assert!(
            sample(text, &first.settings, &engine).states == first.states,
            "{name}"
        );
    }
}

#[test]
fn settings_given_back_as_flags_repeat_a_timed_command() {
    let folder = Folder::new();
    folder.write("density.toml", DOUBLE_WELL);
    folder.write("cost.toml", RIPPLED_COST);
    for job in ["mcmc density.toml", "minimize cost.toml"] {
        for limit in [1e-6, 0.05] {
            // Settings give the first chain, which makes a run report as a part.
            let timed = run_json(
                &folder,
                &format!("{job} --first-chain 0 --time-limit {limit}"),
            );
            let flags = flags_of(&timed["settings"]).join(" ");
            let repeated = run_json(&folder, &format!("{job} {flags}"));
            assert_eq!(repeatable(&repeated), repeatable(&timed), "{flags}");
        }
    }
}

#[test]
fn a_timed_run_adapts_and_then_samples_until_its_limit() {
    let mut job = sampling();
    job.samples = Some(1000);
    job.run.time_limit = Some(2.0);
    let context = ticking(&cpu_in_batches(10), TICK);
    let report = job.run(&model(STANDARD_NORMAL), &context).unwrap();
    assert!((1.95..2.02).contains(&report.seconds), "{}", report.seconds);
    assert!(report.settings.run.sweeps > report.settings.burn_in.map(|sweeps| 5 * sweeps));
    assert_moments(&report, "x", Exact::new(0.0, 1.0));
}

#[test]
fn a_run_that_ends_in_its_burn_in_says_so() {
    let mut job = sampling();
    job.run.time_limit = Some(5.0 * TICK);
    let report = assert_repeats(&job, &model(STANDARD_NORMAL), &ticking(&CPU, TICK));
    assert!(report.settings.run.sweeps <= report.settings.burn_in);
    assert!(report.warnings[0].text.contains("within its burn-in"));
    assert_eq!(report.variables["x"].error, None);
}

#[test]
fn a_time_limit_bounds_the_rounds_and_their_polish() {
    let model = model(RIPPLED_COST);
    let mut job = minimizing();
    job.run.time_limit = Some(1.0);
    let report = job.run(&model, &ticking(&CPU, TICK)).unwrap();
    assert!((0.95..1.02).contains(&report.seconds), "{}", report.seconds);
    assert!(report.rounds > 1);

    job.run.sweeps = Some(8);
    job.run.time_limit = Some(20.0 * TICK);
    let cut = assert_repeats(&job, &model, &ticking(&CPU, TICK));
    assert!(cut.settings.polish_sweeps.is_some_and(|sweeps| sweeps > 0));
    job.run.time_limit = None;
    let polished = job.run(&model, &Context::new(&CPU)).unwrap();
    assert_eq!(polished.settings.polish_sweeps, None);
    assert!(polished.value < cut.value);
}

/// Asserts that a job is refused for the sake of this option.
#[track_caller]
fn assert_blames<J: Job<Model = Model>>(job: &J, text: &str, option: &str) {
    match job.run(&model(text), &Context::new(&CPU)) {
        Err(Error::Option(error)) => assert_eq!(error.option, option),
        other => panic!("{other:?}"),
    }
}

#[test]
fn options_that_cannot_be_honoured_are_named() {
    let conditional = "variables.x = {}\nconditionals.x = 'normal(0, 1)'";
    let changed = |change: fn(&mut mcmc::Job)| {
        let mut job = sampling();
        change(&mut job);
        job
    };
    assert_blames(&changed(|job| job.thin = Some(0)), conditional, "thin");
    assert_blames(
        &changed(|job| job.samples = Some(0)),
        conditional,
        "samples",
    );
    assert_blames(
        &changed(|job| job.burn_in = Some(u64::MAX)),
        conditional,
        "burn_in",
    );
    assert_blames(
        &changed(|job| job.run.chains = Some(1 << 21)),
        conditional,
        "chains",
    );
    assert_blames(
        &changed(|job| job.rule = Some(Rule::Cluster)),
        conditional,
        "rule",
    );
    assert_blames(
        &changed(|job| job.rule = Some(Rule::Metropolis)),
        conditional,
        "rule",
    );
    assert_blames(
        &changed(|job| job.ladder = Ladder::Always),
        conditional,
        "tempering",
    );
    let given = changed(|job| job.ladder = Ladder::Given(vec![2.0]));
    assert_blames(&given, DOUBLE_WELL, "ladder");

    let mut job = minimizing();
    job.target = Some(f64::NAN);
    assert_blames(&job, RIPPLED_COST, "target");
    job.target = None;
    job.schedule = Some("file:unread.csv".parse::<Schedule>().unwrap());
    assert_blames(&job, RIPPLED_COST, "schedule");
}
