//! The `settings` that any command reports, given back as flags, repeat its run.

use crate::support::*;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use rand::RngExt;
use serde_json::Value;

/// A command, and the flags that it may be given.
#[derive(Clone, Debug)]
struct Family {
    /// The command and its input, which are given again.
    command: &'static str,
    /// One of these is taken, and keeps the run short.
    lengths: &'static [&'static str],
    /// Any of these are taken.
    options: &'static [&'static str],
}

const FAMILIES: [Family; 9] = [
    Family {
        command: "lattice",
        lengths: &[
            "--size 12x6 --sweeps 300",
            "--size 5x4x3 --time-limit 0.05",
            "--size 40 --sweeps 9999999 --time-limit 0.05",
        ],
        options: &[
            "--schedule linear:from=3,to=1",
            "--coupling -2",
            "--field 0.25",
            "--boundary open",
            "--rule metropolis",
            "--start up",
            "--chains 3",
            "--first-chain 5",
            "--measure-every 3",
            "--target=-1.5",
        ],
    },
    Family {
        command: "lattice",
        lengths: &[
            "--size 6 --bonds pm --temperature 1.5 --sweeps 200",
            "--size 6 --bonds gaussian --temperature 2 --ladder 2.5,3 --time-limit 0.05",
            "--size 4 --bonds gaussian --ground-state",
            "--size 6 --bonds pm --ground-state --time-limit 0.1",
        ],
        options: &[
            "--disorder-samples 3",
            "--disorder-seed 9",
            "--fields gaussian:sd=0.5",
            "--geometry triangular",
        ],
    },
    Family {
        command: "scan",
        lengths: &[
            "--sizes 4,6 --temperatures 2:2.6:3 --sweeps 400",
            "--sizes 4,8 --temperatures 2,2.5 --precision 0.2",
            "--sizes 4,6 --temperatures 2,3 --time-limit 0.2",
        ],
        options: &[
            "--refine false",
            "--tempering true",
            "--rule metropolis",
            "--chains 4",
            "--boundary open",
        ],
    },
    Family {
        command: "tsp cities.txt",
        lengths: &[
            "--sweeps 30",
            "--time-limit 0.1",
            "--sweeps 99999999 --time-limit 0.1",
        ],
        options: &[
            "--no-merge",
            "--chains 3",
            "--open",
            "--from 7",
            "--first-chain 2",
            "--temperature 0.01",
            "--target 6",
        ],
    },
    Family {
        command: "solve glass.coo",
        lengths: &[
            "",
            "--sweeps 10",
            "--time-limit 0.05",
            "--sweeps 99999999 --time-limit 0.05",
        ],
        options: &[
            "--maximize",
            "--chains 5",
            "--rule gibbs",
            "--scan random",
            "--schedule geometric:from=2,to=0.1",
            "--target=-9",
        ],
    },
    Family {
        command: "sample glass.coo",
        lengths: &[
            "--samples 200",
            "--samples 64 --sweeps 400",
            "--samples 99999999 --time-limit 0.2",
        ],
        options: &[
            "--temperature 3",
            "--chains 16",
            "--ladder 4,6",
            "--no-log-z",
            "--rule metropolis",
            "--maximize",
        ],
    },
    Family {
        command: "mcmc wells.toml",
        lengths: &["--samples 500", "--sweeps 300", "--time-limit 0.1"],
        options: &[
            "--chains 24",
            "--tempering true",
            "--rule gibbs",
            "--scan random",
            "--thin 2",
            "--burn-in 40",
        ],
    },
    Family {
        command: "minimize cost.toml",
        lengths: &["", "--sweeps 50", "--time-limit 0.05"],
        options: &[
            "--chains 24",
            "--rule gibbs",
            "--schedule geometric:from=2,to=0.1",
            "--target 0.01",
        ],
    },
    Family {
        command: "learn dilemma.nfg",
        lengths: &[
            "--steps 2000 --epsilon 0.1,0.2",
            "--time-limit 0.1 --epsilon 0.1,0.2",
            "--time-limit 0.05 --schedule geometric:from=0.3,to=0.1",
        ],
        options: &[
            "--chains 9",
            "--c 2.5",
            "--measure-every 50",
            "--first-chain 3",
        ],
    },
];

fn inputs() -> Folder {
    let folder = Folder::new();
    let mut rng = rng(1);
    let mut cities = String::new();
    for _ in 0..60 {
        cities += &format!("{} {}\n", rng.random::<f64>(), rng.random::<f64>());
    }
    let mut glass = String::from("# vartype=SPIN\n");
    for variable in 0..20 {
        for step in [1, 3, 7] {
            glass += &format!(
                "{variable} {} {:.3}\n",
                (variable + step) % 20,
                rng.random_range(-1.0..1.0)
            );
        }
    }
    folder.write("cities.txt", cities);
    folder.write("glass.coo", glass);
    folder.write(
        "wells.toml",
        "log_density = '-(x^2 - 1)^2 - y^2'\nvariables = { x = {}, y = {} }",
    );
    folder.write(
        "cost.toml",
        "cost = 'abs(x - 1) + (y - x)^2'\nvariables = { x = {}, y = {} }",
    );
    folder.write(
        "dilemma.nfg",
        include_str!("../../examples/games/dilemma.nfg"),
    );
    folder
}

/// What a repeated run must have too. It is given `--first-chain`, and so prints a `part` besides.
fn results(report: &Value) -> Value {
    let mut results = repeatable(report);
    results.as_object_mut().unwrap().remove("part");
    results
}

#[test]
fn reported_settings_repeat_every_run() {
    let folder = inputs();
    for family in FAMILIES {
        let options = subsequence(family.options, 0..=family.options.len());
        check_property(
            8,
            (select(family.lengths), options, 0..1000u64),
            |(length, options, seed)| {
                let arguments = format!(
                    "{} {length} {} --seed {seed}",
                    family.command,
                    options.join(" ")
                );
                let first = run_json(&folder, &arguments);
                let again = command(&folder, family.command)
                    .args(flags_of(&first["settings"]))
                    .arg("--json")
                    .output()
                    .unwrap();
                prop_assert!(again.status.success(), "{arguments}: {again:?}");
                prop_assert_eq!(results(&json(&again)), results(&first), "{}", arguments);
                Ok(())
            },
        );
    }
}

#[test]
fn reported_settings_repeat_a_run_on_the_other_backend() {
    let folder = Folder::new();
    let first = run_json(
        &folder,
        "lattice --size 30x6x4 --coupling -2 --field -0.5 --sweeps 90",
    );
    let mut again = command(&folder, "lattice --backend gpu --json");
    let second = json(&again.args(flags_of(&first["settings"])).output().unwrap());
    assert_eq!(first["backend"], "cpu");
    assert_eq!(second["backend"], "gpu");
    assert_eq!(results(&second), results(&first));
}
