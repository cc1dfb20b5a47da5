//! Restores a noisy black-and-white picture by Gibbs sampling (Geman and Geman, 1984).
//!
//! The prior is an Ising ferromagnet, so neighbouring pixels tend to agree. A pixel that is wrong with
//! probability p gives its site the field ln((1 - p) / p) / 2. Each pixel then takes the sign that
//! most samples give it.
//!
//! `cargo run --release --example restore -- restored.png` writes the original, the noisy copy and the result.

use heatbath::lattice::{Boundary, Disorder, Lattice, Model, Size, Start, Values};
use heatbath::{Engine, EngineOptions};
use rand::{RngExt, SeedableRng};

const SIDE: usize = 256;
const NOISE: f64 = 0.2;
const COUPLING: f64 = 0.9;

/// A ring beside some bars.
fn original(site: usize) -> i8 {
    let (x, y) = ((site % SIDE) as f64, (site / SIDE) as f64);
    let is_ring = (40.0..70.0).contains(&(x - 90.0).hypot(y - 128.0));
    let is_bar = (180.0..240.0).contains(&x) && y % 48.0 > 28.0;
    if is_ring || is_bar { -1 } else { 1 }
}

fn main() -> anyhow::Result<()> {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let clean: Vec<i8> = (0..SIDE * SIDE).map(original).collect();
    let noisy: Vec<i8> = clean
        .iter()
        .map(|&pixel| {
            if rng.random_bool(NOISE) {
                -pixel
            } else {
                pixel
            }
        })
        .collect();

    let fields = Values::given(
        vec![SIDE, SIDE],
        noisy.iter().map(|&pixel| pixel.into()).collect(),
    )?;
    let disorder = Disorder {
        fields: Some(fields),
        field_scale: ((1.0 - NOISE) / NOISE).ln() / 2.0,
        ..Default::default()
    };
    let size = Size {
        width: SIDE,
        height: SIDE,
        depth: None,
    };
    let model = Model {
        coupling: COUPLING,
        boundary: Boundary::Open,
        disorder,
        ..Model::new(size)
    };
    let mut lattice = Lattice::new(&model, 0..33, 1, &Engine::new(EngineOptions::default())?)?;
    lattice.restart(&Start::Random, 1.0)?;
    lattice.sweep(
        heatbath::Schedule::linear(3.0, 1.0)?
            .temperatures(100)
            .chain([1.0; 100]),
    )?;

    let samples = lattice.spins()?;
    let vote = |site: usize| {
        samples[site..]
            .iter()
            .step_by(SIDE * SIDE)
            .sum::<i8>()
            .signum()
    };
    let restored: Vec<i8> = (0..SIDE * SIDE).map(vote).collect();
    let wrong = |picture: &[i8]| {
        picture.iter().zip(&clean).filter(|(a, b)| a != b).count() as f64 / (SIDE * SIDE) as f64
    };
    println!(
        "wrong pixels: {:.1}% before, {:.2}% after",
        100.0 * wrong(&noisy),
        100.0 * wrong(&restored)
    );

    if let Some(path) = std::env::args().nth(1) {
        let rows = (0..SIDE)
            .flat_map(|y| [&clean, &noisy, &restored].map(|picture| &picture[y * SIDE..][..SIDE]));
        let greys: Vec<u8> = rows
            .flatten()
            .map(|&pixel| if pixel > 0 { 255 } else { 0 })
            .collect();
        png::Encoder::new(std::fs::File::create(path)?, 3 * SIDE as u32, SIDE as u32)
            .write_header()?
            .write_image_data(&greys)?;
    }
    Ok(())
}
