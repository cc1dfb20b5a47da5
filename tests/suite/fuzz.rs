//! Damaged inputs give a result or an error that blames the input, and never a panic.
//!
//! The mutations are seeded. FUZZ_CASES raises their number.

use crate::command::command;
use crate::support::*;
use heatbath::lattice::Values;
use heatbath::{Control, Result, Schedule, density, exact, game, quadratic, tsp};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

const PIECES: &str = "0 1 -1 2 7 99999 4294967296 18446744073709551616 1e308 -1e308 1e-320 nan inf - . , ; : \" ' # % = ( ) [ ] { } / \\ ^ @ \n \t \r \0 é \u{feff} EOF x sum for";

fn cases(usual: usize) -> usize {
    usual * std::env::var("FUZZ_CASES").map_or(1, |factor| factor.parse().unwrap())
}

fn mutated(original: &[u8], rng: &mut impl Rng) -> Vec<u8> {
    let (mut bytes, pieces) = (
        original.to_vec(),
        Vec::from_iter(PIECES.split(' ').chain([" ", ""])),
    );
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes
            .len()
            .min(start + [0, 1, 1, 3, 20, 1000].choose(rng).unwrap());
        let from = rng.random_range(0..original.len());
        let new = match rng.random_range(0..6) {
            0 => vec![rng.random()],
            1 => original[from..original.len().min(from + 30)].to_vec(),
            _ => pieces.choose(rng).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(start..end, new);
    }
    bytes
}

fn fuzz(samples: &[(&str, &[u8])], read: impl Fn(&Path) -> Result<()>) {
    let (folder, mut rng) = (Folder::new(), rng(1));
    for (name, original) in samples {
        read(&folder.write(name, original)).unwrap();
        for _ in 0..cases(300) {
            let bytes = mutated(original, &mut rng);
            let outcome = catch_unwind(AssertUnwindSafe(|| read(&folder.write(name, &bytes))));
            assert!(
                outcome.is_ok_and(|result| result.err().is_none_or(|error| error.is_bad_input())),
                "{name}: {}",
                bytes.escape_ascii()
            );
        }
    }
}

fn matrix() -> Vec<u8> {
    let values = [
        0.0, 0.5, 0.25, 0.25, 0.5, 0.0, 0.25, 0.25, 0.25, 0.25, 0.0, 0.5, 0.25, 0.25, 0.5, 0.0f64,
    ];
    let folder = Folder::new();
    std::fs::read(folder.write_npy("a.npy", &[4, 4], npyz::Order::C, &values)).unwrap()
}

#[test]
fn tours() {
    let samples: [(_, &[u8]); 6] = [
        ("a.tsp", b"NAME: a\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0 0\n2 1.5 2\n3 4 1\n4 9 9\nFIXED_EDGES_SECTION\n1 2\n-1\nEOF\n"),
        ("a.tsp", b"TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2 3\n4 5\n6\n"),
        ("a.csv", b"Stops\n\nname;lat;lon\n\"a\";1,5;2\nb;3;4,25\nc;5;6\nd;-7;8\n"),
        ("a.csv", b",a,b,c\na,0,1,2\nb,3,0,4\nc,5,6,0\n"),
        ("a.txt", b"# x y z\n0 0 1\n1 0.5 2\n2 3 1e2\n4 4 4\n5 1 1\n"),
        ("a.npy", &matrix()),
    ];
    let job = tsp::Job {
        run: run_options(1, 1, 1),
        ..Default::default()
    };
    fuzz(&samples, |path| {
        tsp::run(
            &tsp::Instance::read(path, &Default::default())?,
            &job,
            &CPU,
            &Control::new(),
        )
        .map(drop)
    });
    let square =
        tsp::Instance::from_points(&[[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]]).unwrap();
    fuzz(
        &[
            (
                "a.tour",
                b"TYPE: TOUR\nDIMENSION: 4\nTOUR_SECTION\n1 3\n2\n4\n-1\n",
            ),
            ("a.csv", b"id\n1\n2\n4\n3\n"),
        ],
        |path| {
            tsp::run(
                &square,
                &tsp::Job {
                    evaluate: Some(path.into()),
                    ..Default::default()
                },
                &CPU,
                &Control::new(),
            )
            .map(drop)
        },
    );
}

#[test]
fn a_lone_quote_is_an_empty_row() {
    assert_eq!(
        tsp::Instance::read(
            &Folder::new().write("a.txt", "0 0\n1 1\n2 0\n\""),
            &Default::default()
        )
        .unwrap()
        .cities(),
        3
    );
}

