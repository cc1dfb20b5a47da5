//! `heatbath lattice`.

use super::options::{Hardware, RULES, Run, one_of};
use super::report::{counted, estimate};
use super::session::Session;
use heatbath::lattice::{Boundary, Crop, Job, Model, Report, Size, Start, View};
use heatbath::{Error, Rule, Stop};
use std::path::PathBuf;

/// Run Ising lattices at a temperature or along a schedule
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath lattice --size 1024 --temperature critical --snapshot critical.png
  heatbath lattice --size 32x32x32 --temperature 4.4 --chains 16 --json")]
pub struct Options {
    /// 4096 (a square), 4096x2048 or 64x64x64
    #[arg(long, default_value = "256")]
    size: Size,
    /// A number, or `critical` [default: critical]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<String>,
    /// J in E = -J sum s s - h sum s
    #[arg(long, value_name = "J", default_value_t = 1.0, allow_hyphen_values = true)]
    coupling: f64,
    /// h
    #[arg(long, value_name = "H", default_value_t = 0.0, allow_hyphen_values = true)]
    field: f64,
    /// Periodic boundaries need even sides
    #[arg(long, default_value = "periodic",
        value_parser = one_of(&[("periodic", Boundary::Periodic), ("open", Boundary::Open)]))]
    boundary: Boundary,
    /// How a spin is updated
    #[arg(long, default_value = "gibbs", value_parser = one_of(RULES))]
    rule: Rule,
    /// auto (ordered below the critical temperature, otherwise random), random, up, or a .npy file
    #[arg(long, default_value = "auto")]
    start: Start,
    #[command(flatten)]
    run: Run,
    /// Sweeps left out of the averages [default: a fifth of the run]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Sweeps between measurements
    #[arg(long, value_name = "N", default_value_t = 1)]
    measure_every: u64,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    hardware: Hardware,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct Files {
    /// A picture of the first chain's last state, a pixel a spin
    #[arg(long, value_name = "FILE.png")]
    snapshot: Option<PathBuf>,
    /// Also write FILE-<sweep>.png after every N sweeps
    #[arg(long, value_name = "N", requires = "snapshot")]
    snapshot_every: Option<u64>,
    /// Average K x K spins into one grey pixel
    #[arg(long, value_name = "K", requires = "snapshot")]
    snapshot_scale: Option<usize>,
    /// Show only this rectangle
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", requires = "snapshot")]
    snapshot_crop: Option<Crop>,
    /// The plane of a 3D lattice to show [default: the middle one]
    #[arg(long, value_name = "Z", requires = "snapshot")]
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
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options { size, coupling, field, boundary, rule, files, .. } = options;
    let model = Model { size, coupling, field, boundary, rule };
    let temperature = options.temperature.filter(|text| !text.eq_ignore_ascii_case("critical")).map(|text| {
        text.parse().map_err(|_| Error::Invalid(format!("--temperature is a number or 'critical', not '{text}'")))
    });
    let job = Job {
        model,
        run: options.run.options(temperature.transpose()?)?,
        start: options.start,
        burn_in: options.burn_in,
        measure_every: options.measure_every,
        snapshot: files.snapshot,
        snapshot_every: files.snapshot_every,
        view: View { crop: files.snapshot_crop, scale: files.snapshot_scale, slice: files.snapshot_slice },
        output: files.output,
        trace: files.trace,
        plot: files.plot,
        hash: files.json,
    };
    let report = heatbath::lattice::run(&job, &options.hardware.engine()?, session.catch_interrupts()?)?;
    match files.json {
        true => session.print_json(Some(report.settings.seed), &report)?,
        false => session.print(&summary(&report, session.control.seconds()), &report.warnings)?,
    }
    Ok(report.stop)
}

fn summary(report: &Report, seconds: f64) -> Vec<String> {
    let (settings, observed) = (&report.settings, &report.observables);
    let temperature = settings.schedule.as_constant();
    let mut lines = vec![
        format!(
            "{} lattice, J = {}, h = {}, {}, seed {}",
            settings.model.size,
            settings.model.coupling,
            settings.model.field,
            temperature.map_or("changing temperature".into(), |temperature| format!("T = {temperature}")),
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
        lines.push(format!("Reached the target, with energy {:.6} per spin.", report.lowest.energy));
    }
    let settled = observed.energy.error.is_some();
    lines
        .push(if settled { "\nEquilibrium averages per spin:" } else { "\nSeen per spin, not at equilibrium:" }.into());
    // Fluctuations mean nothing out of equilibrium.
    let rows = [
        ("energy", Some(observed.energy)),
        ("|magnetisation|", Some(observed.abs_magnetization)),
        ("magnetisation", observed.magnetization.filter(|signed| signed.error.is_some() == settled)),
        ("|staggered magn.|", observed.abs_staggered_magnetization),
        ("specific heat", settled.then_some(observed.specific_heat)),
        ("susceptibility", settled.then_some(observed.susceptibility)),
        ("Binder cumulant", settled.then_some(observed.binder)),
    ];
    lines.extend(rows.iter().filter_map(|&(name, value)| Some(format!("  {name:18}{}", estimate(value?)))));
    lines
}
