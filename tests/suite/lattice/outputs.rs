//! Pictures, movies, arrays and traces hold the spins that the run had.

use super::models::*;
use super::oracle;
use crate::support::*;
use heatbath::files::Request;
use heatbath::lattice::{Boundary, Job, Report, Start};
use heatbath::{Array, Context, Engine};
use std::io::Cursor;

/// Two chains of an open lattice, whose last state goes to a.png and a.npy.
fn writing_last_state(size: &str, folder: &Folder) -> Request<Job> {
    let mut job = Job::default();
    job.run = run_options(1, 2, 30);
    let mut request = request(size, job);
    request.source.boundary = Boundary::Open;
    request.outputs.snapshot = Some(folder.path("a.png"));
    request.outputs.output = Some(folder.path("a.npy"));
    request
}

fn deliver(request: Request<Job>, engine: &Engine) -> Report {
    request.run(&Context::new(engine)).unwrap().report
}

fn read_npy(folder: &Folder, name: &str) -> Array<i8> {
    let file = npyz::NpyFile::new(Cursor::new(folder.read(name))).unwrap();
    let shape = file.shape().iter().map(|&side| side as usize).collect();
    Array::new(shape, file.into_vec().unwrap()).unwrap()
}

/// The frames of a PNG file, each height x width with a grey byte a pixel.
fn read_png(folder: &Folder, name: &str) -> Vec<Array<u8>> {
    let mut decoder = png::Decoder::new(Cursor::new(folder.read(name)));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let mut frames = Vec::new();
    while let Ok(frame) = reader.next_frame(&mut pixels) {
        let shape = vec![frame.height as usize, frame.width as usize];
        frames.push(Array::new(shape, pixels.clone()).unwrap());
    }
    frames
}

fn shade(spin: i8) -> u8 {
    if spin > 0 { 255 } else { 0 }
}

#[test]
fn a_snapshot_shows_the_first_chain_and_the_trace_ends_on_it() {
    const SITES: usize = 101 * 135;
    for engine in [&*CPU, &*GPU] {
        let folder = Folder::new();
        let mut request = writing_last_state("101x135", &folder);
        request.job.measure_every = Some(5);
        request.outputs.trace = Some(folder.path("a.csv"));
        request.outputs.snapshot_every = Some(15);
        request.keep.states = true;
        let report = deliver(request, engine);
        assert_eq!(
            folder.names(),
            ["a-15.png", "a-30.png", "a.csv", "a.npy", "a.png"]
        );

        let states = read_npy(&folder, "a.npy");
        assert_eq!(states.shape(), [2, 135, 101]);
        assert!(report.states.as_ref() == Some(&states));
        let shades = states.values()[..SITES]
            .iter()
            .copied()
            .map(shade)
            .collect();
        let picture = [Array::new(vec![135, 101], shades).unwrap()];
        assert!(read_png(&folder, "a.png") == picture);
        assert!(read_png(&folder, "a-30.png") == picture);
        assert!(read_png(&folder, "a-15.png") != picture);

        let trace = csv_rows(&folder.path("a.csv"));
        let sweeps: Vec<&String> = trace.iter().map(|row| &row[0]).collect();
        assert_eq!(sweeps, ["5", "10", "15", "20", "25", "30"]);
        let chains = states.values().chunks(SITES);
        let energy: f64 = chains
            .map(|spins| oracle::energy(&report.model_settings, spins))
            .sum();
        let traced: f64 = trace[5][2].parse().unwrap();
        assert!((traced - energy / (2 * SITES) as f64).abs() < 1e-12);
    }
}

#[test]
fn a_view_crops_scales_and_slices() {
    let folder = Folder::new();
    let mut request = writing_last_state("40x70x5", &folder);
    request.outputs.view.crop = Some("3,5,20,10".parse().unwrap());
    request.outputs.view.scale = Some(4);
    request.outputs.view.slice = Some(2);
    deliver(request, &CPU);
    let states = read_npy(&folder, "a.npy");
    assert_eq!(states.shape(), [2, 5, 70, 40]);

    let plane = &states.values()[2 * 70 * 40..];
    let mut greys = Vec::new();
    for rows in [5..9, 9..13, 13..15] {
        for left in (3..23).step_by(4) {
            let block: Vec<f64> = rows
                .clone()
                .flat_map(|y| &plane[y * 40 + left..][..4])
                .map(|&spin| f64::from(shade(spin)))
                .collect();
            greys.push(mean_of(&block).mean.round() as u8);
        }
    }
    assert_eq!(
        read_png(&folder, "a.png"),
        [Array::new(vec![3, 5], greys).unwrap()]
    );
}

