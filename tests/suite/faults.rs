//! Limits, and a system that fails.

use crate::support::*;
use heatbath::density::{mcmc, minimize};
use heatbath::game::learn;
use heatbath::gpu::GpuOptions;
use heatbath::lattice::{Lattice, Model, Start};
use heatbath::{Context, Control, Error, Job, Rule};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

#[cfg(target_os = "linux")]
#[test]
fn absurd_sizes_are_refused_within_a_small_memory() {
    let folder = Folder::new();
    folder.write(
        "a.tsp",
        "TYPE: TSP\nDIMENSION: 3000000000\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n",
    );
    folder.write("b.tsp", "TYPE: TSP\nDIMENSION: 7999\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n1\n");
    folder.write("graph", "3000000000 3000000000\n1 2 1\n");
    folder.write(
        "a.toml",
        "log_density = '-sum(x^2)'\nvariables.x.size = 3000000000",
    );
    folder.write(
        "b.toml",
        "cost = 'sum(sum(sum(i*j*k*x for i in range(999)) for j in range(999)) for k in range(999))'\nvariables.x = {}",
    );
    folder.write("a.nfg", "NFG 1 R \"\" { \"\" } { 3000000000 }");
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (3000000000, 3000000000), }\n";
    folder.write(
        "a.npy",
        [
            b"\x93NUMPY\x01\x00",
            &(header.len() as u16).to_le_bytes()[..],
            header.as_bytes(),
        ]
        .concat(),
    );
    for arguments in [
        "tsp a.tsp",
        "tsp b.tsp",
        "tsp a.npy",
        "solve graph",
        "mcmc a.toml",
        "minimize b.toml",
        "learn a.nfg",
        "exact a.npy",
        "lattice --fields a.npy",
        "lattice --size 200000",
        "lattice --size 4 --chains 2000000000",
        "lattice --size 30001 --bonds gaussian --temperature 1",
        "lattice --size 4 --bonds pm --temperature 2 --disorder-samples 2000000000",
        "lattice --size 4 --bonds pm --temperature 2 --disorder-samples 1000000",
        "lattice --size 4 --bonds pm --temperature 2 --disorder-samples 200000 --first-chain 0",
        "lattice --size 4 --temperature 2 --chains 64 --ladder 3:4:1000",
        "lattice --size 4 --bonds pm --ground-state --disorder-samples 2000000000",
        "scan --sizes 100000,200000",
        "scan --sizes 4 --temperatures 1:4:10000",
        "scan --sizes 1024 --temperatures 3:4:10000 --sweeps 10",
        "scan --sizes 4 --bonds pm --disorder-samples 100000",
        "scan --sizes 4 --bonds gaussian --disorder-samples 2000000000",
        &format!("tsp {EXAMPLES}/capitals.csv --chains 2000000000"),
        &format!("solve {EXAMPLES}/models/petersen.txt --chains 2000000000"),
        &format!("sample {EXAMPLES}/models/ring.coo --samples 4000000000 --output b.npy"),
        &format!("mcmc {EXAMPLES}/models/schools.toml --samples 4000000000"),
        &format!("learn {EXAMPLES}/games/wifi.toml --chains 2000000000"),
    ] {
        let output = after_shell(
            &folder,
            "ulimit -v 1000000",
            &format!("{arguments} --threads 1"),
        )
        .output()
        .unwrap();
        assert!(
            output.status.code() == Some(2) && output.stderr.starts_with(b"error: "),
            "{arguments}: {output:?}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&folder, "lattice --size 8 --output a.npy")
        .stdout(writer)
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(1)
            && output.stderr.is_empty()
            && folder.path("a.npy").exists(),
        "{output:?}"
    );
}

/// Destroys the device as soon as the job has made progress on it.
fn assert_reports_lost_device<J: Job>(job: J, model: &J::Model) {
    let engine = gpu(GpuOptions::default(), Some(5));
    let saboteur = engine.clone();
    let control = Control::new().on_progress(move |_| saboteur.destroy_device());
    let outcome = job.run(model, &Context::with_control(&engine, control));
    assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
    assert!(engine.has_lost_device());
}

#[test]
fn formulas_and_games_report_a_lost_device() {
    let density = "log_density = '-x^2'\nvariables.x = {}".parse().unwrap();
    assert_reports_lost_device(mcmc::Job::default(), &density);

    let cost = "cost = 'x^2'\nvariables.x = {}".parse().unwrap();
    assert_reports_lost_device(minimize::Job::default(), &cost);

    let game = include_str!("../../examples/games/dilemma.nfg")
        .parse()
        .unwrap();
    let mut job = learn::Job::default();
    job.steps = Some(3000);
    assert_reports_lost_device(job, &game);
}

#[test]
fn names_stay_text_in_a_graph_of_resistances() {
    let folder = Folder::new();
    folder.write(
        "a.toml",
        "actions = ['\"]; x -> y; \\', '<b>&']\npayoff = [0.1, 0.2]\nagents.a = {}",
    );
    assert!(
        command(&folder, "exact a.toml --output a.dot")
            .output()
            .unwrap()
            .status
            .success()
    );
    let text = std::fs::read_to_string(folder.path("a.dot")).unwrap();
    assert!(
        text.contains(r#"[label="\"]; x -> y; \\\npotential"#) && text.contains("<b>&amp;"),
        "{text}"
    );
}

#[test]
fn counts_of_more_than_2_to_the_32_spins_are_right() {
    let model = Model::new("65536x65600".parse().unwrap());
    let mut lattice = Lattice::new(&model, Rule::Gibbs, 0..1, 1, &CPU).unwrap();
    lattice.restart(&Start::Up, 0.0).unwrap();
    let ordered = lattice.measure().unwrap().remove(0);
    assert_eq!(ordered.energy, -2.0);
    assert_eq!(ordered.magnetization, 1.0);

    // At an infinite temperature the spins are independent, and so are the two bonds of each.
    lattice.sweep([1e30]).unwrap();
    let hot = lattice.measure().unwrap().remove(0);
    let error = (model.size.spins() as f64).sqrt().recip();
    assert!(hot.magnetization.abs() < SIGMAS * error, "{hot:?}");
    assert!(hot.energy.abs() < SIGMAS * 2f64.sqrt() * error, "{hot:?}");
}
