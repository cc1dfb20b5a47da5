//! The kernels follow their rules, and give the same bits on every backend.

use super::enumeration::Hamiltonian;
use super::models::*;
use super::oracle::{self, Sweep};
use crate::support::*;
use heatbath::gpu::GpuOptions;
use heatbath::lattice::{Boundary, Geometry, Lattice, Model, Size, Start};
use heatbath::{Engine, EngineOptions, Rule};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use std::ops::Range;

const BOUNDARIES: [Boundary; 2] = [Boundary::Periodic, Boundary::Open];
const COUPLINGS: [f64; 2] = [1.0, -0.7];
const TEMPERATURES: [f64; 5] = [4.0, 2.2, 0.7, 0.0, 1.0];

#[derive(Debug)]
struct Case {
    model: Model,
    rule: Rule,
}

impl Case {
    fn swept(&self, chains: Range<u32>, engine: &Engine) -> Reading {
        swept(
            started(&self.model, self.rule, chains, engine),
            &TEMPERATURES,
        )
    }

    fn sites(&self) -> usize {
        self.model.size.spins() as usize
    }
}

fn pick<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

/// Checkerboards with sides around every boundary of the packed layout: members, long and short
/// strips, tiles and vectors.
fn packed_case(index: usize, rng: &mut impl Rng) -> Case {
    const SHORT: [usize; 4] = [2, 4, 6, 8];
    const LONG: [usize; 14] = [2, 4, 6, 10, 24, 34, 62, 64, 66, 100, 130, 514, 578, 1002];
    let boundary = pick(rng, &BOUNDARIES);
    let mut side = |even_sides: &[usize]| {
        let even = pick(rng, even_sides);
        let is_odd = boundary == Boundary::Open && rng.random();
        if is_odd { even - 1 } else { even }
    };
    let size = match index % 4 {
        0 => Size::three_dimensional(side(&SHORT), side(&SHORT), side(&LONG)),
        1 => Size::three_dimensional(side(&[2, 6, 34]), side(&LONG[..11]), side(&SHORT)),
        _ => Size::two_dimensional(side(&LONG[..9]), side(&LONG)),
    };
    let mut model = Model::new(size);
    model.boundary = boundary;
    model.coupling = pick(rng, &COUPLINGS);
    model.field = pick(rng, &[0.0, 0.0, 0.3, -2.0]);
    let rule = pick(rng, &LOCAL_RULES);
    Case { model, rule }
}

/// Any geometry, disorder and rule. Three in ten have even sides, so that signed bonds are packed.
fn general_case(index: usize, rng: &mut impl Rng) -> Case {
    let geometry = match index % 5 {
        1 => Geometry::Triangular,
        3 => Geometry::Honeycomb,
        _ => Geometry::Square,
    };
    let is_checkerboard = index % 10 < 3;
    let is_even = is_checkerboard || geometry == Geometry::Honeycomb;
    let mut side = |sides: &[usize]| pick(rng, sides).next_multiple_of(if is_even { 2 } else { 1 });
    let size = match index % 15 {
        0 | 4 | 12 => Size::three_dimensional(
            side(&[1, 3, 4, 17]),
            side(&[2, 5, 70]),
            side(&[2, 3, 9, 66]),
        ),
        _ => Size::two_dimensional(side(&[1, 2, 3, 15, 16, 33, 70]), side(&[1, 2, 7, 40, 67])),
    };
    let bonds = if is_checkerboard && geometry == Geometry::Square {
        "pm:p=0.6"
    } else {
        pick(rng, &["", "", "pm", "gaussian:mean=1", "diluted:p=0.7"])
    };
    let fields = if index % 7 == 6 {
        "gaussian:sd=0.3"
    } else {
        ""
    };
    let mut model = disordered(&size.to_string(), geometry, bonds, fields);
    if !bonds.is_empty() && rng.random() {
        model.disorder.replicas = Some(2);
    }
    model.coupling = pick(rng, &COUPLINGS);
    model.field = pick(rng, &[0.0, 0.03, -0.4]);
    model.boundary = pick(rng, &BOUNDARIES);
    let rule = pick(rng, &RULES);
    Case { model, rule }
}

fn packed_cases() -> Vec<Case> {
    let mut rng = rng(1);
    (0..120).map(|index| packed_case(index, &mut rng)).collect()
}

fn general_cases() -> Vec<Case> {
    let mut rng = rng(2);
    (0..90).map(|index| general_case(index, &mut rng)).collect()
}

/// A GPU whose buffers are so small that the spins are spread over several.
fn gpu_with_bindings(binding_bytes: u64, shader_checks: bool) -> Engine {
    let mut options = GpuOptions::default();
    options.binding_bytes = Some(binding_bytes);
    options.shader_checks = shader_checks;
    gpu(options, None)
}

/// The mean over the sites of each spin times its weight.
fn weighted_mean(spins: &[i8], weight: impl Fn(usize) -> f64) -> f64 {
    let term = |site: usize| weight(site) * f64::from(spins[site]);
    (0..spins.len()).map(term).sum::<f64>() / spins.len() as f64
}

