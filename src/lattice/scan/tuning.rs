//! The update rule, chains and measurement interval that suit a point of a scan, and their cost.
//!
//! Costs are fixed estimates in seconds of one core. They never come from the clock, so that a scan
//! makes the same choices on every machine.

use crate::lattice::ensemble::Ensemble;
use crate::lattice::ensemble::footprint::Footprint;
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::options::{DeviceKind, resized};
use crate::lattice::scan::scaling::Scaling;
use crate::lattice::scan::setup::Setup;
use crate::lattice::state::checked_chains;
use crate::random::{self, Purpose};
use crate::text::counted;
use crate::{Result, Rule, memory};
use rand::Rng;

/// The work in one slice on the CPU, between which a scan can be interrupted or saved.
const SLICE_SECONDS: f64 = 0.05;
/// The host's time for one measurement of one chain.
const MEASUREMENT_SECONDS: f64 = 2.5e-8;
/// The further time for each spin, if a measurement brings the spins to the host.
const FETCH_SECONDS_PER_SPIN: f64 = 1.2e-10;
/// What a sweep takes however small it is: of a rung's packed chains together, or of any other chain.
const SWEEP_OVERHEAD_SECONDS: f64 = 2e-7;

/// The cost of measuring alone never puts more sweeps than this between measurements.
const MAX_SWEEPS_FOR_COST: f64 = 16.0;
/// Local updates are measured this often in the time that they take to decorrelate.
const MEASUREMENTS_PER_CORRELATION_TIME: f64 = 16.0;

// The correlation lengths, in sites, from which cluster updates beat each kernel's local updates.
const CLUSTER_LENGTH_PACKED_2D: f64 = 20.0;
const CLUSTER_LENGTH_PACKED_3D: f64 = 40.0;
const CLUSTER_LENGTH_UNPACKED: f64 = 3.0;

// The spins, in all chains together, that fill the vectors of a CPU and the threads of a GPU.
const CPU_FILLING_SPINS: u64 = 1 << 14;
const GPU_FILLING_SPINS: u64 = 1 << 22;
const MAX_CPU_CHAINS: u32 = 64;
const MAX_GPU_CHAINS: u32 = 1 << 16;
const MIN_CHAINS: u32 = 8;
/// A lattice of this many spins makes do with fewer chains, since each needs its own burn-in.
const LARGE_LATTICE_SPINS: u64 = 1 << 18;
const MIN_CHAINS_OF_LARGE_LATTICE: u32 = 2;
// Bounds on the number of samples of disorder that run together.
const MIN_SAMPLES: u32 = 64;
const MAX_SAMPLES: u32 = 1 << 14;

/// The chains for one size on a ladder of one or more temperatures, not yet started. Each `batch`
/// has the next chain numbers, and with them new samples of any disorder.
pub(super) fn new_ensemble(
    setup: &Setup,
    size: Size,
    ladder: &[f64],
    batch: u32,
) -> Result<Ensemble> {
    let job = setup.job;
    let coldest = ladder[0];
    let model = resized(&setup.model, size);
    let correlation_length = expected_correlation_length(&model, coldest);
    let rule = rule_at(setup, &model, coldest);

    let count = chain_count(setup, size);
    let earlier_chains = batch.saturating_mul(count);
    let first_chain = job.run.first_chain.saturating_add(earlier_chains);
    let chains = checked_chains(first_chain, count)?;

    let seed = point_seed(setup.seed, size, coldest);
    let gpu = setup.gpu.as_ref();
    let mut ensemble = Ensemble::new(&model, rule, chains, ladder, seed, setup.engine, gpu)?;
    ensemble.measure_every = job
        .measure_every
        .unwrap_or_else(|| default_measure_every(&ensemble, correlation_length));
    Ok(ensemble)
}

/// Refuses a scan whose points, which are all held at once, would not fit in memory.
pub(super) fn check_memory(setup: &Setup) -> Result<()> {
    let job = setup.job;
    let mut bytes = 0;
    for &size in &setup.sizes {
        let model = resized(&setup.model, size);
        let chains = checked_chains(job.run.first_chain, chain_count(setup, size))?;
        for ladder in setup.ladders() {
            let footprint = Footprint {
                model: &model,
                rule: rule_at(setup, &model, ladder[0]),
                chains: chains.clone(),
                rungs: ladder.len(),
                measurements: job
                    .run
                    .sweeps
                    .map(|sweeps| sweeps / job.measure_every.unwrap_or(1)),
                is_on_host: setup.gpu.is_none(),
            };
            bytes += footprint.bytes();
        }
    }
    let points = setup.sizes.len() * setup.temperatures.len();
    memory::ensure_fits(
        bytes,
        &format!("a scan of {}", counted(points as u64, "point")),
    )
}

/// The job's rule, or else whichever is expected to be faster at this temperature.
fn rule_at(setup: &Setup, model: &Model, temperature: f64) -> Rule {
    let correlation_length = expected_correlation_length(model, temperature);
    match setup.job.rule {
        Some(rule) => rule,
        None if favours_clusters(model, correlation_length) => Rule::Cluster,
        None => Rule::Gibbs,
    }
}

