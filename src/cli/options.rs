//! Options that mean the same for every command.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use heatbath::gpu::GpuOptions;
use heatbath::{Backend, Engine, EngineOptions, Rule, RunOptions, Schedule, SimdLevel};

pub const RULES: &[(&str, Rule)] = &[("gibbs", Rule::Gibbs), ("metropolis", Rule::Metropolis)];

/// A parser for one of the library's enums, by these names.
pub fn one_of<T: Copy + Send + Sync + 'static>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0))
        .map(|name| choices.iter().find(|choice| choice.0 == name).expect("clap admits only these names").1)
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
        let gpu = GpuOptions { adapter: self.adapter, ..Default::default() };
        EngineOptions { backend: self.backend, threads: self.threads, simd: self.simd, batch_sweeps: None, gpu }
    }

    pub fn engine(self) -> heatbath::Result<Engine> {
        Engine::new(self.options())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Run")]
pub struct Run {
    /// Any 64-bit number [default: drawn from the system, and reported]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Independent chains
    #[arg(long, value_name = "N")]
    chains: Option<u32>,
    /// The first chain's number, to split one job over machines
    #[arg(long, value_name = "K", default_value_t = 0)]
    first_chain: u32,
    /// Length of the run, burn-in included; a sweep is one attempt for each variable or city
    #[arg(long, value_name = "N")]
    sweeps: Option<u64>,
    /// geometric:from=3,to=0.5 | geometric:from=3,alpha=1.01 | inverse:from=3,alpha=1 | log:from=3,alpha=1 |
    /// staged:delta=2,a=1.5 | linear:from=3,to=1 | file:PATH
    #[arg(long, value_name = "SPEC", conflicts_with = "temperature")]
    schedule: Option<Schedule>,
    /// Wall time for the whole command; the schedule is fitted to it
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time_limit: Option<f64>,
    /// Stop on reaching this energy per spin, length or value
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    target: Option<f64>,
}

impl Run {
    pub fn options(self, temperature: Option<f64>) -> heatbath::Result<RunOptions> {
        let Self { seed, chains, first_chain, sweeps, schedule, time_limit, target } = self;
        let schedule = temperature.map(Schedule::constant).transpose()?.or(schedule);
        Ok(RunOptions { seed, chains, first_chain, sweeps, schedule, time_limit, target })
    }
}
