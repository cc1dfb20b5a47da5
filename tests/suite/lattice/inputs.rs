//! Bonds, fields and first states, from memory and from files.

use super::models::*;
use crate::support::*;
use heatbath::files::Paths;
use heatbath::files::lattice::{Shape, Sides, Source};
use heatbath::lattice::{Boundary, Given, Lattice, Model, Spins, Start, Values};
use heatbath::{Context, Engine, Error, Job as _, Result, Rule};
use image::{GrayImage, Luma};
use npyz::Order;
use std::path::Path;

fn naming<T: std::str::FromStr<Err: std::fmt::Debug>>(path: &Path) -> T {
    path.to_str().unwrap().parse().unwrap()
}

fn model_of(source: &Source) -> Result<Model> {
    source.model(Sides::One(Source::DEFAULT_SIDE), &mut Paths::default())
}

/// The spins of three chains of a 3x5x2 lattice that have this start.
fn spins_from(mut start: Start, engine: &Engine) -> Result<Vec<i8>> {
    let mut model = plain("3x5x2");
    model.boundary = Boundary::Open;
    Paths::default().load_start(&mut start)?;
    let mut lattice = Lattice::new(&model, Rule::Gibbs, 31..34, 1, engine)?;
    lattice.restart(&start, 0.0)?;
    lattice.spins()
}

#[test]
fn a_start_comes_back_as_it_went_in() {
    let folder = Folder::new();
    let spins = irregular_spins(90);
    let in_memory = Start::given(vec![3, 2, 5, 3], &spins).unwrap();
    let in_file: Start = naming(&folder.write_npy("each.npy", &[3, 2, 5, 3], Order::C, &spins));
    for engine in [&*CPU, &*GPU] {
        assert_eq!(spins_from(in_memory.clone(), engine).unwrap(), spins);
        assert_eq!(spins_from(in_file.clone(), engine).unwrap(), spins);
    }

    // In Fortran's order z varies fastest. Down is 0 here.
    let site_at = |at: usize| at % 2 * 15 + at / 2 % 5 * 3 + at / 10;
    let turned: Vec<f32> = (0..30)
        .map(|at| f32::from(spins[site_at(at)] > 0))
        .collect();
    let one = folder.write_npy("one.npy", &[2, 5, 3], Order::Fortran, &turned);
    assert_eq!(
        spins_from(naming(&one), &CPU).unwrap(),
        spins[..30].repeat(3)
    );
}

#[test]
fn a_start_of_another_shape_or_of_other_numbers_is_refused() {
    let folder = Folder::new();
    let wrong_shape = folder.write_npy("shape.npy", &[3, 5, 2], Order::C, &[1i8; 30]);
    let error = spins_from(naming(&wrong_shape), &CPU).unwrap_err();
    assert!(error.is_bad_input() && error.to_string().contains("shape.npy has shape [3, 5, 2]"));

    let wrong_value = folder.write_npy("value.npy", &[2, 5, 3], Order::C, &[2i8; 30]);
    for path in [wrong_value, folder.write("text.npy", "1 -1")] {
        assert!(matches!(
            spins_from(naming(&path), &CPU),
            Err(Error::File { .. })
        ));
    }
    let error = Start::given(vec![2, 2], &[1, -1, 0, 1]).unwrap_err();
    assert!(error.to_string().contains("holds 0 at [1, 0]"), "{error}");
    assert!(Start::given(vec![2, 2], &[1, -1, 1]).is_err());
}

#[test]
fn a_plane_start_sets_the_size() {
    let mut request = request("1", job_at(0.0, run_options(1, 1, 1)));
    request.source.size = None;
    request.job.start = Start::given(vec![4, 6], &[1; 24]).unwrap();
    let report = request.run(&Context::new(&CPU)).unwrap().report;
    assert_eq!(report.model_settings.size.to_string(), "6x4");
}

#[test]
fn arrays_and_pictures_give_their_couplings_and_fields() {
    let folder = Folder::new();
    let stripes = image::RgbImage::from_fn(4, 3, |x, _| image::Rgb([[255, 0][x as usize % 2]; 3]));
    stripes.save(folder.path("h.PNG")).unwrap();
    let mut source = Source::default();
    source.fields = Some(naming(&folder.path("h.PNG")));
    source.field_scale = 2.0;
    source.field = 0.5;

    let numbers: Vec<f64> = (0..24).map(f64::from).collect();
    let interleaved: Vec<f64> = (0..24).map(|at| numbers[at % 2 * 12 + at / 2]).collect();
    let expected = [numbers.clone(), [2.5, -1.5].repeat(6)].concat();
    for bonds in [
        naming(&folder.write_npy("first.npy", &[2, 3, 4], Order::C, &numbers)),
        naming(&folder.write_npy("last.npy", &[3, 4, 2], Order::C, &interleaved)),
        Values::given(vec![2, 3, 4], numbers.clone()).unwrap(),
    ] {
        source.bonds = Some(bonds);
        let mut model = model_of(&source).unwrap();
        assert_eq!(model.weights(0).unwrap(), expected);
        model.size = "3x4".parse().unwrap();
        let error = model.weights(0).unwrap_err();
        assert!(error.to_string().contains("calls for [4, 3]"), "{error}");
    }
}

