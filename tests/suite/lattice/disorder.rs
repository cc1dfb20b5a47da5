//! Other geometries, disorder, clusters and tempering, against enumeration and exact results.

use crate::support::*;
use heatbath::gpu::GpuOptions;
use heatbath::lattice::{
    self, Boundary, Disorder, Geometry, Job, Lattice, Model, Size, Start, Update, Values, ground,
};
use heatbath::{Control, Engine, RunOptions, Schedule, exact, quadratic};
use rand::RngExt;
use rand::seq::IndexedRandom;

const RULES: [Update; 3] = [Update::Gibbs, Update::Metropolis, Update::Cluster];

fn model(size: &str, geometry: Geometry, bonds: &str, fields: &str) -> Model {
    let disorder = Disorder {
        bonds: bonds.parse().ok(),
        fields: fields.parse().ok(),
        seed: Some(5),
        ..Default::default()
    };
    Model {
        geometry,
        disorder,
        ..Model::new(size.parse().unwrap())
    }
}

fn job(model: &Model, temperature: f64, run: RunOptions) -> Job {
    Job {
        run: RunOptions {
            schedule: Schedule::constant(temperature).ok(),
            ..run
        },
        ..Job::new(model.clone())
    }
}

/// One sample's terms (i, j, weight) of -E, by the manual's rules. A field has j = i.
fn terms(model: &Model, sample: u32) -> Vec<(usize, usize, f64)> {
    let (sides, weights) = (
        [
            model.size.width,
            model.size.height,
            model.size.depth.unwrap_or(1),
        ],
        model.weights(sample).unwrap(),
    );
    let sites = model.size.spins() as usize;
    let third = if model.geometry == Geometry::Triangular {
        [1, 1, 0]
    } else {
        [0, 0, 1]
    };
    let mut terms = Vec::new();
    for site in 0..sites {
        let at = [
            site % sides[0],
            site / sides[0] % sides[1],
            site / (sides[0] * sides[1]),
        ];
        for (direction, step) in [[1, 0, 0], [0, 1, 0], third]
            .into_iter()
            .enumerate()
            .take(weights.len() / sites - 1)
        {
            let leaves = |axis: usize| {
                at[axis] + step[axis] == sides[axis]
                    && (model.boundary == Boundary::Open || sides[axis] == 1)
            };
            let is_gap =
                model.geometry == Geometry::Honeycomb && direction == 1 && (at[0] + at[1]) % 2 == 1;
            let [x, y, z] = [0, 1, 2].map(|axis| (at[axis] + step[axis]) % sides[axis]);
            if !is_gap && !(0..3).any(leaves) {
                terms.push((
                    site,
                    (z * sides[1] + y) * sides[0] + x,
                    weights[direction * sites + site],
                ));
            }
        }
        terms.push((site, site, weights[weights.len() - sites + site]));
    }
    terms
}

fn energy(terms: &[(usize, usize, f64)], spins: &[i8]) -> f64 {
    terms
        .iter()
        .map(|&(i, j, weight)| {
            -weight
                * f64::from(if i == j {
                    spins[i]
                } else {
                    spins[i] * spins[j]
                })
        })
        .sum()
}

/// Each state's probability and energy. Bit k of a state's index is site k.
pub fn enumerate(model: &Model, sample: u32, temperature: f64) -> Vec<(f64, f64)> {
    let terms = terms(model, sample)
        .into_iter()
        .map(|(i, j, weight)| (i, j, -weight));
    let graph = quadratic::Model::new(
        quadratic::Domain::Spin,
        (0..model.size.spins() as i64).collect(),
        0.0,
        terms,
    );
    let energies = exact::energies(&graph.unwrap()).unwrap();
    exact::probabilities(&energies, temperature)
        .into_iter()
        .zip(energies)
        .collect()
}

