//! `heatbath lattice`.

use super::lattice_model::LatticeModel;
use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, Cooling, Run};
use crate::files::Request;
use crate::files::lattice::{Crop, Outputs, Sides, Source, View};
use crate::lattice::Job;
use crate::lattice::ground;
use crate::{Error, Ladder, Result, Schedule};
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
    size: Option<Sides>,
    /// A number, or `critical` [default: critical]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<String>,
    /// Search for the lowest state of each sample of the disorder, in place of sampling
    #[arg(long, conflicts_with_all = ["ladder", "burn_in", "measure_every", "snapshot_every"])]
    ground_state: bool,
    /// Repeat a timed search for ground states: `settings.plans` from its --json
    #[arg(long, value_name = "JSON", requires = "ground_state", value_parser = parse_plans)]
    plans: Option<ground::Plans>,
    #[command(flatten)]
    model: LatticeModel,
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    cooling: Cooling,
    /// Sweeps left out of the averages [default: a fifth of the run]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Sweeps between measurements [default: 1, or 8 with overlaps or a ladder]
    #[arg(long, value_name = "N")]
    measure_every: Option<u64>,
    /// Parallel tempering with these rising temperatures above the wanted one: a list, or from:to:count
    #[arg(long, value_name = "LIST")]
    ladder: Option<Ladder>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    common: Common,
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
}

fn parse_plans(text: &str) -> serde_json::Result<ground::Plans> {
    serde_json::from_str(text)
}

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        if self.ground_state {
            return self.ground_state_invocation();
        }
        let source = self.source();
        let job = Job {
            schedule: self.schedule()?,
            rule: self.model.rule,
            start: self.model.start,
            run: self.run.options(),
            burn_in: self.burn_in,
            measure_every: self.measure_every,
            ladder: self.ladder.unwrap_or_default(),
            target: self.cooling.target,
        };
        let mut request = Request::new(source, job);
        request.outputs = self.files.outputs();
        request.keep.part = self.run.is_part();
        Ok(Invocation::new(request, self.common))
    }

    fn ground_state_invocation(self) -> Result<Invocation> {
        let source = self.source();
        let schedule = self.schedule()?;
        let is_critical = self.temperature.is_some() && schedule.is_none();
        let job = ground::Job {
            schedule,
            unused: is_critical.then_some(ground::UnusedOption {
                option: "temperature",
                reason: "a search cools, or keeps to a temperature that is given as a number",
            }),
            run: self.run.options(),
            target: self.cooling.target,
            rule: self.model.rule,
            plans: self.plans,
            ..ground::Job::default()
        };
        let mut request = Request::new(source, job);
        request.outputs = self.files.outputs();
        request.refuse_unused_options(&self.model.start);
        Ok(Invocation::new(request, self.common))
    }

    fn source(&self) -> Source {
        Source {
            size: self.size,
            ..self.model.source()
        }
    }

    /// The schedule that the flags give. The critical temperature is the job's default, so it gives none.
    fn schedule(&self) -> Result<Option<Schedule>> {
        let temperature = match &self.temperature {
            Some(text) if !text.eq_ignore_ascii_case("critical") => {
                let expected = format!("a number or 'critical', not '{text}'");
                let number = text.parse();
                Some(number.map_err(|_| Error::must_be("temperature", expected))?)
            }
            _ => None,
        };
        Schedule::from_options(temperature, self.cooling.schedule.clone())
    }
}

impl Files {
    fn outputs(self) -> Outputs {
        Outputs {
            snapshot: self.snapshot,
            snapshot_every: self.snapshot_every,
            movie: self.movie,
            movie_every: self.movie_every,
            view: View {
                crop: self.snapshot_crop,
                scale: self.snapshot_scale,
                slice: self.snapshot_slice,
            },
            output: self.output,
            trace: self.trace,
            plot: self.plot,
            correlation: self.correlation,
            domains: self.domains,
        }
    }
}

impl Printed for Job {}

impl Printed for ground::Job {}
