//! `heatbath learn`.

use super::options::{Chains, Hardware, Saving, numbers};
use super::report::{counted, table, with_prefix};
use super::session::Session;
use crate::game::learn::{self, Best, Job, Outcome, Report};
use crate::game::{Game, PayoffMap};
use crate::run::fingerprint;
use crate::{Estimate, RunOptions, Schedule, Stop};
use std::path::PathBuf;

/// Of each outcome, in a summary.
pub const LISTED_PROFILES: usize = 8;

/// Payoff-based learning in a game
#[derive(clap::Args)]
#[command(
    after_help = "Examples:
  heatbath learn dilemma.nfg --epsilon 0.1,0.01,0.001 --plot welfare.png
  heatbath learn wifi.toml --schedule geometric:from=0.3,to=0.01 --steps 1000000",
    mut_arg("sweeps", |steps| steps.long("steps").alias("sweeps")
        .help("Steps that each run simulates, not counting those jumped over [default: until the shares are precise]"))
)]
pub struct Options {
    /// A Gambit .nfg file, or a graphical game in TOML
    game: PathBuf,
    /// The noise, or a list of values to try in turn [default: 0.01]
    #[arg(long, value_name = "LIST", value_parser = numbers, allow_hyphen_values = true)]
    epsilon: Option<std::vec::Vec<f64>>,
    /// A content agent experiments with the chance epsilon^c; at least the number of agents [default: that plus 1]
    #[arg(long, allow_negative_numbers = true)]
    c: Option<f64>,
    #[command(flatten)]
    run: Chains,
    /// Epsilon over time, as in geometric:from=0.1,to=0.001; it changes after each --measure-every steps
    #[arg(long, value_name = "SPEC")]
    schedule: Option<Schedule>,
    /// Steps left out of the shares [default: half, or nine tenths under a schedule]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Steps between samples of the profile [default: up to 256, or 4096 on a GPU]
    #[arg(long, value_name = "N")]
    measure_every: Option<u32>,
    /// The profiles and their shares
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The welfare over time
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// The welfare over time, or against epsilon for a list
    #[arg(long, value_name = "FILE.svg|png", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options {
        c,
        schedule,
        burn_in,
        measure_every,
        output,
        trace,
        plot,
        ..
    } = options;
    let (run, epsilons) = (
        RunOptions {
            schedule,
            ..options.run.options()
        },
        options.epsilon.unwrap_or_default(),
    );
    let (game, job) = (
        session.noting(Game::read(&options.game)?, |game| {
            fingerprint(&game.agents())
        }),
        Job {
            run,
            epsilons,
            c,
            burn_in,
            measure_every,
            output,
            trace,
            plot,
        },
    );
    let report = learn::run(
        &game,
        &job,
        &session.engine(options.hardware.options())?,
        &session.control_for(options.saving)?,
    )?;
    session.deliver(
        options.json,
        report.settings.seed,
        &report,
        &report.warnings,
        || summary(&game, &report, session.control.seconds()),
    )?;
    Ok(report.stop)
}

pub fn heading(game: &Game, c: f64) -> String {
    let PayoffMap { scale, shift } = game.payoff_map();
    let map = if (scale, shift) == (1.0, 0.0) {
        String::new()
    } else {
        format!(", payoffs seen as {} u + {}", scale as f32, shift as f32)
    };
    format!(
        "{}, c = {c}{map}",
        counted(game.agents().len() as u64, "agent")
    )
}

fn summary(game: &Game, report: &Report, seconds: f64) -> Vec<String> {
    let (settings, rate) = (&report.settings, with_prefix(report.agent_steps_per_second));
    let runs = counted(settings.chains.into(), "run");
    let mut lines = vec![
        heading(game, settings.c),
        format!(
            "{runs} in {seconds:.2} s: {rate} agent-steps/s on {}, seed {}",
            report.device.name, settings.seed
        ),
    ];
    let shown = |estimate: Estimate| {
        if estimate.error.is_some() {
            estimate.to_string()
        } else {
            format!("({estimate})")
        }
    };
    for Outcome {
        epsilon,
        steps,
        welfare,
        content,
        best,
        best_settled,
        profiles,
        ..
    } in report.earlier.iter().chain([&report.outcome])
    {
        lines.push(format!(
            "\nEpsilon {epsilon:?}, {}: mean welfare {}, all content {} of the time",
            counted(*steps, "step"),
            shown(*welfare),
            shown(*content)
        ));
        let row = |profile: &learn::Profile| {
            vec![
                shown(profile.share),
                (profile.welfare as f32).to_string(),
                game.describe(&profile.actions),
            ]
        };
        let header = ["share", "welfare", "actions"].map(String::from).into();
        lines.extend(table(&Vec::from_iter(
            [header]
                .into_iter()
                .chain(profiles.iter().take(LISTED_PROFILES).map(row)),
        )));
        for (name, best) in [("Best played", best), ("Best settled on", best_settled)] {
            let Some(Best {
                actions,
                welfare,
                reached_by,
                time,
            }) = best
            else {
                continue;
            };
            let error = time
                .error
                .map_or(String::new(), |error| format!(" +- {error:.1e}"));
            let (actions, runs) = (game.describe(actions), counted((*reached_by).into(), "run"));
            lines.push(format!(
                "{name}: welfare {} at ({actions}), by {runs}; the wait is {:.2e}{error} steps",
                *welfare as f32, time.mean
            ));
        }
    }
    lines
}
