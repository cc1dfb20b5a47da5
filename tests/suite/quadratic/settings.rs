//! Reported settings repeat every search, and bad options are refused by name.

use super::models::{glass, grouped, least_energy, seeded_job, solve};
use crate::support::{
    CPU, Folder, assert_refused, assert_repeats, check_property, cpu_in_batches, flags_of,
    repeatable, run_json, ticking,
};
use heatbath::quadratic::solve::Job;
use heatbath::{Context, Error, Job as _, Rule, Scan};
use proptest::option::{of, weighted};
use proptest::prelude::*;
use proptest::sample::select;

fn any_job() -> impl Strategy<Value = Job> {
    let schedules = vec![
        "constant:at=0.7",
        "linear:from=3,to=0.2",
        "log:from=3,alpha=1",
        "list:3,2,1,0.5,0",
    ];
    let run = (
        any::<u64>(),
        of(1..80u32),
        0..70u32,
        of(1..60u64),
        of(0.003..0.05),
    );
    let moves = (
        of(select(vec![Rule::Gibbs, Rule::Metropolis])),
        select(vec![Scan::Systematic, Scan::Random]),
    );
    (run, moves, of(select(schedules))).prop_map(|(run, (rule, scan), schedule)| {
        let (seed, chains, first_chain, sweeps, time_limit) = run;
        let mut job = Job::default();
        job.run.seed = Some(seed);
        job.run.chains = chains;
        job.run.first_chain = first_chain;
        job.run.sweeps = sweeps;
        job.run.time_limit = time_limit;
        job.rule = rule;
        job.scan = scan;
        job.schedule = schedule.map(|text| text.parse().unwrap());
        job
    })
}

#[test]
fn settings_repeat_any_search() {
    let engine = cpu_in_batches(4);
    let mut maximised = glass(40, 2);
    maximised.maximize = true;
    let models = [glass(18, 1), maximised, grouped(glass(20, 3)), glass(1, 4)];
    let best_values = models
        .each_ref()
        .map(|model| solve(model, &seeded_job(), &CPU).value);

    let cases = (any_job(), 0..models.len(), weighted(0.3, 0.8..1.0));
    check_property(120, cases, |(mut job, model, share_of_best)| {
        job.target = share_of_best.map(|share| share * best_values[model]);
        // Chains that are kept hot may never settle, and would go on until their work is spent.
        let is_endless = job.schedule.is_some() && job.run.time_limit.is_none();
        if is_endless {
            job.run.sweeps.get_or_insert(30);
        }
        assert_repeats(&job, &models[model], &ticking(&engine, 1e-4));
        Ok(())
    });
}

#[test]
fn a_plan_says_whether_every_state_was_tried() {
    let model = glass(20, 1);
    let mut brief = seeded_job();
    brief.run.sweeps = Some(1);
    brief.run.chains = Some(1);
    let report = assert_repeats(&brief, &model, &Context::new(&CPU));
    let least = least_energy(&model);
    assert!(report.value > least);

    // A plan that does not say is followed by the search of every state, as a job with no options is.
    let mut unsaid = report.settings;
    let round = &mut unsaid.plan.as_mut().unwrap()[0];
    assert_eq!(round.exhaustive.take(), Some(false));
    assert_eq!(solve(&model, &unsaid, &CPU).value, least);
}

#[test]
fn settings_repeat_a_search_as_flags() {
    let folder = Folder::copy_of("tests/format1/quadratic");
    folder.write("cut.txt", "4 5\n1 2 1\n2 3 2\n3 4 1\n4 1 3\n1 3 1\n");
    for (model, options) in [
        ("cut.txt", "--minimize --sweeps 10"),
        ("glass.coo", "--time-limit 0.05"),
        ("glass.coo", "--maximize --target 100 --rule gibbs"),
        ("glass.coo", "--schedule file:cooling.txt --first-chain 7"),
        ("glass.coo", "--temperature 1 --time-limit 0.05"),
    ] {
        let first = run_json(&folder, &format!("solve {model} {options}"));
        let flags = flags_of(&first["settings"]).join(" ");
        let second = run_json(&folder, &format!("solve {model} {flags}"));
        assert_eq!(repeatable(&second), repeatable(&first), "{options}");
    }
}

#[test]
fn bad_options_are_refused_by_name() {
    let folder = Folder::copy_of("tests/format1/quadratic");
    let plan =
        r#"[{"chains":1,"annealing":{"sweeps":1,"schedule":"constant:at=1"},"selects":false}]"#;
    for (options, cause) in [
        ("--plan []", "--plan must be"),
        (
            &format!("--plan {plan} --time-limit 1"),
            "--plan and --time-limit",
        ),
        ("--target inf", "--target must be"),
        ("--problem 2", "--problem: a COO file holds one"),
        ("--output best.png", "--output must be a .csv or .npy"),
        ("--clamp clamp.csv --output clamp.csv", "is an input"),
    ] {
        assert_refused(&folder, &format!("solve glass.coo {options}"), cause);
    }

    let mut job = seeded_job();
    job.rule = Some(Rule::Cluster);
    let outcome = job.run(&glass(5, 1), &Context::new(&CPU));
    assert!(matches!(outcome, Err(Error::Option(error)) if error.option == "rule"));
}
