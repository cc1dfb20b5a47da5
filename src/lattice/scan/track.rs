//! One size at one temperature, or at a ladder of them, and how long it is to run.
//!
//! A track runs in stages that double. Each stage starts fresh averages, and the first that looks like
//! equilibrium is kept and lengthened; all before it is burn-in.

use super::{Point, Setup};
use crate::Result;
use crate::lattice::averages::{Averages, Caveat};
use crate::lattice::job::ensemble::{Ensemble, LOOK_EVERY, SavedEnsemble};
use crate::lattice::{Model, Observables, Size, Update};
use crate::random::{self, Purpose};
use crate::stats::Diagnosis;
use rand::Rng;
use serde::{Deserialize, Serialize};

/// Measurements in the first stage.
const FIRST_LOOKS: u64 = 128;
/// The host's time for a measurement of one chain, and for one that brings its spins, for each.
const LOOK_SECONDS: (f64, f64) = (2.5e-8, 1.2e-10);
/// What a sweep takes however small it is: of packed chains together, or of any other chain.
const START_SECONDS: f64 = 2e-7;
/// A state that hardly ever changes is given this long, in seconds of one core.
const FROZEN_SECONDS: f64 = 0.1;

/// All of a track but its chains.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Course {
    /// Among the scan's sizes.
    pub size: usize,
    pub temperatures: Vec<f64>,
    pub is_refined: bool,
    /// The sweep count at which it is looked at next.
    pub goal: u64,
    /// Whether its averages are those that will be kept.
    is_settled: bool,
    /// Earlier sets of samples of the disorder.
    batches: u32,
    /// Of each rung, as last looked at.
    pub results: Vec<(Observables, Option<Caveat>)>,
}

impl Course {
    pub fn new(size: usize, temperatures: Vec<f64>, is_refined: bool) -> Self {
        Self {
            size,
            temperatures,
            is_refined,
            goal: 0,
            is_settled: false,
            batches: 0,
            results: Vec::new(),
        }
    }
}

pub(super) struct Track {
    pub course: Course,
    pub ensemble: Ensemble,
}

impl Track {
    pub fn new(setup: &Setup, mut course: Course) -> Result<Self> {
        let mut ensemble = ensemble(setup, &course)?;
        ensemble.restart(&setup.job.start, &course.temperatures)?;
        course.goal = setup
            .job
            .run
            .sweeps
            .unwrap_or(2 * FIRST_LOOKS * ensemble.measure_every);
        ensemble.burn_in = setup
            .job
            .burn_in
            .unwrap_or(course.goal / if setup.job.run.sweeps.is_some() { 5 } else { 2 });
        Ok(Self { course, ensemble })
    }

    pub fn restore(setup: &Setup, (course, saved): (Course, SavedEnsemble)) -> Result<Self> {
        crate::run::expect_fit(course.size < setup.sizes.len() && !course.temperatures.is_empty())?;
        let mut ensemble = ensemble(setup, &course)?;
        ensemble.restore(saved)?;
        Ok(Self { course, ensemble })
    }

    pub fn sweep_seconds(&self) -> f64 {
        let (model, spins) = (self.ensemble.model(), self.ensemble.spins());
        let brings_spins =
            self.ensemble.tempering.is_some() || self.ensemble.averages[0].needs_overlaps();
        let look =
            LOOK_SECONDS.0 / model.size.spins() as f64 + LOOK_SECONDS.1 * f64::from(brings_spins);
        let starts = if model.is_packed() {
            self.ensemble.rungs.len() as f64
        } else {
            spins / model.size.spins() as f64
        };
        starts * START_SECONDS
            + spins * (model.update_seconds() + look / self.ensemble.measure_every as f64)
    }

    /// What it has taken one core so far, by the estimate.
    pub fn spent(&self) -> f64 {
        self.sweep_seconds()
            * (self.ensemble.sweeps() + u64::from(self.course.batches) * self.course.goal) as f64
    }

    pub fn sweeps_left(&self) -> u64 {
        self.course.goal.saturating_sub(self.ensemble.sweeps())
    }

    pub fn advance(&mut self, mut sweeps: u64) -> Result<()> {
        while sweeps > 0 {
            let batch = sweeps.min(self.ensemble.rungs[0].kernels.batch_limit() as u64);
            self.ensemble
                .advance(&vec![self.course.temperatures[0]; batch as usize])?;
            sweeps -= batch;
        }
        Ok(())
    }

