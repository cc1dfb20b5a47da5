//! Ground states of disordered lattices, by the search for quadratic models.

use super::{Job, Lattice, Model};
use crate::error::require;
use crate::lattice::job::files::Files;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::state::snapshot;
use crate::quadratic::{self, Domain, solve};
use crate::{Control, Device, Engine, Estimate, Result, RunOptions, Stop};
use serde::{Deserialize, Serialize};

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
    pub schedule: Option<crate::Schedule>,
    pub target: Option<f64>,
}

/// The lowest states that were found. They are not proved lowest.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What annealed.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// Per spin, for each sample of the disorder that was searched.
    pub ground_energies: Vec<f64>,
    /// Their mean.
    pub energy: Estimate,
}

#[derive(Serialize, Deserialize)]
struct Found {
    energies: Vec<f64>,
    states: Bits,
}

impl Model {
    /// One sample of the lattice as a model on a graph, with a variable for each site.
    pub fn graph(&self, sample: u32) -> Result<quadratic::Model> {
        let (weights, size, sites) = (self.weights(sample)?, self.size, self.size.spins() as usize);
        let places = || {
            size.rows()
                .flat_map(|(y, z)| (0..size.width).map(move |x| [x, y, z]))
        };
        let bonds = (0..self.directions().len())
            .flat_map(|direction| places().map(move |place| (direction, place)));
        let bonds = bonds.filter_map(|(direction, place)| {
            let (site, other) = (
                size.index(place),
                size.index(self.neighbour(place, direction)?),
            );
            Some((site, other, -weights[direction * sites + site]))
        });
        let fields = weights[weights.len() - sites..]
            .iter()
            .enumerate()
            .map(|(site, field)| (site, site, -field));
        quadratic::Model::new(
            Domain::Spin,
            (0..sites as i64).collect(),
            0.0,
            bonds.chain(fields),
        )
    }
}

/// Searches each sample of the disorder that the job's chains have, and writes its `output` and `snapshot`.
/// The samples share a time limit equally.
pub fn run(job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    job.validate()?;
    let files = Files::check(job, control)?;
    require!(
        [
            &job.movie,
            &job.trace,
            &job.plot,
            &job.correlation,
            &job.domains
        ]
        .iter()
        .all(|file| file.is_none()),
        "--ground-state writes only --output and --snapshot"
    );
    let chains = job.run.chains.unwrap_or(1);
    let (samples, sites) = (
        job.model.disorder.samples_of(&job.run.chain_range(chains)?),
        job.model.size.spins() as usize,
    );
    let seed = control
        .begin(&job.run, None, &("ground state", job.model.identity()))?
        .seed;
    let (model, mut device) = (job.model.seeded(seed), engine.cpu());
    let mut found = match control.restore::<Found>()? {
        Some(found) => {
            crate::run::expect_fit(found.states.holds(sites, samples.len())).map(|()| found)?
        }
        None => Found {
            energies: Vec::new(),
            states: Bits::new(sites, samples.len())?,
        },
    };
    for sample in samples.clone().skip(found.energies.len()) {
        let time_limit = job
            .run
            .time_limit
            .map(|limit| (limit - control.seconds()).max(1e-6) / f64::from(samples.end - sample));
        let target = job.run.target.map(|energy| energy * sites as f64);
        let run = RunOptions {
            seed: Some(seed),
            chains: None,
            first_chain: 0,
            time_limit,
            target,
            ..job.run.clone()
        };
        let (search, clock) = (
            solve::Job {
                run,
                ..Default::default()
            },
            control.restarted(),
        );
        let best = solve::run(&model.graph(sample)?, &search, engine, &clock)?;
        // A search that was cut short is reported, but not kept.
        if best.stop == Stop::Interrupted || control.is_save_due() {
            control.save(&found)?;
        }
        found
            .states
            .raise(found.energies.len(), 0, &best.assignment);
        found.energies.push(best.value / sites as f64);
        device = best.device;
        if best.stop == Stop::Interrupted {
            break;
        }
    }

    let mut lattice = Lattice::on(&model, 0..found.energies.len() as u32, seed, engine, None)?;
    lattice.kernels.load(&found.states)?;
    files
        .output
        .iter()
        .try_for_each(|file| snapshot::write_npy(&lattice, file))?;
    files
        .snapshot
        .iter()
        .try_for_each(|file| job.view.write(&lattice, file))?;
    let RunOptions {
        first_chain,
        sweeps,
        schedule,
        target,
        ..
    } = job.run.clone();
    Ok(Report {
        device,
        warnings: Vec::from_iter(job.run.overrun(control)),
        settings: Settings {
            model,
            seed,
            chains,
            first_chain,
            sweeps,
            schedule,
            target,
        },
        stop: if control.is_interrupted() {
            Stop::Interrupted
        } else {
            Stop::Done
        },
        energy: Estimate::of(found.energies.iter().copied()),
        ground_energies: found.energies,
    })
}
