//! Pictures, arrays and traces hold the spins that the run ended with.

use crate::lattice_oracle as oracle;
use crate::support::*;
use heatbath::lattice::{self, Boundary, Job, Lattice, Model, Start, View};
use heatbath::{Control, Error};
use std::path::Path;

fn job(size: &str, folder: &Folder) -> Job {
    let model = Model {
        boundary: Boundary::Open,
        ..Model::new(size.parse().unwrap())
    };
    Job {
        run: run_options(1, 2, 30),
        snapshot: Some(folder.path("a.png")),
        output: Some(folder.path("a.npy")),
        ..Job::new(model)
    }
}

fn read_npy(path: &Path) -> (Vec<u64>, Vec<i8>) {
    let file = npyz::NpyFile::new(std::fs::File::open(path).unwrap()).unwrap();
    (file.shape().into(), file.into_vec().unwrap())
}

/// The width, and a grey byte for each pixel.
fn read_png(path: &Path) -> (usize, Vec<u8>) {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    (
        reader.next_frame(&mut pixels).unwrap().width as usize,
        pixels,
    )
}

fn shades(spins: &[i8]) -> Vec<u8> {
    spins
        .iter()
        .map(|&spin| if spin > 0 { 255 } else { 0 })
        .collect()
}

#[test]
fn a_snapshot_shows_the_first_chain_and_the_trace_ends_on_it() {
    for engine in [&*CPU, &*GPU] {
        let folder = Folder::new();
        let job = Job {
            trace: Some(folder.path("a.csv")),
            measure_every: Some(5),
            snapshot_every: Some(15),
            ..job("101x135", &folder)
        };
        lattice::run(&job, engine, &Control::new()).unwrap();
        assert_eq!(
            folder.names(),
            ["a-15.png", "a-30.png", "a.csv", "a.npy", "a.png"]
        );
        let (shape, spins) = read_npy(&folder.path("a.npy"));
        assert_eq!(shape, [2, 135, 101]);
        assert!(read_png(&folder.path("a.png")) == (101, shades(&spins[..101 * 135])));
        assert!(read_png(&folder.path("a-30.png")) == read_png(&folder.path("a.png")));
        assert!(read_png(&folder.path("a-15.png")) != read_png(&folder.path("a.png")));

        let trace = csv_rows(&folder.path("a.csv"));
        assert_eq!(
            trace.iter().map(|row| &row[0]).collect::<Vec<_>>(),
            ["5", "10", "15", "20", "25", "30"]
        );
        let energy = spins
            .chunks(101 * 135)
            .map(|chain| oracle::energy(&job.model, chain))
            .sum::<f64>()
            / spins.len() as f64;
        assert!((trace[5][2].parse::<f64>().unwrap() - energy).abs() < 1e-12);
    }
}

#[test]
fn a_view_crops_scales_and_slices() {
    let folder = Folder::new();
    let view = View {
        crop: "3,5,20,10".parse().ok(),
        scale: Some(4),
        slice: Some(2),
    };
    lattice::run(
        &Job {
            view,
            ..job("40x70x5", &folder)
        },
        &CPU,
        &Control::new(),
    )
    .unwrap();
    let (shape, spins) = read_npy(&folder.path("a.npy"));
    assert_eq!(shape, [2, 5, 70, 40]);
    let grey = |pixel: usize| {
        let (left, top) = (3 + 4 * (pixel % 5), 5 + 4 * (pixel / 5));
        let block: Vec<i8> = (top..15.min(top + 4))
            .flat_map(|y| spins[(2 * 70 + y) * 40 + left..][..4].to_vec())
            .collect();
        (shades(&block)
            .iter()
            .map(|&shade| f64::from(shade))
            .sum::<f64>()
            / block.len() as f64)
            .round() as u8
    };
    assert_eq!(
        read_png(&folder.path("a.png")),
        (5, (0..15).map(grey).collect())
    );
}

#[test]
fn a_start_file_comes_back_as_it_went_in() {
    let (folder, model) = (
        Folder::new(),
        Model {
            boundary: Boundary::Open,
            ..Model::new("3x5x2".parse().unwrap())
        },
    );
    let spins: Vec<i8> = (0..90)
        .map(|site| if site * site % 7 < 3 { 1 } else { -1 })
        .collect();
    let load = |path, engine| {
        let mut lattice = Lattice::new(&model, 31..34, 1, engine)?;
        lattice.restart(&Start::File(path), 0.0)?;
        lattice.spins()
    };
    let each = folder.write_npy("each.npy", &[3, 2, 5, 3], npyz::Order::C, &spins);
    assert_eq!(load(each.clone(), &CPU).unwrap(), spins);
    assert_eq!(load(each, &GPU).unwrap(), spins);
    let turned: Vec<f32> = (0..30)
        .map(|at| f32::from(spins[at % 2 * 15 + at / 2 % 5 * 3 + at / 10] > 0))
        .collect();
    assert_eq!(
        load(
            folder.write_npy("one.npy", &[2, 5, 3], npyz::Order::Fortran, &turned),
            &CPU
        )
        .unwrap(),
        spins[..30].repeat(3)
    );

    let wrong_shape = folder.write_npy("shape.npy", &[3, 5, 2], npyz::Order::C, &spins[..30]);
    let wrong_value = folder.write_npy("value.npy", &[2, 5, 3], npyz::Order::C, &[2i8; 30]);
    for path in [wrong_shape, wrong_value, folder.write("text.npy", "1 -1")] {
        assert!(matches!(load(path, &CPU), Err(Error::File { .. })));
    }
}