    /// Looks at the averages. Before its goal, only ones that are being kept replace the earlier results.
    pub fn review(&mut self) -> Result<()> {
        let is_at_goal = self.sweeps_left() == 0;
        if !(is_at_goal || self.course.is_settled || self.course.results.is_empty()) {
            return Ok(());
        }
        self.ensemble.fill_averages()?;
        if is_at_goal && self.course.batches > 0 {
            self.bank();
        }
        let model = self.ensemble.model();
        let finish =
            |(averages, &temperature): (&Averages, _)| averages.finish(model, temperature, true);
        let results: Vec<_> = self
            .ensemble
            .averages
            .iter()
            .zip(&self.course.temperatures)
            .map(finish)
            .collect();
        self.course.is_settled = results.iter().all(|result| {
            result
                .1
                .is_none_or(|caveat| caveat == Caveat::Diagnosis(Diagnosis::Frozen))
        });
        self.course.results = results;
        Ok(())
    }

    fn bank(&mut self) {
        for averages in &mut self.ensemble.averages {
            if let Averages::ManySamples(pairs) = averages
                && pairs.series.samples() > 0
            {
                pairs.bank();
            }
        }
    }

    pub fn is_settled(&self) -> bool {
        self.course.is_settled
    }

    /// By what factor the kept run must grow for every error to meet the precision.
    pub fn shortfall(&self, precision: f64) -> f64 {
        let estimates = self
            .course
            .results
            .iter()
            .flat_map(|result| result.0.named());
        let worst = estimates
            .filter_map(|(_, x)| Some(x.error? / x.mean.abs().max(1.0)))
            .fold(0.0, f64::max);
        if worst == 0.0 {
            0.0
        } else {
            (worst / precision).powi(2)
        }
    }

    /// Whether more work could give it an error bar or a better one. `growth` is the factor wanted.
    pub fn wants(&self, setup: &Setup, growth: f64) -> bool {
        let has = |caveat: Caveat| {
            self.course
                .results
                .iter()
                .any(|result| result.1 == Some(caveat))
        };
        match self.ensemble.averages[0] {
            _ if setup.job.run.sweeps.is_some()
                || has(Caveat::FewSamples)
                || has(Caveat::OneChain) =>
            {
                false
            }
            _ if !self.course.is_settled => true,
            Averages::ManySamples(_) => growth > 1.0 && setup.job.run.chains.is_none(),
            Averages::OneSample { .. } => {
                growth > 1.0
                    || (has(Caveat::Diagnosis(Diagnosis::Frozen)) && self.spent() < FROZEN_SECONDS)
            }
        }
    }

    /// Sets the next goal: a new stage, new samples of the disorder, or up to `seconds` more of the same.
    pub fn extend(&mut self, setup: &Setup, growth: f64, seconds: f64) -> Result<()> {
        let (sweeps, ensemble) = (self.ensemble.sweeps(), &mut self.ensemble);
        if !self.course.is_settled {
            ensemble.averages.fill(Averages::new(
                &ensemble.rungs[0].model,
                &ensemble.rungs[0].chains,
            )?);
            (ensemble.burn_in, self.course.goal) = (sweeps, 2 * sweeps);
        } else if matches!(ensemble.averages[0], Averages::ManySamples(_)) {
            self.bank();
            self.course.batches += 1;
            let mut fresh = self::ensemble(setup, &self.course)?;
            fresh.restart(&setup.job.start, &self.course.temperatures)?;
            (fresh.burn_in, fresh.averages) = (
                self.ensemble.burn_in,
                std::mem::take(&mut self.ensemble.averages),
            );
            self.ensemble = fresh;
        } else {
            let kept = (sweeps - ensemble.burn_in) as f64;
            let wanted = if growth > 1.0 {
                kept * (1.1 * growth - 1.0)
            } else {
                kept
            };
            self.course.goal = sweeps
                + wanted
                    .min(seconds / self.sweep_seconds())
                    .max(kept / 8.0)
                    .ceil() as u64;
        }
        Ok(())
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        let (model, course) = (self.ensemble.model(), &self.course);
        let rates = self
            .ensemble
            .tempering
            .as_ref()
            .map(|tempering| tempering.rates().swap_rates)
            .unwrap_or_default();
        let is_midway = course.batches > 0 && self.sweeps_left() > 0;
        course
            .temperatures
            .iter()
            .zip(&course.results)
            .enumerate()
            .map(move |(rung, (&temperature, result))| Point {
                size: model.size.width,
                shape: model.size,
                temperature,
                refined: course.is_refined,
                rule: model.rule,
                chains: self.ensemble.rungs[0].chains.len() as u32
                    * (course.batches + u32::from(!is_midway)),
                sweeps: if is_midway {
                    course.goal
                } else {
                    self.ensemble.sweeps()
                },
                burn_in: self.ensemble.burn_in,
                swap_rate: rates.get(rung).copied(),
                observables: result.0.clone(),
            })
    }
}