#[test]
fn a_movie_has_the_start_and_ends_on_the_last_state() {
    let folder = Folder::new();
    for name in ["movie.gif", "movie.png"] {
        let mut request = writing_last_state("75x50", &folder);
        request.job.start = Start::Up;
        request.outputs.movie = Some(folder.path(name));
        request.outputs.movie_every = Some(10);
        deliver(request, &CPU);
    }
    let frames = read_png(&folder, "movie.png");
    assert_eq!(frames.len(), 4);
    assert!(frames[0].values().iter().all(|&grey| grey == 255));
    assert!(frames[3..] == read_png(&folder, "a.png"));

    let gif = gif::Decoder::new(Cursor::new(folder.read("movie.gif"))).unwrap();
    let gif_frames: Vec<_> = gif.into_iter().map(Result::unwrap).collect();
    assert_eq!(gif_frames.len(), frames.len());
    for (gif_frame, frame) in gif_frames.iter().zip(&frames) {
        let greys = gif_frame.buffer.iter().map(|index| 255 * index);
        assert!(greys.eq(frame.values().iter().copied()));
    }
}

#[test]
fn tables_hold_the_reported_correlations_and_domain_sizes() {
    let folder = Folder::new();
    let mut request = request("32", job_at(4.0, run_options(1, 1, 10)));
    request.outputs.correlation = Some(folder.path("correlation.csv"));
    request.outputs.domains = Some(folder.path("domains.csv"));
    request.outputs.plot = Some(folder.path("a.svg"));
    let results = deliver(request, &CPU).results;

    let rows = csv_rows(&folder.path("correlation.csv"));
    let function = results.correlations.unwrap().correlation;
    assert_eq!(rows.len(), 17);
    for (row, point) in rows.iter().zip(function) {
        assert_eq!(
            row[..2],
            [point.distance.to_string(), point.value.mean.to_string()]
        );
    }
    let rows = csv_rows(&folder.path("domains.csv"));
    assert_eq!(rows.len(), 8);
    for (row, size) in rows.iter().zip(results.domain_sizes.unwrap()) {
        assert_eq!(*row, [size.sweep.to_string(), size.domain_size.to_string()]);
    }
    assert!(
        String::from_utf8(folder.read("a.svg"))
            .unwrap()
            .contains("domain size")
    );
}

#[test]
fn options_of_pictures_need_a_picture() {
    let plain = request("8", job_at(2.0, run_options(1, 1, 10)));
    let refusal = |request: Request<Job>| {
        let error = request.run(&Context::new(&CPU)).err().unwrap();
        error.to_string()
    };
    let mut request = plain.clone();
    request.outputs.snapshot_every = Some(5);
    assert_eq!(refusal(request), "`snapshot_every` needs `snapshot`");
    let mut request = plain.clone();
    request.outputs.movie_every = Some(5);
    assert_eq!(refusal(request), "`movie_every` needs `movie`");
    let mut request = plain;
    request.outputs.view.scale = Some(2);
    assert_eq!(refusal(request), "`snapshot_scale` needs `snapshot`");
}

#[test]
fn a_timed_movie_leaves_half_the_time_to_sweeps_and_keeps_its_frames_evenly_spaced() {
    // Encoding 200 frames would take over 0.17 s.
    const LIMIT: f64 = 0.05;
    const TICK: f64 = 1e-5;
    let folder = Folder::new();
    let engine = cpu_in_batches(1);
    let mut job = Job::default();
    job.run = seeded(1);
    job.run.time_limit = Some(LIMIT);
    let mut timed = request("512", job);
    let plain = timed.clone().run(&ticking(&engine, TICK)).unwrap().report;
    timed.outputs.movie = Some(folder.path("timed.png"));
    let filmed = timed.run(&ticking(&engine, TICK)).unwrap().report;
    let share = filmed.sweeps_done as f64 / plain.sweeps_done as f64;
    assert!((0.45..0.55).contains(&share), "{share}");

    let frames = read_png(&folder, "timed.png");
    assert!((15..=29).contains(&frames.len()), "{}", frames.len());
    // The movie is that of the same run with the interval given.
    let intervals = frames.len() as u64 - 1;
    let candidates = filmed.sweeps_done / (intervals + 1) + 1..=filmed.sweeps_done / intervals;
    let mut repeated = request("512", filmed.settings.clone());
    repeated.outputs.movie = Some(folder.path("repeated.png"));
    let mut is_matched = false;
    for every in candidates {
        repeated.outputs.movie_every = Some(every);
        deliver(repeated.clone(), &CPU);
        is_matched |= folder.read("repeated.png") == folder.read("timed.png");
    }
    assert!(is_matched);
}

#[test]
fn a_time_limit_leaves_a_snapshot_the_time_that_its_pixels_take() {
    let folder = Folder::new();
    let mut job = Job::default();
    job.run = seeded(1);
    job.run.time_limit = Some(0.01);
    let mut timed = request("1024", job);
    timed.outputs.snapshot = Some(folder.path("a.png"));
    let seconds = |request: Request<Job>| {
        let context = ticking(&cpu_in_batches(1), 1e-5);
        request.run(&context).unwrap().report.seconds
    };
    // A million pixels of noise take 3.8 ms.
    assert!((seconds(timed.clone()) - 0.0062).abs() < 3e-4);
    timed.outputs.view.crop = Some("0,0,16,16".parse().unwrap());
    assert!((seconds(timed) - 0.01).abs() < 3e-4);
}