/// Energy and specific heat per spin, and the mean squared overlap.
fn exact_averages(model: &Model, sample: u32, temperature: f64) -> [f64; 3] {
    let (states, sites) = (
        enumerate(model, sample, temperature),
        model.size.spins() as usize,
    );
    let mean = |of: &dyn Fn(usize, f64) -> f64| {
        states
            .iter()
            .enumerate()
            .map(|(index, &(p, e))| p * of(index, e))
            .sum::<f64>()
    };
    let (e, n) = (mean(&|_, e| e), sites as f64);
    let correlation = |pair: usize| {
        mean(&|index, _| {
            1.0 - 2.0 * (((index >> (pair / sites)) ^ (index >> (pair % sites))) & 1) as f64
        })
    };
    let overlap = (0..sites * sites)
        .map(|pair| correlation(pair).powi(2))
        .sum::<f64>()
        / (n * n);
    [
        e / n,
        mean(&|_, other| (other - e).powi(2)) / (n * temperature * temperature),
        overlap,
    ]
}

fn random_models(count: usize) -> Vec<Model> {
    let mut rng = rng(2);
    let one = |index: usize| {
        let geometry = [
            Geometry::Square,
            Geometry::Triangular,
            Geometry::Square,
            Geometry::Honeycomb,
            Geometry::Square,
        ][index % 5];
        let is_even = geometry == Geometry::Honeycomb || index % 10 < 3;
        let mut side = |sides: &[usize]| {
            sides
                .choose(&mut rng)
                .unwrap()
                .next_multiple_of(1 + usize::from(is_even))
        };
        let size = match index % 15 {
            0 | 4 | 12 => Size {
                width: side(&[1, 3, 4, 17]),
                height: side(&[2, 5, 70]),
                depth: Some(side(&[2, 3, 9, 66])),
            },
            _ => Size {
                width: side(&[1, 2, 3, 15, 16, 33, 70]),
                height: side(&[1, 2, 7, 40, 67]),
                depth: None,
            },
        };
        let bonds = if index % 10 < 3 && geometry == Geometry::Square {
            "pm:p=0.6"
        } else {
            ["", "", "pm", "gaussian:mean=1", "diluted:p=0.7"]
                .choose(&mut rng)
                .unwrap()
        };
        let mut model = model(
            &size.to_string(),
            geometry,
            bonds,
            if index % 7 == 6 {
                "gaussian:sd=0.3"
            } else {
                ""
            },
        );
        model.disorder.replicas = (!bonds.is_empty() && rng.random()).then_some(2);
        (model.coupling, model.field) = (
            *[1.0, -0.7].choose(&mut rng).unwrap(),
            *[0.0, 0.03, -0.4].choose(&mut rng).unwrap(),
        );
        Model {
            boundary: *[Boundary::Periodic, Boundary::Open]
                .choose(&mut rng)
                .unwrap(),
            rule: *RULES.choose(&mut rng).unwrap(),
            ..model
        }
    };
    (0..count).map(one).collect()
}

