//! `heatbath learn`.

use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, Run};
use crate::files::game::Source;
use crate::files::{Outputs, Request};
use crate::game::learn::{Job, Length};
use crate::{Result, Schedule, parse_numbers};
use std::path::PathBuf;

/// clap would take a field that is written as `Vec` for a flag that is repeated.
type List<T> = Vec<T>;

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
    #[arg(long, value_name = "LIST", value_parser = parse_numbers, allow_hyphen_values = true)]
    epsilon: Option<List<f64>>,
    /// A content agent experiments with the chance epsilon^c; at least the number of agents [default: that plus 1]
    #[arg(long, allow_negative_numbers = true)]
    c: Option<f64>,
    #[command(flatten)]
    run: Run,
    /// Epsilon over time, as in geometric:from=0.1,to=0.001; it changes after each --measure-every steps
    #[arg(long, value_name = "SPEC")]
    schedule: Option<Schedule>,
    /// Steps left out of the shares [default: half, or nine tenths under a schedule]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Steps between samples of the profile [default: up to 256, or 4096 on a GPU]
    #[arg(long, value_name = "N")]
    measure_every: Option<u32>,
    /// The steps and burn-in at each epsilon, as `settings.plan` reports them where they differed
    #[arg(long, value_name = "JSON", value_parser = parse_plan)]
    plan: Option<List<Length>>,
    /// The profiles and their shares
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The welfare over time
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// The welfare over time, or against epsilon for a list
    #[arg(long, value_name = "FILE.svg|png", help_heading = "Output")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

fn parse_plan(text: &str) -> serde_json::Result<Vec<Length>> {
    serde_json::from_str(text)
}

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        let mut run = self.run.options();
        // The flag that other commands call `--sweeps` is `--steps` here.
        let steps = run.sweeps.take();
        let job = Job {
            run,
            epsilon: self.epsilon,
            schedule: self.schedule,
            c: self.c,
            steps,
            burn_in: self.burn_in,
            measure_every: self.measure_every,
            plan: self.plan,
        };
        let mut request = Request::new(Source::File(self.game), job);
        request.outputs = Outputs {
            output: self.output,
            trace: self.trace,
            plot: self.plot,
        };
        request.keep.part = self.run.is_part();
        Ok(Invocation::new(request, self.common))
    }
}

impl Printed for Job {}
