//! `heatbath scan`.

use super::lattice_model::{LatticeModel, described};
use super::options::{Hardware, Saving, items, numbers};
use super::report::{counted, table};
use super::session::Session;
use crate::lattice::Model;
use crate::lattice::scan::{self, Job, Point, Report};
use crate::{RunOptions, Stop};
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
    #[arg(long, value_name = "LIST", value_parser = numbers, allow_hyphen_values = true)]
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
    saving: Saving,
    #[command(flatten)]
    hardware: Hardware,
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
    /// Whether to add temperatures near the critical one
    #[arg(long, value_name = "true|false", default_value_t = true, action = clap::ArgAction::Set)]
    refine: bool,
    /// Repeat a scan: `settings.turns` from its --json
    #[arg(long, value_name = "N")]
    turns: Option<u64>,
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
    /// Configurations at each temperature
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "dataset")]
    samples: u64,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options {
        model,
        precision,
        time_limit,
        files:
            Files {
                output,
                plot,
                dataset,
                samples,
                json,
            },
        ..
    } = options;
    let Run {
        seed,
        chains,
        first_chain,
        sweeps,
        burn_in,
        measure_every,
        tempering,
        refine,
        turns,
    } = options.run;
    let sizes = items(options.sizes.as_deref().unwrap_or(""))
        .map(|size| model.size(size))
        .collect::<Result<Vec<_>, _>>()?;
    let job = Job {
        model: session.noting(model.model(sizes.first().copied(), 32)?, Model::digest),
        chooses_rule: model.rule.is_none(),
        sizes,
        temperatures: options.temperatures.unwrap_or_default(),
        precision,
        run: RunOptions {
            seed,
            chains: model.chains(chains)?,
            first_chain,
            sweeps,
            time_limit,
            ..Default::default()
        },
        burn_in,
        measure_every,
        tempering,
        refines: refine,
        start: model.start,
        turns,
        output,
        plot,
        dataset,
        samples,
    };
    let report = scan::run(
        &job,
        &session.engine(options.hardware.options())?,
        &session.control_for(options.saving)?,
    )?;
    session.deliver(
        json,
        report.settings.seed,
        &report,
        &report.warnings,
        || summary(&report, session.control.seconds()),
    )?;
    Ok(report.stop)
}

fn summary(report: &Report, seconds: f64) -> Vec<String> {
    let (settings, points) = (
        &report.settings,
        counted(report.points.len() as u64, "point"),
    );
    let sizes = settings
        .sizes
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    let mut lines = vec![
        described(
            &sizes,
            (settings.geometry, settings.coupling, settings.field),
            &settings.disorder,
        ),
        format!(
            "{points} in {seconds:.2} s on {}, seed {}\n",
            report.device.name, settings.seed
        ),
    ];
    let shown = |point: &Point| {
        let is_shown = |name: &str| {
            name.ends_with("binder")
                || point
                    .observables
                    .usual()
                    .iter()
                    .any(|usual| usual.0 == name)
        };
        point
            .observables
            .named()
            .into_iter()
            .filter(|named| is_shown(named.0))
            .collect::<Vec<_>>()
    };
    let header = ["size", "T"]
        .into_iter()
        .chain(shown(&report.points[0]).into_iter().map(|named| named.0))
        .map(String::from);
    let row = |point: &Point| {
        let cells = shown(point).into_iter().map(|(_, x)| {
            if x.error.is_some() {
                x.to_string()
            } else {
                format!("({x})")
            }
        });
        [point.size.to_string(), point.temperature.to_string()]
            .into_iter()
            .chain(cells)
            .collect()
    };
    lines.extend(table(
        &std::iter::once(header.collect())
            .chain(report.points.iter().map(row))
            .collect::<Vec<_>>(),
    ));
    if report
        .points
        .iter()
        .any(|point| point.observables.energy.error.is_none())
    {
        lines.push("Values in brackets are not known to be at equilibrium.".into());
    }
    if let Some(critical) = report.critical_temperature {
        lines.push(String::new());
        lines.extend(report.crossings.iter().map(|at| {
            format!(
                "Sizes {} and {} cross at {}",
                at.sizes[0], at.sizes[1], at.temperature
            )
        }));
        lines.push(format!("Critical temperature: {critical}"));
    }
    lines
}