#[test]
fn every_backend_gives_the_same_bits_and_the_true_energies() {
    let mut engines = cpu_engines();
    engines.push((
        "GPU in blocks, with checks".into(),
        gpu(
            GpuOptions {
                binding_bytes: Some(3 << 20),
                shader_checks: true,
                ..Default::default()
            },
            None,
        ),
    ));
    for model in random_models(90) {
        let swept = |chains: std::ops::Range<u32>, engine: &Engine| {
            let mut lattice = Lattice::new(&model, chains, 9, engine).unwrap();
            lattice.restart(&Start::Random, 0.0).unwrap();
            lattice.sweep([4.0, 2.0, 1.5, 0.0, 1.0]).unwrap();
            (lattice.spins().unwrap(), lattice.measure().unwrap())
        };
        let (expected, sites) = (swept(3..8, &CPU), model.size.spins() as usize);
        for ((chain, spins), measured) in (3..).zip(expected.0.chunks(sites)).zip(&expected.1) {
            let exact = energy(
                &terms(
                    &model,
                    model
                        .disorder
                        .replicas
                        .map_or(0, |replicas| chain / replicas),
                ),
                spins,
            );
            assert!(
                (measured.energy - exact / sites as f64).abs() < 1e-6,
                "{model:?}"
            );
            assert_eq!(
                measured.magnetization,
                spins.iter().map(|&spin| f64::from(spin)).sum::<f64>() / sites as f64
            );
        }
        assert!(
            swept(5..6, &CPU).0 == expected.0[2 * sites..3 * sites],
            "one chain alone: {model:?}"
        );
        for (name, engine) in &engines {
            assert!(swept(3..8, engine) == expected, "{name}: {model:?}");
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
        // The field breaks ties.
        let model = Model {
            boundary,
            field: 0.3,
            ..model(size, Geometry::Square, "pm", "")
        };
        let mut lattice = Lattice::new(&model, 0..1, 1, &CPU).unwrap();
        lattice.restart(&Start::Random, 0.0).unwrap();
        let (mut spins, terms, Size { width, height, .. }) =
            (lattice.spins().unwrap(), terms(&model, 0), model.size);
        for colour in 0..2 {
            let mut fields = vec![0.0; spins.len()];
            for &(i, j, weight) in &terms {
                fields[i] += if i == j {
                    weight
                } else {
                    weight * f64::from(spins[j])
                };
                fields[j] += if i == j {
                    0.0
                } else {
                    weight * f64::from(spins[i])
                };
            }
            let is_due = |site: &usize| {
                (site % width + site / width % height + site / (width * height)) % 2 == colour
            };
            (0..fields.len())
                .filter(is_due)
                .for_each(|site| spins[site] = fields[site].signum() as i8);
        }
        lattice.sweep([0.0]).unwrap();
        assert!(lattice.spins().unwrap() == spins, "{size}");
    }
}

#[test]
fn state_histograms_match_enumeration() {
    for (model, temperature) in [
        (model("3x3", Geometry::Square, "", ""), 3.5),
        (
            Model {
                field: -0.2,
                ..model("3x3", Geometry::Triangular, "", "")
            },
            5.0,
        ),
        (
            Model {
                coupling: -1.0,
                boundary: Boundary::Open,
                ..model("4x2", Geometry::Triangular, "", "")
            },
            2.0,
        ),
        (model("4x2", Geometry::Honeycomb, "diluted:p=0.8", ""), 2.0),
        (model("2x2x2", Geometry::Square, "pm", ""), 4.0),
        (model("3x3", Geometry::Square, "gaussian", "pm:p=0.7"), 2.5),
    ] {
        for rule in RULES {
            let mut lattice = Lattice::new(
                &Model {
                    rule,
                    ..model.clone()
                },
                0..30_000,
                1,
                &CPU,
            )
            .unwrap();
            lattice.restart(&Start::Random, 0.0).unwrap();
            lattice.sweep([temperature; 60]).unwrap();
            let exact = enumerate(&model, 0, temperature);
            let mut counts = vec![0.0; exact.len()];
            for spins in lattice.spins().unwrap().chunks(model.size.spins() as usize) {
                counts[spins
                    .iter()
                    .rev()
                    .fold(0, |index, &spin| 2 * index + usize::from(spin > 0))] += 1.0;
            }
            assert_histogram(
                &counts,
                exact.iter().map(|state| state.0),
                &format!("{rule:?}, {model:?}"),
            );
        }
    }
}

#[test]
fn clusters_match_kaufman_at_the_critical_point() {
    let Some(data) = public_data() else { return };
    let rows = csv_rows(&data.join("ising-torus.csv"));
    let near: Vec<_> = rows
        .iter()
        .filter(|row| row[2].starts_with("2.26") && row[0].len() <= 2)
        .collect();
    assert!(!near.is_empty());
    for row in near {
        let model = Model {
            rule: Update::Cluster,
            ..model(&format!("{}x{}", row[0], row[1]), Geometry::Square, "", "")
        };
        let report = lattice::run(
            &job(&model, row[2].parse().unwrap(), run_options(1, 2, 30_000)),
            &CPU,
            &Control::new(),
        );
        let observed = report.unwrap().observables;
        assert_agrees(observed.energy, row[3].parse().unwrap(), "energy");
        assert_agrees(
            observed.specific_heat,
            row[4].parse().unwrap(),
            "specific heat",
        );
    }
}

#[test]
fn tempering_matches_enumeration_where_plain_chains_stick() {
    for (bonds, temperature) in [("pm", 0.4), ("gaussian", 0.25)] {
        let model = Model {
            field: 0.05,
            ..model("4x4", Geometry::Square, bonds, "")
        };
        let tempered = |sweeps| Job {
            ladder: vec![0.5, 0.7, 1.0, 1.4, 2.0],
            ..job(&model, temperature, run_options(1, 16, sweeps))
        };
        let observed = |job: &Job, engine: &Engine| {
            lattice::run(job, engine, &Control::new())
                .unwrap()
                .observables
        };
        let (found, exact) = (
            observed(&tempered(40_000), &CPU),
            exact_averages(&model, 0, temperature),
        );
        assert_agrees(found.energy, exact[0], "energy");
        assert_agrees(found.specific_heat, exact[1], "specific heat");
        assert_agrees(found.overlap.unwrap().square, exact[2], "overlap");
        assert_eq!(
            format!("{:?}", observed(&tempered(100), &GPU)),
            format!("{:?}", observed(&tempered(100), &CPU))
        );
    }
}

#[test]
fn averages_over_disorder_match_enumeration_of_other_samples() {
    let mut model = model("3x3", Geometry::Square, "gaussian", "");
    model.disorder.replicas = Some(2);
    let observed = lattice::run(
        &job(&model, 1.5, run_options(1, 800, 6000)),
        &CPU,
        &Control::new(),
    )
    .unwrap()
    .observables;
    let exact: Vec<_> = (1000..5000)
        .map(|sample| exact_averages(&model, sample, 1.5))
        .collect();
    let overlap = observed.overlap.unwrap();
    // With ten times the samples, the exact mean's own error adds a twentieth.
    for (index, estimate) in [observed.energy, observed.specific_heat, overlap.square]
        .into_iter()
        .enumerate()
    {
        assert_agrees(
            estimate,
            exact.iter().map(|one| one[index]).sum::<f64>() / exact.len() as f64,
            "the average",
        );
    }
    let from_bins: f64 = overlap
        .distribution
        .iter()
        .map(|(q, density)| q * q * density * 2.0 / 9.0)
        .sum();
    assert!((from_bins - overlap.square.mean).abs() < overlap.square.error.unwrap());
}

#[test]
fn the_energy_on_the_nishimori_line_is_exact() {
    for (size, p) in [
        ("32x32", 0.8),
        ("32x32", 0.95),
        ("8x8x8", 0.7),
        ("15x15", 0.8f64),
    ] {
        let mut model = model(size, Geometry::Square, &format!("pm:p={p}"), "");
        model.disorder.replicas = Some(2);
        let report = lattice::run(
            &job(
                &model,
                2.0 / (p / (1.0 - p)).ln(),
                run_options(1, 256, 10_000),
            ),
            &CPU,
            &Control::new(),
        );
        assert_agrees(
            report.unwrap().observables.energy,
            -(model.size.sides().count() as f64) * (2.0 * p - 1.0),
            size,
        );
    }
}

#[test]
fn a_frozen_glass_gets_no_error_bars() {
    for (replicas, chains) in [(None, 1), (None, 8), (Some(2), 64)] {
        let mut model = model("8x8x8", Geometry::Square, "pm", "");
        model.disorder.replicas = replicas;
        let report = lattice::run(
            &job(&model, 0.4, run_options(1, chains, 50_000)),
            &CPU,
            &Control::new(),
        )
        .unwrap();
        assert!(
            report.observables.energy.error.is_none() && report.warnings.len() == 1,
            "{chains} chains"
        );
    }
}

#[test]
fn ground_states_are_those_of_enumeration() {
    let mut model = model("4x3", Geometry::Triangular, "gaussian", "gaussian:sd=0.5");
    model.disorder.replicas = Some(1);
    let job = Job {
        run: RunOptions {
            seed: Some(1),
            chains: Some(6),
            ..Default::default()
        },
        ..Job::new(model.clone())
    };
    let found = ground::run(&job, &CPU, &Control::new())
        .unwrap()
        .ground_energies;
    assert_eq!(found.len(), 6);
    for (sample, found) in (0..).zip(found) {
        let least = enumerate(&model, sample, 1.0)
            .iter()
            .map(|state| state.1)
            .fold(0.0, f64::min);
        assert!((12.0 * found - least).abs() < 1e-9);
    }
}

#[test]
fn a_ring_has_its_exact_correlations() {
    for (coupling, boundary) in [(1.0f64, Boundary::Periodic), (-1.0, Boundary::Open)] {
        let model = Model {
            coupling,
            boundary,
            rule: Update::Cluster,
            ..model("200x1", Geometry::Square, "", "")
        };
        let report = lattice::run(
            &Job {
                correlates: true,
                ..job(&model, 1.0, run_options(1, 16, 20_000))
            },
            &CPU,
            &Control::new(),
        );
        let (found, step) = (report.unwrap().correlations.unwrap(), coupling.abs().tanh());
        assert_eq!(found.correlation.last().unwrap().0, 100);
        for &(distance, estimate) in &found.correlation[1..] {
            assert_agrees(
                estimate,
                step.powi(distance as i32),
                &format!("distance {distance}"),
            );
        }
        if boundary == Boundary::Periodic {
            assert_agrees(
                found.correlation_length,
                step.sqrt() / (1.0 - step),
                "the second-moment length",
            );
        }
    }
}

#[test]
fn a_quench_gives_a_movie_and_domains_that_grow_as_the_root_of_time() {
    let folder = Folder::new();
    for name in ["a.gif", "a.png"] {
        let quench = job(
            &model("600x500", Geometry::Square, "", ""),
            1.0,
            run_options(1, 4, 100),
        );
        let (movie, domains, snapshot) = (
            Some(folder.path(name)),
            Some(folder.path("a.csv")),
            Some(folder.path("last.png")),
        );
        lattice::run(
            &Job {
                start: Start::Random,
                movie,
                movie_every: Some(25),
                domains,
                snapshot,
                ..quench
            },
            &CPU,
            &Control::new(),
        )
        .unwrap();
    }
    let open = |name| std::io::BufReader::new(std::fs::File::open(folder.path(name)).unwrap());
    let frames = |name, count| {
        let (mut reader, mut pixels) = (
            png::Decoder::new(open(name)).read_info().unwrap(),
            vec![0; 75 * 500],
        );
        (0..count).for_each(|_| _ = reader.next_frame(&mut pixels).unwrap());
        assert!(reader.next_frame(&mut pixels.clone()).is_err());
        pixels
    };
    let (last, gif) = (
        frames("last.png", 1),
        Vec::from_iter(gif::Decoder::new(open("a.gif")).unwrap()),
    );
    assert!(frames("a.png", 5) == last && gif.len() == 5);
    assert!(
        gif[4]
            .as_ref()
            .unwrap()
            .buffer
            .iter()
            .enumerate()
            .all(|(at, &pixel)| pixel == last[at / 8] >> (7 - at % 8) & 1)
    );

    let rows = csv_rows(&folder.path("a.csv"));
    let size = |sweep: &str| {
        rows.iter().find(|row| row[0] == sweep).unwrap()[1]
            .parse::<f64>()
            .unwrap()
    };
    // Allen and Cahn's law gives 2. Some 1,000 domains leave a scatter of about 3%.
    assert!((size("100") / size("25") - 2.0).abs() < 0.25, "{rows:?}");
}

#[test]
fn arrays_and_pictures_give_their_couplings_and_fields() {
    let (folder, numbers) = (Folder::new(), Vec::from_iter((0..24).map(f64::from)));
    let read = |path: std::path::PathBuf| path.to_str().unwrap().parse::<Values>().unwrap();
    let last_axis = Vec::from_iter((0..24).map(|at| numbers[at % 2 * 12 + at / 2]));
    let mut encoder = png::Encoder::new(std::fs::File::create(folder.path("h.PNG")).unwrap(), 4, 3);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[[255; 3], [0; 3]].repeat(6).concat())
        .unwrap();
    let fields = read(folder.path("h.PNG"));
    for bonds in [
        folder.write_npy("first.npy", &[2, 3, 4], npyz::Order::C, &numbers),
        folder.write_npy("last.npy", &[3, 4, 2], npyz::Order::C, &last_axis),
    ] {
        let disorder = Disorder {
            bonds: Some(read(bonds)),
            fields: Some(fields.clone()),
            field_scale: 2.0,
            ..Default::default()
        };
        let model = Model {
            field: 0.5,
            disorder,
            ..Model::new(fields.size(false).unwrap())
        };
        assert_eq!(
            model.weights(0).unwrap(),
            [numbers.clone(), [2.5, -1.5].repeat(6)].concat()
        );
        assert!(
            Model {
                size: "3x4".parse().unwrap(),
                ..model
            }
            .weights(0)
            .unwrap_err()
            .to_string()
            .contains("calls for [4, 3]")
        );
    }
}
