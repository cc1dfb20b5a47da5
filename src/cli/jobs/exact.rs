//! `heatbath exact`.

use super::learn::{LISTED_PROFILES, heading};
use super::model::ModelFile;
use super::options::{RULES, one_of};
use super::report::{counted, listing, table};
use super::session::Session;
use crate::exact::{self, Chain, Enumeration, Landscape, Learning, Mixing};
use crate::game::{Game, learn::USUAL_EPSILON};
use crate::{Backend, EngineOptions, Error, Rule, Stop};
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;

const LISTED_STATES: usize = 16;

/// Exact answers for a small model, chain or game
#[derive(clap::Args)]
#[command(
    after_help = "Examples:
  heatbath exact model.coo --temperature 0.5 --mixing
  heatbath exact transitions.csv
  heatbath exact dilemma.nfg --epsilon 0.01 --output resistances.dot",
    mut_arg("file", |file| file.help("A model as for `solve`, a transition matrix as a table or .npy, or a game as .nfg or .toml")),
    mut_arg("scan", |scan| scan.default_value("random").help("With --mixing: a step is one variable at random, or a sweep in order"))
)]
pub struct Options {
    #[command(flatten)]
    model: ModelFile,
    /// Of a model
    #[arg(
        long,
        value_name = "T",
        default_value_t = 1.0,
        allow_negative_numbers = true
    )]
    temperature: f64,
    /// Also find how fast the model's chain mixes, and how slowly it must be cooled
    #[arg(long)]
    mixing: bool,
    /// With --mixing: how a variable is updated
    #[arg(long, default_value = "gibbs", value_parser = one_of(RULES))]
    rule: Rule,
    /// Make the chain stay where it is half the time
    #[arg(long)]
    lazy: bool,
    /// A game's noise, or how close a chain must come to have mixed
    #[arg(long, alias = "eps", value_name = "E", default_value_t = USUAL_EPSILON, allow_negative_numbers = true)]
    epsilon: f64,
    /// A game's exponent of experiments [default: the number of agents plus 1]
    #[arg(long, allow_negative_numbers = true)]
    c: Option<f64>,
    /// A model's ground states, or a game's graph of resistances
    #[arg(long, value_name = "FILE.csv|npy|dot", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    threads: Option<usize>,
    /// Exact answers are always found on the CPU
    #[arg(long, value_parser = ["auto", "cpu"], hide = true)]
    backend: Option<String>,
}

#[derive(Default, Serialize)]
struct Answers {
    #[serde(flatten)]
    enumeration: Option<Enumeration>,
    #[serde(flatten)]
    mixing: Option<Mixing>,
    #[serde(flatten)]
    landscape: Option<Landscape>,
    #[serde(flatten)]
    learning: Option<Learning>,
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options {
        temperature,
        rule,
        lazy,
        epsilon,
        ref output,
        model: ModelFile { ref file, scan, .. },
        ..
    } = options;
    let engine = session.engine(EngineOptions {
        backend: Backend::Cpu,
        threads: options.threads,
        ..Default::default()
    })?;
    let mix = |chain: Chain| if lazy { chain.lazy() } else { chain }.mixing(epsilon, &engine);
    let has_extension = |names: &[&str]| {
        names.iter().any(|name| {
            file.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case(name))
        })
    };
    let (mut answers, mut lines) = (Answers::default(), Vec::new());
    let matrix = options.model.is_open().then(|| Chain::read(file));

    let settings = if has_extension(&["nfg", "toml"]) {
        let game = Game::read(file)?;
        let learning = answers
            .learning
            .insert(exact::game(&game, epsilon, options.c, &engine)?);
        output
            .iter()
            .try_for_each(|path| learning.write(&game, path))?;
        lines = of_game(&game, epsilon, learning);
        json!({"epsilon": epsilon, "c": learning.c})
    } else if let Some(chain) = matrix.filter(|chain| {
        chain.is_ok()
            || has_extension(&["npy"])
            || (has_extension(&["csv", "tsv"]) && options.model.read(session).is_err())
    }) {
        if output.is_some() {
            return Err(Error::Invalid(
                "--output is for a model or a game; --json has a chain's results".into(),
            )
            .into());
        }
        answers.mixing = Some(mix(chain?)?);
        json!({"epsilon": epsilon, "lazy": lazy})
    } else {
        let model = options.model.read(session)?;
        if options.mixing {
            answers.mixing = Some(mix(Chain::of(&model, temperature, rule, scan)?)?);
            answers.landscape = Some(exact::landscape(&model)?);
        }
        let found = answers
            .enumeration
            .insert(exact::enumerate(&model, temperature, &engine)?);
        output
            .iter()
            .try_for_each(|path| found.write(&model, path))?;
        lines = of_model(&model.description(), temperature, found);
        json!({"temperature": temperature, "maximize": model.maximize, "mixing": options.mixing, "rule": rule, "scan": scan, "lazy": lazy, "epsilon": epsilon})
    };
    lines.extend(
        answers
            .mixing
            .iter()
            .flat_map(|mixing| of_chain(mixing, epsilon)),
    );
    lines.extend(answers.landscape.map(|Landscape { delta, barrier, a0 }| {
        format!("Highest barrier {barrier}: staged:delta={delta} converges for a > {a0}")
    }));
    let warnings = answers
        .learning
        .as_ref()
        .map_or(&[][..], |learning| &learning.warnings);
    session.deliver(
        options.json,
        None,
        &listing(&engine.cpu(), settings, serde_json::to_value(&answers)?),
        warnings,
        || lines,
    )?;
    Ok(Stop::Done)
}