fn chain_count(setup: &Setup, size: Size) -> u32 {
    let given = setup.job.run.chains;
    given.unwrap_or_else(|| default_chains(setup, size))
}

/// The work in one slice on the scan's device.
pub(super) fn slice_seconds(setup: &Setup) -> f64 {
    SLICE_SECONDS * setup.device_speed()
}

/// The estimated cost of one sweep of all chains, with its share of the measurements.
pub(super) fn sweep_seconds(ensemble: &Ensemble) -> f64 {
    let model = ensemble.model();
    let sites = model.size.spins() as f64;
    let spins = ensemble.spins();

    let mut measurement_per_spin = MEASUREMENT_SECONDS / sites;
    if ensemble.fetches_spins() {
        measurement_per_spin += FETCH_SECONDS_PER_SPIN;
    }
    let update_seconds = model.update_seconds(ensemble.rule());
    let per_spin = update_seconds + measurement_per_spin / ensemble.measure_every as f64;
    let separate_sweeps = if model.is_packed(ensemble.rule()) {
        ensemble.rungs.len() as f64
    } else {
        spins / sites
    };
    separate_sweeps * SWEEP_OVERHEAD_SECONDS + spins * per_spin
}

/// A seed that follows from the point itself, and not from its place among the others.
fn point_seed(scan_seed: u64, size: Size, temperature: f64) -> u64 {
    let key = random::key(scan_seed, temperature.to_bits());
    let sides = [size.width, size.height, size.layers()].map(|side| side as u32);
    random::host_rng(key, sides, Purpose::LatticeRun).next_u64()
}

/// About the side of the largest regions that must flip: |T / Tc - 1|^-nu, up to the longest side.
/// Local updates take about its square in sweeps to decorrelate.
fn expected_correlation_length(model: &Model, temperature: f64) -> f64 {
    let reduced_temperature = (temperature / model.ordering_temperature() - 1.0).abs();
    if model.has_field() || reduced_temperature.is_nan() {
        return 1.0;
    }
    let length = libm::pow(reduced_temperature, -1.0 / Scaling::of(model).inverse_nu);
    let longest_side = model.size.sides().max().unwrap_or(1);
    length.min(longest_side as f64)
}

/// Whether cluster updates are expected to beat Gibbs's local ones.
fn favours_clusters(model: &Model, correlation_length: f64) -> bool {
    if !model.orders_simply() {
        return false;
    }
    // Dilution leaves islands that local updates flip only slowly.
    if model.disorder.is_present() {
        return true;
    }
    let break_even_length = if !model.is_packed(Rule::Gibbs) {
        CLUSTER_LENGTH_UNPACKED
    } else if model.size.depth.is_some() {
        CLUSTER_LENGTH_PACKED_3D
    } else {
        CLUSTER_LENGTH_PACKED_2D
    };
    correlation_length >= break_even_length || is_ferromagnet_in_weak_field(model)
}

/// A weak field does not pick the sign of an ordered ferromagnet. Both signs then matter, and only
/// clusters pass between them.
fn is_ferromagnet_in_weak_field(model: &Model) -> bool {
    model.has_field() && model.ordering_coupling() > 0.0 && model.has_weak_field()
}

/// Enough chains to fill the device, and an even number. More would only add burn-in.
fn default_chains(setup: &Setup, size: Size) -> u32 {
    let filling_spins = match setup.tuned_for {
        DeviceKind::Gpu => GPU_FILLING_SPINS,
        DeviceKind::Cpu | DeviceKind::Software => CPU_FILLING_SPINS,
    };
    let filling_chains = (filling_spins / size.spins()) as u32;
    if let Some(replicas) = setup.model.disorder.replicas {
        let samples = (filling_chains / replicas).clamp(MIN_SAMPLES, MAX_SAMPLES);
        return replicas.saturating_mul(samples);
    }

    let least = if size.spins() < LARGE_LATTICE_SPINS {
        MIN_CHAINS
    } else {
        MIN_CHAINS_OF_LARGE_LATTICE
    };
    let most = match setup.tuned_for {
        DeviceKind::Gpu => MAX_GPU_CHAINS,
        DeviceKind::Cpu | DeviceKind::Software => MAX_CPU_CHAINS,
    };
    filling_chains.clamp(least, most).next_multiple_of(2)
}

/// The number of sweeps between the measurements of a new ensemble.
fn default_measure_every(ensemble: &Ensemble, correlation_length: f64) -> u64 {
    let model = ensemble.model();
    if ensemble.rule() == Rule::Cluster {
        return 1;
    }
    if ensemble.fetches_spins() {
        // The ensemble's own default allows for the cost of fetching.
        return ensemble.measure_every;
    }
    // A measurement should cost less than the sweeps between, and can wait while little changes.
    let chain_sweep_seconds = model.update_seconds(ensemble.rule()) * model.size.spins() as f64;
    let for_cost = (MEASUREMENT_SECONDS / chain_sweep_seconds).clamp(1.0, MAX_SWEEPS_FOR_COST);
    let correlation_time = correlation_length * correlation_length;
    let for_change = correlation_time / MEASUREMENTS_PER_CORRELATION_TIME;
    for_cost.max(for_change).ceil() as u64
}