#[test]
fn packed_kernels_equal_the_one_spin_oracle() {
    const CHAINS: Range<u32> = 15..18;
    for case in packed_cases() {
        let model = &case.model;
        let found = case.swept(CHAINS, &CPU);
        let mut expected = started(model, case.rule, CHAINS, &CPU).spins().unwrap();
        for (index, spins) in expected.chunks_mut(case.sites()).enumerate() {
            for (number, temperature) in (0..).zip(TEMPERATURES) {
                let sweep = Sweep {
                    rule: case.rule,
                    temperature,
                    seed: SEED,
                    chain: CHAINS.start as usize + index,
                    number,
                };
                oracle::sweep(model, spins, sweep);
            }
            let measured = found.measurements[index];
            let energy = oracle::energy(model, spins) / case.sites() as f64;
            let staggered = weighted_mean(spins, |site| [1.0, -1.0][colour(model.size, site)]);
            assert!((measured.energy - energy).abs() < 1e-9, "{case:?}");
            assert_eq!(
                measured.magnetization,
                weighted_mean(spins, |_| 1.0),
                "{case:?}"
            );
            assert_eq!(measured.staggered_magnetization, staggered, "{case:?}");
        }
        assert!(found.spins == expected, "{case:?}");
    }
}

#[test]
fn packed_kernels_give_the_same_bits_on_every_backend() {
    const CHAINS: Range<u32> = 30..71;
    let mut engines = cpu_engines();
    engines.push(("GPU".into(), GPU.clone()));
    let sharded = gpu_with_bindings(3000, true);
    for case in packed_cases() {
        let expected = case.swept(CHAINS, &CPU);
        for (name, engine) in &engines {
            assert!(case.swept(CHAINS, engine) == expected, "{name}: {case:?}");
        }
        let size = case.model.size;
        let shard_holds_a_tile = size.depth.is_none() || size.width < 30;
        if shard_holds_a_tile {
            assert!(case.swept(CHAINS, &sharded) == expected, "shards: {case:?}");
        }
    }
}

#[test]
fn all_kernels_give_the_same_bits_on_every_backend_and_the_true_energies() {
    const CHAINS: Range<u32> = 3..8;
    let mut engines = cpu_engines();
    engines.push(("GPU in blocks".into(), gpu_with_bindings(3 << 20, true)));
    for case in general_cases() {
        let sites = case.sites();
        let expected = case.swept(CHAINS, &CPU);
        let states = expected.spins.chunks(sites).zip(&expected.measurements);
        for (chain, (spins, measured)) in CHAINS.zip(states) {
            let replicas = case.model.disorder.replicas;
            let sample = replicas.map_or(0, |replicas| chain / replicas);
            let energy = Hamiltonian::of(&case.model, sample).energy(spins) / sites as f64;
            assert!((measured.energy - energy).abs() < 1e-6, "{case:?}");
            assert_eq!(measured.magnetization, weighted_mean(spins, |_| 1.0));
        }
        let third = &expected.spins[2 * sites..3 * sites];
        assert!(
            case.swept(5..6, &CPU).spins == third,
            "one chain alone: {case:?}"
        );
        for (name, engine) in &engines {
            assert!(case.swept(CHAINS, engine) == expected, "{name}: {case:?}");
        }
    }
}

#[test]
fn a_cold_sweep_of_signed_bonds_follows_the_local_fields() {
    for (size, boundary) in [
        ("6x130", Boundary::Periodic),
        ("9x67", Boundary::Open),
        ("4x6x70", Boundary::Periodic),
        ("5x66x3", Boundary::Open),
    ] {
        let mut model = glass(size, "pm");
        model.boundary = boundary;
        // The field breaks ties.
        model.field = 0.3;
        let lattice = started(&model, Rule::Gibbs, 0..1, &CPU);
        let hamiltonian = Hamiltonian::of(&model, 0);
        let mut expected = lattice.spins().unwrap();
        for due_colour in 0..2 {
            for (site, field) in hamiltonian.local_fields(&expected).iter().enumerate() {
                if colour(model.size, site) == due_colour {
                    expected[site] = field.signum() as i8;
                }
            }
        }
        assert!(swept(lattice, &[0.0]).spins == expected, "{size}");
    }
}

#[test]
fn a_large_lattice_is_the_same_on_any_threads_and_shards() {
    // It is large enough for tiles of 32 rows, shared half-sweeps, and reading in windows.
    let model = plain("33002x16390");
    let outcome = |engine: &Engine| {
        let mut lattice = Lattice::new(&model, Rule::Gibbs, 0..1, SEED, engine).unwrap();
        lattice.restart(&Start::Up, 0.0).unwrap();
        lattice.sweep([3.0]).unwrap();
        (lattice.measure().unwrap(), lattice.state_hash().unwrap())
    };
    let with_threads = |threads| {
        let mut options = EngineOptions::default();
        options.threads = Some(threads);
        cpu(options)
    };
    let expected = outcome(&with_threads(1));
    assert_eq!(outcome(&with_threads(3)), expected);
    assert_eq!(outcome(&gpu_with_bindings(7 << 20, false)), expected);
}

#[test]
fn a_chain_does_not_depend_on_which_others_run() {
    for size in ["6", "20x34", "4x4x4", "70"] {
        let spins_of = |chains: Range<u32>| {
            let mut lattice = Lattice::new(&plain(size), Rule::Gibbs, chains, SEED, &CPU).unwrap();
            lattice.restart(&Start::Auto, 2.0).unwrap();
            swept(lattice, &[2.0; 3]).spins
        };
        let apart = [0..5, 5..6, 6..600].map(spins_of).concat();
        assert!(apart == spins_of(0..600), "{size}");
    }
}
