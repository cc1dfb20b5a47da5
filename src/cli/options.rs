//! Options that mean the same for every command.

use crate::gpu::GpuOptions;
use crate::{Backend, EngineOptions, Rule, RunOptions, Scan, Schedule, SimdLevel};
use clap::builder::{PossibleValuesParser, TypedValueParser};

pub const RULES: &[(&str, Rule)] = &[("gibbs", Rule::Gibbs), ("metropolis", Rule::Metropolis)];

pub const SCANS: &[(&str, Scan)] = &[("systematic", Scan::Systematic), ("random", Scan::Random)];

/// A parser for one of the library's enums, by these names.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).map(|name| {
        choices
            .iter()
            .find(|choice| choice.0 == name)
            .expect("clap admits only these names")
            .1
    })
}

/// The items of a list with commas. It may be in brackets and quotes, as in the JSON of `settings`.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(|item| item.trim_matches(['[', ']', '"', ' ']))
        .filter(|item| !item.is_empty())
}

/// A list of numbers, in which `from:to:count` stands for evenly spaced ones. `none` is empty.
pub fn numbers(text: &str) -> Result<Vec<f64>, String> {
    const MAX_COUNT: f64 = 1e4;
    let mut all = Vec::new();
    for item in items(text).filter(|&item| item != "none") {
        match *item
            .split(':')
            .map(str::parse)
            .collect::<Result<Vec<f64>, _>>()
            .unwrap_or_default()
        {
            [number] => all.push(number),
            [from, to, count] if count.fract() == 0.0 && (1.0..=MAX_COUNT).contains(&count) => {
                let between =
                    |step: u32| from + (to - from) * f64::from(step) / (count - 1.0).max(1.0);
                // Twelve digits make 2.2 + 0.01 print as 2.21.
                all.extend(
                    (0..count as u32)
                        .filter_map(|step| format!("{:.11e}", between(step)).parse::<f64>().ok()),
                );
            }
            _ => {
                return Err(format!(
                    "write numbers with commas, or from:to:count with a count of at most {MAX_COUNT}"
                ));
            }
        }
    }
    Ok(all)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Checkpoints")]
pub struct Saving {
    /// Save the run here as it goes, and on interruption; `heatbath resume FILE` goes on from it
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<std::path::PathBuf>,
    /// Time between saves [default: 60]
    #[arg(
        long,
        value_name = "SECONDS",
        requires = "checkpoint",
        allow_negative_numbers = true
    )]
    pub checkpoint_every: Option<f64>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Hardware")]
pub struct Hardware {
    /// Where to compute. `auto` takes a hardware GPU if the job gains from one; `gpu` never falls back
    #[arg(long, default_value = "auto",
        value_parser = one_of(&[("auto", Backend::Auto), ("gpu", Backend::Gpu), ("cpu", Backend::Cpu)]))]
    backend: Backend,
    /// Part of an adapter's name, or its number in `heatbath devices`
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The CPU's vector instructions: avx512, avx2, sse4.2, sse2 or neon [default: the fastest present]
    #[arg(long, value_name = "LEVEL")]
    simd: Option<SimdLevel>,
}

impl Hardware {
    pub fn options(self) -> EngineOptions {
        let gpu = GpuOptions {
            adapter: self.adapter,
            ..Default::default()
        };
        EngineOptions {
            backend: self.backend,
            threads: self.threads,
            simd: self.simd,
            batch_sweeps: None,
            gpu,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Run")]
pub struct Chains {
    /// Any 64-bit number [default: drawn from the system, and reported]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Independent chains
    #[arg(long, value_name = "N")]
    chains: Option<u32>,
    /// The first chain's number, to split one job over machines and `combine` their --json [default: 0]
    #[arg(long, value_name = "K")]
    first_chain: Option<u32>,
    /// Length of the run, burn-in included; a sweep is one attempt for each variable or city
    #[arg(long, value_name = "N")]
    sweeps: Option<u64>,
    /// Wall time for the whole command; any schedule is fitted to it
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time_limit: Option<f64>,
}

impl Chains {
    pub fn options(self) -> RunOptions {
        let Self {
            seed,
            chains,
            first_chain,
            sweeps,
            time_limit,
        } = self;
        RunOptions {
            seed,
            chains,
            first_chain: first_chain.unwrap_or(0),
            sweeps,
            time_limit,
            ..Default::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Run")]
pub struct Run {
    #[command(flatten)]
    chains: Chains,
    /// geometric:from=3,to=0.5 | geometric:from=3,alpha=1.01 | inverse:from=3,alpha=1 | log:from=3,alpha=1 |
    /// staged:delta=2,a=1.5 | linear:from=3,to=1 | file:PATH
    #[arg(long, value_name = "SPEC", conflicts_with = "temperature")]
    schedule: Option<Schedule>,
    /// Stop on reaching this energy per spin, length or value
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    target: Option<f64>,
}

impl Run {
    pub fn is_part(&self) -> bool {
        self.chains.first_chain.is_some()
    }

    pub fn options(self, temperature: Option<f64>) -> crate::Result<RunOptions> {
        let schedule = temperature
            .map(Schedule::constant)
            .transpose()?
            .or(self.schedule);
        Ok(RunOptions {
            schedule,
            target: self.target,
            ..self.chains.options()
        })
    }
}