#[test]
fn quadratic_models() {
    let samples: [(_, &[u8]); 7] = [
        ("a", b"4 3\n1 2 1\n2 3 -1\n3 4 2\n"),
        ("a.sparse", b"3 3\n1 1 2\n1 2 -1\n2 3 4\n"),
        ("a.txt", b"1\n3 2\n1 1 5\n2 3 -4\n"),
        ("a.qubo", b"c a\np qubo 0 4 2 1\n0 0 1.5\n3 3 -1\n0 3 2\n"),
        ("a.coo", b"# vartype=SPIN\n0 0 1\n0 5 -1e-3\n"),
        ("a.mtx", b"%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n1 1 2\n3 2 -1\n"),
        ("a.json", br#"{"variable_ids":[1,2],"variable_domain":"spin","scale":1,"offset":0,"linear_terms":[{"id":1,"coeff":1}],"quadratic_terms":[{"id_tail":1,"id_head":2,"coeff":2}]}"#),
    ];
    let job = quadratic::solve::Job {
        run: run_options(1, 1, 1),
        ..Default::default()
    };
    let solve = |model: &quadratic::Model| {
        quadratic::solve::run(model, &job, &CPU, &Control::new()).map(drop)
    };
    fuzz(&samples, |path| {
        quadratic::Model::read(path, &Default::default()).and_then(|model| {
            if model.ids().len() < 1000 {
                solve(&model)
            } else {
                Ok(())
            }
        })
    });
    let model =
        crate::quadratic_solve::random_model(quadratic::Domain::Binary, 9, 20, 1, |weight| weight);
    for (sample, read) in [
        (
            &b"variable,value\n0,1\n3,0\n"[..],
            quadratic::Model::read_clamps as fn(&mut _, &_) -> _,
        ),
        (
            b"one-hot 0 1 2\npermutation 3..6\n",
            quadratic::Model::read_constraints,
        ),
    ] {
        fuzz(&[("a.txt", sample)], |path| {
            let mut model = model.clone();
            read(&mut model, path)
                .and_then(|()| solve(&model))
                .and_then(|()| exact::enumerate(&model, 1.0, &CPU).map(drop))
        });
    }
}

#[test]
fn formulas() {
    let (folder, job) = (
        Folder::new(),
        density::mcmc::Job {
            run: run_options(1, 2, 2),
            samples: Some(2),
            ..Default::default()
        },
    );
    let sample =
        |model: density::Model| density::mcmc::run(&model, &job, &CPU, &Control::new()).map(drop);
    let (data, fit) = (b"g,y\n0,1.5\n1,2\n0,-3\n", b"log_likelihood = 'normal_lpdf(y, x[g], 1 + mean(y)^2)'\nblocks = [['x']]\nvariables.x = { size = 2, start = [1, 2] }");
    let samples: [(_, &[u8]); 4] = [
        ("a.toml", include_bytes!("../../examples/models/schools.toml")),
        ("a.toml", include_bytes!("../../examples/models/gibbs.toml")),
        ("a.toml", b"log_density = 'if(0 < x[0] <= 9 or not x[1], -sum(k*x[k]^2 for k in range(2)), [[1, 2], [3, 4]][n][1:] @ [1])'\nvariables = { x.size = 2, n = { integer = true, min = 0, max = 1 } }"),
        ("b.toml", fit),
    ];
    let (data_file, fit_file) = (
        folder.write("rows.csv", data),
        folder.write("fit.toml", fit),
    );
    fuzz(&samples, |path| {
        density::Model::read(path, path.ends_with("b.toml").then_some(&*data_file)).and_then(sample)
    });
    fuzz(&[("a.csv", data)], |path| {
        density::Model::read(&fit_file, Some(path)).and_then(sample)
    });
    let job = density::minimize::Job {
        run: heatbath::RunOptions {
            time_limit: Some(0.002),
            ..Default::default()
        },
        ..Default::default()
    };
    fuzz(
        &[(
            "a.toml",
            b"cost = 'abs(x - 2)^1.5 + n/7'\nvariables = { x.min = 0, n = { integer = true, min = 0, max = 5 } }",
        )],
        |path| density::minimize::run(&density::Model::read(path, None)?, &job, &CPU, &Control::new()).map(drop),
    );
}

#[test]
fn a_group_may_be_written_as_zero_and_as_minus_zero() {
    let folder = Folder::new();
    let model = folder.write(
        "a.toml",
        "log_likelihood = '-(y - x[g])^2'\nvariables.x.size = 2",
    );
    let model = density::Model::read(
        &model,
        Some(&folder.write("a.csv", "g,y\n0,1\n1,7\n-0,3\n")),
    )
    .unwrap();
    let job = density::mcmc::Job {
        run: heatbath::RunOptions {
            seed: Some(1),
            ..Default::default()
        },
        ..Default::default()
    };
    let report = density::mcmc::run(&model, &job, &CPU, &Control::new()).unwrap();
    crate::density::assert_moments(&report, "x[0]", 2.0, 0.25);
}

#[test]
fn games() {
    let samples: [(_, &[u8]); 3] = [
        ("a.nfg", include_bytes!("../../examples/games/dilemma.nfg")),
        ("a.nfg", b"NFG 1 R \"t\" { \"A\" \"B\" } { 2 1 } \"\" { { \"\" 1, 2 } { \"b\" 3/2 -4 } } 2 0"),
        ("a.toml", b"actions = 2\npayoff = 'weights @ (neighbours == action)'\nedges = [['a', 'b', 0.5]]\nagents.c = { payoff = [1, 2] }"),
    ];
    let job = game::learn::Job {
        run: run_options(1, 2, 9),
        ..Default::default()
    };
    fuzz(&samples, |path| {
        let game = game::Game::read(path)?;
        game::learn::run(&game, &job, &CPU, &Control::new())?;
        if game.agents().iter().all(|agent| agent.actions.len() < 4) {
            exact::game(&game, 0.1, None, &CPU).map(drop)
        } else {
            Ok(())
        }
    });
}

#[test]
fn chains_schedules_and_arrays() {
    fuzz(
        &[
            ("a.csv", b"from,a,b\na,0.9,0.1\nb,0.5,0.5\n"),
            ("a.npy", &matrix()),
        ],
        |path| exact::Chain::read(path)?.mixing(0.01, &CPU).map(drop),
    );
    let follow = |text: &str| {
        text.parse().map(|schedule: Schedule| {
            assert!(
                schedule
                    .temperatures(9)
                    .all(|temperature| temperature >= 0.0)
            )
        })
    };
    fuzz(
        &[
            ("a", b"staged:delta=2,a=1.5"),
            ("a", b"linear:from=3,to=1@pace=4:50,9:100"),
            ("a", b"list:3,2"),
        ],
        |path| follow(&String::from_utf8_lossy(&std::fs::read(path).unwrap())),
    );
    fuzz(&[("a.csv", b"sweep,temperature\n1,3\n2,2.5\n")], |path| {
        follow(&format!("file:{}", path.display()))
    });
    let mut picture = Vec::new();
    png::Encoder::new(&mut picture, 2, 2)
        .write_header()
        .unwrap()
        .write_image_data(&[0, 255, 9, 99])
        .unwrap();
    fuzz(&[("a.npy", &matrix()), ("a.png", &picture)], |path| {
        path.to_string_lossy().parse::<Values>().map(drop)
    });
}

fn released_checkpoints() -> Folder {
    let folder = Folder::new();
    let files = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/checkpoints/1")
        .read_dir()
        .unwrap();
    files.map(std::io::Result::unwrap).for_each(|file| {
        _ = folder.write(
            &file.file_name().to_string_lossy(),
            std::fs::read(file.path()).unwrap(),
        )
    });
    folder
}

/// The checksum is made right again, so that the damage reaches each family's own checks.
fn write_damaged(folder: &Folder, original: &[u8], at: usize, byte: u8) {
    let mut bytes = original[..original.len() - 16].to_vec();
    bytes[at] = byte;
    bytes.extend(xxhash_rust::xxh3::xxh3_128(&bytes).to_le_bytes());
    folder.write("damaged", &bytes);
}

#[test]
fn a_checkpoint_at_odds_with_itself_is_refused() {
    let folder = released_checkpoints();
    // In CBOR, 0x80 is an empty list and 0x19 starts a number of two bytes.
    for (name, key, byte) in [
        ("glass", &b"pooled"[..], 0),
        ("scan", b"tracks", 0x80),
        ("mcmc", b"thin\x19", 0),
    ] {
        let original = std::fs::read(folder.path(name)).unwrap();
        let at = original
            .windows(key.len())
            .position(|bytes| bytes == key)
            .unwrap()
            + key.len();
        write_damaged(&folder, &original, at, byte);
        assert_eq!(
            command(&folder, "resume damaged")
                .output()
                .unwrap()
                .status
                .code(),
            Some(2),
            "{name}"
        );
    }
}

#[cfg(unix)]
#[test]
fn checkpoints() {
    let (folder, mut rng) = (released_checkpoints(), rng(1));
    for name in folder
        .names()
        .into_iter()
        .filter(|name| !name.contains('.'))
    {
        let original = std::fs::read(folder.path(&name)).unwrap();
        // Keys are text, and the byte after one is the head of its value.
        let state = original.windows(5).position(|key| key == b"state").unwrap() + 10;
        let heads = Vec::from_iter((state..original.len() - 24).filter(|&at| {
            original[at - 3..at].iter().all(u8::is_ascii_lowercase)
                && !original[at].is_ascii_lowercase()
        }));
        for _ in 0..cases(4) {
            let at = heads.choose(&mut rng).unwrap() + rng.random_range(0..3);
            let byte = *[
                0,
                1,
                2,
                23,
                original[at] ^ 1,
                original[at] ^ 0x40,
                rng.random(),
            ]
            .choose(&mut rng)
            .unwrap();
            write_damaged(&folder, &original, at, byte);
            // Damage can make a run as long as it likes.
            let mut child = command(&folder, "resume damaged --checkpoint-every 99 --threads 1")
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap();
            (0..30).find(|_| {
                std::thread::sleep(std::time::Duration::from_millis(5));
                child.try_wait().unwrap().is_some()
            });
            let output = child
                .kill()
                .and_then(|()| child.wait_with_output())
                .unwrap();
            let is_killed =
                std::os::unix::process::ExitStatusExt::signal(&output.status) == Some(9);
            assert!(
                is_killed || matches!(output.status.code(), Some(0 | 2)),
                "{name}, {byte} at {at} in {}: {output:?}",
                original[at - 12..at + 3].escape_ascii()
            );
        }
    }
}