#[test]
fn a_jpeg_gives_bonds_and_fields() {
    let folder = Folder::new();
    // JPEG codes blocks of 8 x 8 pixels, and keeps a uniform one almost exactly.
    let halves = GrayImage::from_fn(16, 8, |x, _| Luma([if x < 8 { 0 } else { 255 }]));
    for name in ["a.jpg", "b.JPEG"] {
        halves.save(folder.path(name)).unwrap();
        let mut source = Source::default();
        source.bonds = Some(naming(&folder.path(name)));
        source.fields = source.bonds.clone();
        let weights = model_of(&source).unwrap().weights(0).unwrap();
        assert_eq!(weights.len(), 3 * 16 * 8);
        for (index, weight) in weights.iter().enumerate() {
            let expected = if index % 16 < 8 { -1.0 } else { 1.0 };
            assert!(
                (weight - expected).abs() < 0.02,
                "{name}: {weight} at {index}"
            );
        }
    }
    let report = run_json(
        &folder,
        "lattice --fields a.jpg --temperature 1 --sweeps 10",
    );
    assert_eq!(report["settings"]["size"], "16x8");
}

#[test]
fn the_input_hash_is_that_of_the_numbers_wherever_they_came_from() {
    let folder = Folder::new();
    let hash_of = |fields: Values| {
        let mut source = Source::default();
        source.fields = Some(fields);
        let model = model_of(&source).unwrap();
        run(&job_at(1.0, run_options(1, 1, 1)), &model).input_hash
    };
    let in_file = hash_of(naming(&folder.write_npy(
        "a.npy",
        &[2, 2],
        Order::C,
        &[0.5; 4],
    )));
    assert_eq!(
        hash_of(Values::given(vec![2, 2], vec![0.5; 4]).unwrap()),
        in_file
    );
    assert_ne!(
        hash_of(Values::given(vec![2, 2], vec![0.25; 4]).unwrap()),
        in_file
    );
}

#[test]
fn a_job_refuses_a_file_that_has_not_been_read() {
    let context = Context::new(&CPU);
    let mut job = job_at(1.0, run_options(1, 1, 1));
    let error = job.run(&glass("4", "a.npy"), &context).unwrap_err();
    assert_eq!(error.to_string(), "`bonds`: a.npy has not been read");
    job.start = "b.npy".parse().unwrap();
    let error = job.run(&plain("4"), &context).unwrap_err();
    assert_eq!(error.to_string(), "`start`: b.npy has not been read");
}

#[test]
fn a_source_settles_the_size_and_the_chains() {
    let mut source: Source =
        serde_json::from_str(r#"{"size": 4, "geometry": "cubic", "bonds": "pm"}"#).unwrap();
    assert_eq!(source.geometry, Shape::Cubic);
    assert_eq!(model_of(&source).unwrap().size.to_string(), "4x4x4");
    assert_eq!(source.chains(None).unwrap(), None);
    for (samples, chains) in [(1, 8), (5, 10)] {
        source.disorder_samples = Some(samples);
        assert_eq!(source.chains(None).unwrap(), Some(chains));
    }
    assert!(source.chains(Some(10)).is_err());
    source.size = Some("4x4".parse().unwrap());
    assert!(model_of(&source).is_err());
    assert!(serde_json::from_str::<Source>(r#"{"bonds": "pn"}"#).is_err());
}

#[test]
fn damaged_arrays_and_pictures_are_refused() {
    let folder = Folder::new();
    let picture = GrayImage::from_raw(2, 2, vec![0, 255, 9, 99]).unwrap();
    picture.save(folder.path("a.png")).unwrap();
    let samples = [
        ("a.npy", &npy_matrix()[..]),
        ("a.png", &folder.read("a.png")),
    ];
    fuzz(&samples, |path| Given::read(path).map(drop));

    folder.write_npy("start.npy", &[4, 4], Order::C, &irregular_spins(16));
    fuzz(&[("start.npy", &folder.read("start.npy"))], |path| {
        Spins::read(path).map(drop)
    });
}
