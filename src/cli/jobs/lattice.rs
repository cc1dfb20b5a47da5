//! `heatbath lattice`.

use super::host::Numbers;
use super::lattice_model::{LatticeModel, described};
use super::options::{Hardware, Run, Saving, numbers};
use super::report::counted;
use super::session::Session;
use crate::lattice::{Crop, Job, Model, Report, Size, View, ground};
use crate::{Error, Stop};
use std::path::PathBuf;

/// Run Ising or Boltzmann lattices at a temperature or along a schedule
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath lattice --size 1024 --temperature critical --snapshot critical.png
  heatbath lattice --size 32x32x32 --temperature 4.4 --chains 16 --json
  heatbath lattice --size 512 --temperature 1.5 --start random --sweeps 2000 --movie quench.gif --domains size.csv
  heatbath lattice --size 32 --bonds gaussian --ground-state")]
pub struct Options {
    /// 4096 (a square), 4096x2048 or 64x64x64 [default: 256, or the shape of --fields or --bonds]
    #[arg(long)]
    size: Option<String>,
    /// A number, or `critical` [default: critical]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<String>,
    /// Search for the lowest state of each sample of the disorder, in place of sampling
    #[arg(long, conflicts_with_all = ["ladder", "burn_in", "measure_every", "snapshot_every"])]
    ground_state: bool,
    #[command(flatten)]
    model: LatticeModel,
    #[command(flatten)]
    run: Run,
    /// Sweeps left out of the averages [default: a fifth of the run]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Sweeps between measurements [default: 1, or 8 with overlaps or a ladder]
    #[arg(long, value_name = "N")]
    measure_every: Option<u64>,
    /// Parallel tempering with these rising temperatures above the wanted one: a list, or from:to:count
    #[arg(long, value_name = "LIST", value_parser = numbers)]
    ladder: Option<std::vec::Vec<f64>>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output", group(clap::ArgGroup::new("picture").args(["snapshot", "movie"]).multiple(true)))]
struct Files {
    /// A picture of the first chain's last state, a pixel a spin
    #[arg(long, value_name = "FILE.png")]
    snapshot: Option<PathBuf>,
    /// Also write FILE-<sweep>.png after every N sweeps
    #[arg(long, value_name = "N", requires = "snapshot")]
    snapshot_every: Option<u64>,
    /// A movie of the first chain, which the --snapshot- options shape too
    #[arg(long, value_name = "FILE.gif|png")]
    movie: Option<PathBuf>,
    /// Sweeps between its frames [default: enough for about 200]
    #[arg(long, value_name = "N", requires = "movie")]
    movie_every: Option<u64>,
    /// Average K x K spins into one grey pixel
    #[arg(long, value_name = "K", requires = "picture")]
    snapshot_scale: Option<usize>,
    /// Show only this rectangle
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", requires = "picture")]
    snapshot_crop: Option<Crop>,
    /// The plane of a 3D lattice to show [default: the middle one]
    #[arg(long, value_name = "Z", requires = "picture")]
    snapshot_slice: Option<usize>,
    /// The last spins: int8, chains x (depth x) height x width
    #[arg(long, value_name = "FILE.npy")]
    output: Option<PathBuf>,
    /// Every measurement, averaged over the chains
    #[arg(long, value_name = "FILE.csv")]
    trace: Option<PathBuf>,
    /// Temperature, energy and magnetisation over time
    #[arg(long, value_name = "FILE.svg|png")]
    plot: Option<PathBuf>,
    /// The correlation function along the axes; adds the correlation length to the results
    #[arg(long, value_name = "FILE.csv")]
    correlation: Option<PathBuf>,
    /// The size of domains over time, as in a quench
    #[arg(long, value_name = "FILE.csv")]
    domains: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options {
        size, model, files, ..
    } = options;
    let temperature = options
        .temperature
        .filter(|text| !text.eq_ignore_ascii_case("critical"))
        .map(|text| {
            text.parse().map_err(|_| {
                Error::Invalid(format!(
                    "--temperature is a number or 'critical', not '{text}'"
                ))
            })
        });
    let is_part = (files.json || session.is_hosted()) && options.run.is_part();
    let mut run = options.run.options(temperature.transpose()?)?;
    run.chains = model.chains(run.chains)?;
    let job = Job {
        model: session.noting(
            model.model(size.map(|size| model.size(&size)).transpose()?, 256)?,
            Model::digest,
        ),
        run,
        start: model.start,
        ladder: options.ladder.unwrap_or_default(),
        movie: files.movie,
        movie_every: files.movie_every,
        correlation: files.correlation,
        domains: files.domains,
        correlates: false,
        burn_in: options.burn_in,
        measure_every: options.measure_every,
        snapshot: files.snapshot,
        snapshot_every: files.snapshot_every,
        view: View {
            crop: files.snapshot_crop,
            scale: files.snapshot_scale,
            slice: files.snapshot_slice,
        },
        output: files.output,
        trace: files.trace,
        plot: files.plot,
        hash: files.json && !session.is_hosted(),
        keep_spins: session.is_hosted(),
        is_part,
    };
    let (engine, control) = (
        session.engine(options.hardware.options())?,
        session.control_for(options.saving)?,
    );
    if options.ground_state {
        let report = ground::run(&job, &engine, &control)?;
        session.deliver(
            files.json,
            report.settings.seed,
            &report,
            &report.warnings,
            || ground_summary(&report, session.control.seconds()),
        )?;
        return Ok(report.stop);
    }
    let mut report = crate::lattice::run(&job, &engine, &control)?;
    let (
        Size {
            width,
            height,
            depth,
        },
        spins,
    ) = (job.model.size, std::mem::take(&mut report.spins));
    if !spins.is_empty() {
        report.state_hash = Some(crate::lattice::state_hash(&spins));
        session.hand_over(
            "spins",
            [report.settings.chains as usize]
                .into_iter()
                .chain(depth)
                .chain([height, width])
                .collect(),
            Numbers::Bytes(spins),
        );
    }
    session.deliver(
        files.json,
        report.settings.seed,
        &report,
        &report.warnings,
        || summary(&report, session.control.seconds()),
    )?;
    Ok(report.stop)
}

fn heading(model: &Model) -> String {
    described(
        &model.size.to_string(),
        (model.geometry, model.coupling, model.field),
        &model.disorder,
    )
}

fn ground_summary(report: &ground::Report, seconds: f64) -> Vec<String> {
    let samples = counted(report.ground_energies.len() as u64, "sample");
    vec![
        format!(
            "{}, seed {}",
            heading(&report.settings.model),
            report.settings.seed
        ),
        format!("{samples} in {seconds:.2} s on {}", report.device.name),
        format!("Lowest energy found, per spin: {}", report.energy),
    ]
}

fn summary(report: &Report, seconds: f64) -> Vec<String> {
    let (settings, observed) = (&report.settings, &report.observables);
    let temperature = settings.schedule.as_constant();
    let mut lines = vec![
        format!(
            "{}, {}, seed {}",
            heading(&settings.model),
            temperature.map_or("changing temperature".into(), |temperature| format!(
                "T = {temperature}"
            )),
            settings.seed,
        ),
        format!(
            "{} of {} in {seconds:.2} s: {:.1} updates/ns on {}",
            counted(report.sweeps_done, "sweep"),
            counted(settings.chains.into(), "chain"),
            report.updates_per_ns,
            report.device.name,
        ),
    ];
    if report.stop == Stop::Target {
        lines.push(format!(
            "Reached the target, with energy {:.6} per spin.",
            report.lowest.energy
        ));
    }
    if let Some(rates) = &report.tempering {
        lines.push(format!(
            "Tempered, with swap rates from {:.2}.",
            rates.swap_rates.iter().copied().fold(1.0, f64::min)
        ));
    }
    let settled = observed.energy.error.is_some();
    lines.push(
        if settled {
            "\nEquilibrium averages per spin:"
        } else {
            "\nSeen per spin, not at equilibrium:"
        }
        .into(),
    );
    // Fluctuations mean nothing out of equilibrium.
    let rows = [
        ("energy", Some(observed.energy)),
        ("|magnetisation|", Some(observed.abs_magnetization)),
        (
            "magnetisation",
            observed
                .magnetization
                .filter(|signed| signed.error.is_some() == settled),
        ),
        ("|staggered magn.|", observed.abs_staggered_magnetization),
        ("specific heat", settled.then_some(observed.specific_heat)),
        ("susceptibility", settled.then_some(observed.susceptibility)),
        ("Binder cumulant", settled.then_some(observed.binder)),
        (
            "squared overlap",
            observed.overlap.as_ref().map(|overlap| overlap.square),
        ),
        (
            "its Binder ratio",
            observed
                .overlap
                .as_ref()
                .filter(|_| settled)
                .map(|overlap| overlap.binder),
        ),
        (
            "correlation len.",
            report
                .correlations
                .as_ref()
                .filter(|_| settled)
                .map(|all| all.correlation_length),
        ),
    ];
    lines.extend(
        rows.iter()
            .filter_map(|&(name, value)| Some(format!("  {name:18}{:12}", value?))),
    );
    lines
}
