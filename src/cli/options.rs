//! Options that mean the same for every command.

use crate::gpu::GpuOptions;
use crate::{Backend, EngineOptions, Rule, RunOptions, Scan, Schedule, SimdLevel};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::de::DeserializeOwned;
use serde::de::value::{Error as NameError, StrDeserializer};
use std::path::PathBuf;

/// A parser for these variants of one of the library's enums, by the names that serde gives them.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names)
        .try_map(|name| T::deserialize(StrDeserializer::<NameError>::new(&name)))
}

/// The rules that change one variable or block at a time.
pub fn local_rule() -> impl TypedValueParser<Value = Rule> {
    one_of(&["gibbs", "metropolis"])
}

pub fn scan_order() -> impl TypedValueParser<Value = Scan> {
    one_of(&["systematic", "random"])
}

/// The options that end the list of every command that runs chains.
#[derive(clap::Args)]
pub struct Common {
    /// Print one JSON object in place of the summary
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub hardware: Hardware,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Checkpoints")]
pub struct Saving {
    /// Save the run here as it goes, and on interruption; `heatbath resume FILE` goes on from it
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Time between saves [default: 60]
    #[arg(
        long,
        value_name = "SECONDS",
        requires = "checkpoint",
        allow_negative_numbers = true
    )]
    checkpoint_every: Option<f64>,
}

impl Saving {
    pub fn options(self) -> crate::files::Saving {
        crate::files::Saving {
            checkpoint: self.checkpoint,
            checkpoint_every: self.checkpoint_every,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Hardware")]
pub struct Hardware {
    /// Where to compute. `auto` takes a hardware GPU if the job gains from one; `gpu` never falls back
    #[arg(long, default_value = "auto", value_parser = one_of::<Backend>(&["auto", "gpu", "cpu"]))]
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
    /// Sweeps in a batch, which changes no result [default: as many as take some tens of milliseconds]
    #[arg(long, value_name = "N")]
    batch_sweeps: Option<u64>,
}

impl Hardware {
    pub fn options(self) -> EngineOptions {
        EngineOptions {
            backend: self.backend,
            threads: self.threads,
            simd: self.simd,
            batch_sweeps: self.batch_sweeps,
            gpu: GpuOptions {
                adapter: self.adapter,
                ..GpuOptions::default()
            },
        }
    }
}

/// The flags of [`RunOptions`].
#[derive(clap::Args)]
#[command(next_help_heading = "Run")]
pub struct Run {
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

impl Run {
    /// Whether the run is meant to be combined with others, and so must report its sums.
    pub fn is_part(&self) -> bool {
        self.first_chain.is_some()
    }

    pub fn options(&self) -> RunOptions {
        RunOptions {
            seed: self.seed,
            chains: self.chains,
            first_chain: self.first_chain.unwrap_or(0),
            sweeps: self.sweeps,
            time_limit: self.time_limit,
        }
    }
}

/// The flags of the commands that can anneal. Each has a `--temperature` of its own.
#[derive(clap::Args)]
#[command(next_help_heading = "Run")]
pub struct Cooling {
    /// geometric:from=3,to=0.5 | geometric:from=3,alpha=1.01 | inverse:from=3,alpha=1 | log:from=3,alpha=1 |
    /// staged:delta=2,a=1.5 | linear:from=3,to=1 | file:PATH
    #[arg(long, value_name = "SPEC", conflicts_with = "temperature")]
    pub schedule: Option<Schedule>,
    /// Stop on reaching this energy per spin, length or value
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub target: Option<f64>,
}
