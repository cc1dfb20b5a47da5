//! `heatbath scan`.

use super::lattice_model::LatticeModel;
use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, one_of};
use crate::files::Request;
use crate::files::lattice::scan::{DEFAULT_SAMPLES, Outputs};
use crate::lattice::scan::{DeviceKind, Job};
use crate::{Ladder, Result, RunOptions, list_items, parse_numbers};
use std::path::PathBuf;

/// Equilibrium averages over sizes and temperatures, and the critical temperature
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath scan --sizes 16,32,64 --temperatures 1.5:3.5:21 --output scan.csv --plot scan.png
  heatbath scan --geometry cubic --bonds pm --sizes 4,6,8 --temperatures 0.9:1.8:10
  heatbath scan --sizes 32 --temperatures 1:3.5:26 --dataset ising.npz --samples 1000")]
pub struct Options {
    /// As in 16,32,64 or 8x8x8,16x16x16 [default: 16,32,64, or smaller in 3D or with disorder]
    #[arg(long, value_name = "LIST")]
    sizes: Option<String>,
    /// A list, or from:to:count [default: a window around where order is expected]
    #[arg(long, value_name = "LIST", value_parser = parse_numbers, allow_hyphen_values = true)]
    temperatures: Option<std::vec::Vec<f64>>,
    /// The standard error wanted of each average, relative to it where it exceeds 1 [default: 0.01, or what
    /// about 45 core-seconds give]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    precision: Option<f64>,
    /// Wall time for the whole command; with no --precision, all of it is used
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time_limit: Option<f64>,
    #[command(flatten)]
    model: LatticeModel,
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Run")]
struct Run {
    /// Any 64-bit number [default: drawn from the system, and reported]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Independent chains at each point [default: enough to fill the device]
    #[arg(long, value_name = "N")]
    chains: Option<u32>,
    /// The first chain's number
    #[arg(long, value_name = "K", default_value_t = 0)]
    first_chain: u32,
    /// Give every point this length, burn-in included, whatever its errors
    #[arg(long, value_name = "N")]
    sweeps: Option<u64>,
    /// Sweeps of those to leave out [default: a fifth]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Sweeps between measurements [default: chosen for each point]
    #[arg(long, value_name = "N")]
    measure_every: Option<u64>,
    /// Whether a size's temperatures trade states [default: where bonds or fields compete]
    #[arg(long, value_name = "true|false")]
    tempering: Option<bool>,
    /// Another way to give --tempering
    #[arg(long, value_name = "auto|always|none")]
    ladder: Option<Ladder>,
    /// Whether to add temperatures near the critical one
    #[arg(long, value_name = "true|false", default_value_t = true, action = clap::ArgAction::Set)]
    refine: bool,
    /// Repeat a scan: `settings.turns` from its --json
    #[arg(long, value_name = "N")]
    turns: Option<u64>,
    /// Size the chains and turns for this kind of device, wherever the scan runs [default: the one in use]
    #[arg(long, value_name = "DEVICE",
        value_parser = one_of::<DeviceKind>(&["cpu", "gpu", "software"]))]
    tuned_for: Option<DeviceKind>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct Files {
    /// A row for each size and temperature
    #[arg(long, value_name = "FILE.csv")]
    output: Option<PathBuf>,
    /// The averages against temperature, with error bars
    #[arg(long, value_name = "FILE.svg|png")]
    plot: Option<PathBuf>,
    /// Independent configurations of one size, with their temperatures
    #[arg(long, value_name = "FILE.npz|npy")]
    dataset: Option<PathBuf>,
    /// Configurations at each temperature [default: 1000]
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
}

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        let source = self.model.source();
        let mut sizes = Vec::new();
        for text in list_items(self.sizes.as_deref().unwrap_or_default()) {
            sizes.push(source.geometry.size(text.parse()?)?);
        }
        let run = self.run;
        let files = self.files;
        let default_samples = files.dataset.is_some().then_some(DEFAULT_SAMPLES);
        let job = Job {
            sizes,
            temperatures: self.temperatures.unwrap_or_default(),
            rule: self.model.rule,
            start: self.model.start,
            run: RunOptions {
                seed: run.seed,
                chains: run.chains,
                first_chain: run.first_chain,
                sweeps: run.sweeps,
                time_limit: self.time_limit,
            },
            burn_in: run.burn_in,
            measure_every: run.measure_every,
            ladder: run
                .ladder
                .unwrap_or_default()
                .with_tempering(run.tempering)?,
            refine: run.refine,
            precision: self.precision,
            turns: run.turns,
            tuned_for: run.tuned_for,
            samples: files.samples.or(default_samples),
        };

        let mut request = Request::new(source, job);
        request.outputs = Outputs {
            output: files.output,
            plot: files.plot,
            dataset: files.dataset,
        };
        Ok(Invocation::new(request, self.common))
    }
}

impl Printed for Job {}