fn of_model(description: &str, temperature: f64, found: &Enumeration) -> Vec<String> {
    let mut lines = vec![
        format!(
            "{description}, {}, T = {temperature}",
            counted(found.variables.len() as u64, "variable")
        ),
        format!("log Z {}, mean energy {}", found.log_z, found.energy),
        format!(
            "Best value {}, in {}\n",
            found.value,
            counted(found.degeneracy, "state")
        ),
    ];
    let row = |(index, id): (usize, &i64)| {
        let states: String = found
            .ground_states
            .iter()
            .take(LISTED_STATES)
            .map(|state| format!("{:3}", state[index]))
            .collect();
        vec![
            id.to_string(),
            format!("{:9.6}", found.marginals[index]),
            states,
        ]
    };
    let header = ["variable", "mean", "ground states"]
        .map(String::from)
        .into();
    lines.extend(table(&Vec::from_iter(
        [header]
            .into_iter()
            .chain(found.variables.iter().enumerate().map(row)),
    )));
    lines
}

fn of_chain(mixing: &Mixing, epsilon: f64) -> Vec<String> {
    let time = |time: Option<u64>| {
        time.map_or("never, or beyond 2^46 steps".into(), |steps| {
            counted(steps, "step")
        })
    };
    let ([low, high], states) = (
        mixing.conductance_bounds.map(|bound| bound as f32),
        mixing.stationary.len(),
    );
    let shares = Vec::from_iter(
        mixing
            .stationary
            .iter()
            .take(LISTED_STATES)
            .map(|&share| format!("{:?}", share as f32)),
    )
    .join(", ");
    vec![
        format!(
            "Chain of {}, {} detailed balance",
            counted(states as u64, "state"),
            if mixing.detailed_balance {
                "with"
            } else {
                "without"
            }
        ),
        format!(
            "Stationary distribution: {shares}{}",
            if states > LISTED_STATES { ", ..." } else { "" }
        ),
        format!(
            "Spectral gap {:?}, absolute {:?}",
            mixing.spectral_gap as f32, mixing.absolute_spectral_gap as f32
        ),
        format!(
            "Mixing time to {epsilon}: {}; in total variation: {}",
            time(mixing.mixing_time),
            time(mixing.total_variation_time)
        ),
        mixing.conductance.map_or(
            format!("Conductance between {low:?} and {high:?} (bounds)"),
            |_| format!("Conductance {low:?}"),
        ),
        mixing.mixing_bound.map_or(
            "Its bound needs detailed balance and --lazy".into(),
            |bound| format!("Its bound on the mixing time: {:?}", bound as f32),
        ),
    ]
}

fn of_game(game: &Game, epsilon: f64, learning: &Learning) -> Vec<String> {
    let mut lines = vec![
        heading(game, learning.c),
        format!(
            "\nEpsilon {epsilon:?}: mean welfare {}",
            learning.welfare as f32
        ),
    ];
    let mut rows = vec![["share", "welfare", "actions"].map(String::from).to_vec()];
    let listed = learning.profiles.iter().take(LISTED_PROFILES);
    rows.extend(listed.map(|profile| {
        vec![
            format!("{:?}", profile.share as f32),
            (profile.welfare as f32).to_string(),
            game.describe(&profile.actions),
        ]
    }));
    lines.extend(table(&rows));
    let mut classes = Vec::from_iter(&learning.classes);
    classes.sort_by(|a, b| a.potential.total_cmp(&b.potential));
    let mut rows = vec![["potential", "", "class"].map(String::from).to_vec()];
    let listed = classes
        .iter()
        .enumerate()
        .filter(|(place, class)| *place < LISTED_PROFILES || class.stable);
    rows.extend(listed.map(|(_, class)| {
        vec![
            (class.potential as f32).to_string(),
            if class.stable { "stable" } else { "" }.into(),
            class.describe(game),
        ]
    }));
    lines.push(format!(
        "\nAt epsilon 0 there are {} recurrence classes:",
        classes.len()
    ));
    lines.extend(table(&rows));
    lines
}
