//! Ground states of disordered lattices, by the search for quadratic models.

use crate::error::require;
use crate::lattice::job::Job;
use crate::lattice::job::files::Files;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::model::Model;
use crate::lattice::state::{Lattice, snapshot};
use crate::quadratic::{self, Domain, solve};
use crate::run::expect_fit;
use crate::{Control, Device, Engine, Estimate, Result, RunOptions, Schedule, Stop};
use serde::{Deserialize, Serialize};

/// Once the time limit has passed, the remaining samples share this many seconds, because a
/// search's limit must be above 0.
const MIN_SECONDS_LEFT: f64 = 1e-6;

/// Every setting that bears on the result, if there was no time limit.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    #[serde(flatten)]
    pub model: Model,
    pub seed: u64,
    pub chains: u32,
    pub first_chain: u32,
    pub sweeps: Option<u64>,
    pub schedule: Option<Schedule>,
    pub target: Option<f64>,
}

/// The lowest states that were found. They are not proved lowest.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What the search ran on.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// The lowest energy per spin of each sample of the disorder that was searched.
    pub ground_energies: Vec<f64>,
    /// The mean of those energies over the samples.
    pub energy: Estimate,
}

/// The lowest state of each sample that has been searched. This is what a checkpoint holds.
#[derive(Serialize, Deserialize)]
struct Found {
    /// The energy per spin of each state.
    energies: Vec<f64>,
    /// This has room for the states of all samples.
    states: Bits,
}

impl Found {
    /// What an earlier run had found if this one resumes it, and otherwise nothing.
    fn restored_or_empty(control: &Control, sites: usize, samples: usize) -> Result<Self> {
        if let Some(found) = control.restore::<Self>()? {
            expect_fit(found.states.holds(sites, samples))?;
            return Ok(found);
        }
        Ok(Self {
            energies: Vec::new(),
            states: Bits::new(sites, samples)?,
        })
    }

    fn push(&mut self, spins: &[i8], energy_per_spin: f64) {
        self.states.raise(self.energies.len(), 0, spins);
        self.energies.push(energy_per_spin);
    }
}

impl Model {
    /// One sample of the lattice as a model on a graph, with a variable for each site.
    pub fn graph(&self, sample: u32) -> Result<quadratic::Model> {
        let weights = self.weights(sample)?;
        let size = self.size;
        let sites = size.spins() as usize;
        let directions = self.directions().len();
        let (couplings, fields) = weights.split_at(directions * sites);

        // The lattice's energy has minus signs, which a quadratic model's terms do not.
        let bond_term = |direction: usize, position: [usize; 3]| {
            let site = size.index(position);
            let neighbour = size.index(self.neighbour(position, direction)?);
            Some((site, neighbour, -couplings[direction * sites + site]))
        };
        let bond_terms = (0..directions).flat_map(|direction| {
            size.positions()
                .filter_map(move |position| bond_term(direction, position))
        });
        let field_terms = (0..sites).map(|site| (site, site, -fields[site]));

        let labels = (0..sites as i64).collect();
        let offset = 0.0;
        quadratic::Model::new(Domain::Spin, labels, offset, bond_terms.chain(field_terms))
    }
}

/// Searches each sample of the disorder that the job's chains have, and writes its `output` and
/// `snapshot`. The samples share a time limit equally.
pub fn run(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    job.validate()?;
    let files = Files::check(job, control)?;
    refuse_sampling_files(job)?;
    let chains = job.run.chains.unwrap_or(1);
    let samples = job.model.disorder.samples_of(&job.run.chain_range(chains)?);
    let sites = job.model.size.spins() as usize;

    let identity = ("ground state", job.model.identity());
    let seed = control.begin(&job.run, None, &identity)?.seed;
    let model = job.model.seeded(seed);
    let mut found = Found::restored_or_empty(control, sites, samples.len())?;
    let mut device = engine.cpu();
    for sample in samples.clone().skip(found.energies.len()) {
        let search = search_job(job, seed, samples.end - sample, control);
        let search_control = control.restarted();
        let best = solve::run(&model.graph(sample)?, &search, engine, &search_control)?;

        // Saving comes first, so that a search that was cut short is reported but not kept.
        let is_interrupted = best.stop == Stop::Interrupted;
        if is_interrupted || control.is_save_due() {
            control.save(&found)?;
        }
        found.push(&best.assignment, best.value / sites as f64);
        device = best.device;
        if is_interrupted {
            break;
        }
    }

    let searched = 0..found.energies.len() as u32;
    let mut lattice = Lattice::with_gpu(&model, searched, seed, engine, None)?;
    lattice.kernels.load(&found.states)?;
    if let Some(file) = &files.output {
        snapshot::write_npy(&lattice, file)?;
    }
    if let Some(file) = &files.snapshot {
        job.view.write(&lattice, file)?;
    }

    let stop = if control.is_interrupted() {
        Stop::Interrupted
    } else {
        Stop::Done
    };
    Ok(Report {
        device,
        warnings: job.run.overrun(control).into_iter().collect(),
        settings: Settings {
            model,
            seed,
            chains,
            first_chain: job.run.first_chain,
            sweeps: job.run.sweeps,
            schedule: job.run.schedule.clone(),
            target: job.run.target,
        },
        stop,
        energy: Estimate::of(found.energies.iter().copied()),
        ground_energies: found.energies,
    })
}

/// A search has no history of measurements to write.
fn refuse_sampling_files(job: &Job) -> Result<()> {
    let sampling_files = [
        &job.movie,
        &job.trace,
        &job.plot,
        &job.correlation,
        &job.domains,
    ];
    require!(
        sampling_files.iter().all(|file| file.is_none()),
        "--ground-state writes only --output and --snapshot"
    );
    Ok(())
}

/// The search of the next sample, which is given an equal share of the time that is left.
fn search_job(job: &Job, seed: u64, samples_left: u32, control: &Control) -> solve::Job {
    let time_limit = job.run.time_limit.map(|limit| {
        let seconds_left = (limit - control.seconds()).max(MIN_SECONDS_LEFT);
        seconds_left / f64::from(samples_left)
    });
    let sites = job.model.size.spins() as f64;
    let run = RunOptions {
        seed: Some(seed),
        chains: None,
        first_chain: 0,
        time_limit,
        target: job.run.target.map(|per_spin| per_spin * sites),
        ..job.run.clone()
    };
    solve::Job {
        run,
        ..Default::default()
    }
}
