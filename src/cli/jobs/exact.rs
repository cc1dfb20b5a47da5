//! `heatbath exact`.

use super::quadratic_model::ModelFile;
use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::local_rule;
use crate::cli::terminal::Style;
use crate::exact::Job;
use crate::files::Request;
use crate::files::exact::Source;
use crate::{Backend, EngineOptions, Result, Rule};
use std::path::PathBuf;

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
    /// A model's temperature [default: 1]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Also find how fast the model's chain mixes, and how slowly it must be cooled
    #[arg(long)]
    mixing: bool,
    /// With --mixing: how a variable is updated [default: gibbs]
    #[arg(long, value_parser = local_rule())]
    rule: Option<Rule>,
    /// Make a transition matrix, or the chain of --mixing, stay where it is half the time
    #[arg(long)]
    lazy: bool,
    /// A game's noise, or how close a chain must come to have mixed [default: 0.01]
    #[arg(long, alias = "eps", value_name = "E", allow_negative_numbers = true)]
    epsilon: Option<f64>,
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

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        let job = Job {
            temperature: self.temperature,
            mixing: self.mixing,
            rule: self.rule,
            scan: self.model.scan,
            lazy: self.lazy,
            epsilon: self.epsilon,
            c: self.c,
        };
        let mut request = Request::new(Source::Any(self.model.source()), job);
        request.outputs.output = self.output;
        let engine = EngineOptions {
            backend: Backend::Cpu,
            threads: self.threads,
            ..EngineOptions::default()
        };
        let style = Style::of_flag(self.json);
        Ok(Invocation::with_engine(request, engine, style))
    }
}

impl Printed for Job {}