fn ensemble(setup: &Setup, course: &Course) -> Result<Ensemble> {
    let (size, temperature) = (setup.sizes[course.size], course.temperatures[0]);
    let mut model = Model {
        size,
        ..setup.model.clone()
    };
    // The side of the largest regions that must turn over. Local updates take its square in sweeps.
    let distance = (temperature / model.ordering_temperature() - 1.0).abs();
    let reach = libm::pow(
        distance,
        -1.0 / super::critical::Exponents::of(&model).inverse_nu,
    );
    let reach = if model.has_field() || distance.is_nan() {
        1.0
    } else {
        reach.min(size.sides().max().unwrap_or(1) as f64)
    };
    if setup.job.chooses_rule && favours_clusters(&model, reach) {
        model.rule = Update::Cluster;
    }

    let count = setup
        .job
        .run
        .chains
        .unwrap_or_else(|| default_chains(setup, size));
    let first = setup
        .job
        .run
        .first_chain
        .saturating_add(course.batches.saturating_mul(count));
    let chains = crate::RunOptions {
        first_chain: first,
        ..Default::default()
    }
    .chain_range(count)?;
    let place = [size.width, size.height, size.layers()].map(|side| side as u32);
    let seed = random::host_rng(
        random::key(setup.origin.seed, temperature.to_bits()),
        place,
        Purpose::LatticeRun,
    )
    .next_u64();
    let mut ensemble = Ensemble::new(
        &model,
        chains,
        &course.temperatures,
        seed,
        (setup.engine, &setup.gpu),
    )?;
    let usual = match model.rule {
        Update::Cluster => 1,
        _ if ensemble.measure_every > 1 => LOOK_EVERY,
        // A measurement should cost less than the sweeps between, and can wait while little changes.
        _ => (LOOK_SECONDS.0 / (model.update_seconds() * size.spins() as f64))
            .clamp(1.0, 16.0)
            .max(reach * reach / 16.0)
            .ceil() as u64,
    };
    ensemble.measure_every = setup.job.measure_every.unwrap_or(usual);
    Ok(ensemble)
}

/// Clusters are valid for any couplings, but where bonds or fields compete they span the lattice and gain nothing.
fn favours_clusters(model: &Model, reach: f64) -> bool {
    let least_reach = match (model.is_packed(), model.size.depth) {
        (true, None) => 20.0,
        (true, Some(_)) => 40.0,
        (false, _) => 3.0,
    };
    // Dilution leaves islands that local updates turn over only slowly.
    let can_cluster = !model.disorder.is_rugged() && model.ordering_coupling() != 0.0;
    can_cluster
        && (reach >= least_reach
            || model.disorder.is_present()
            || (model.has_field() && model.ordering_coupling() > 0.0 && is_weak(model)))
}

/// Whether the field is too weak to pick the sign of an ordered lattice, which only clusters then pass between.
fn is_weak(model: &Model) -> bool {
    model.field.abs() * (model.size.spins() as f64) < 5.0 * model.ordering_temperature()
}

/// Enough to fill the vectors of a CPU, or a GPU. More would only add burn-in.
fn default_chains(setup: &Setup, size: Size) -> u32 {
    let filling = setup.origin.pick(1 << 14, 1 << 22, 1 << 14) / size.spins();
    match setup.model.disorder.replicas {
        Some(replicas) => replicas.saturating_mul((filling as u32 / replicas).clamp(64, 1 << 14)),
        None => (filling as u32)
            .clamp(
                if size.spins() < 1 << 18 { 8 } else { 2 },
                setup.origin.pick(64, 1 << 16, 64),
            )
            .next_multiple_of(2),
    }
}
