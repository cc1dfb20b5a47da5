//! Restores a noisy black-and-white picture by Gibbs sampling (Geman and Geman, 1984).
//!
//! The prior is an Ising ferromagnet, so neighbouring pixels tend to agree. A pixel that is wrong with
//! probability p gives its site the field ln((1 - p) / p) / 2. Each pixel then takes the sign that
//! most samples give it.
//!
//! `cargo run --release --example restore -- restored.png` writes the original, the noisy copy and the result.

use heatbath::lattice::{Boundary, Lattice, Model, Size, Start, Values};
use heatbath::{Engine, EngineOptions, Rule, Schedule};
use image::{GrayImage, Luma};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const SIDE: usize = 256;
const PIXELS: usize = SIDE * SIDE;
/// The probability that a pixel is wrong.
const NOISE: f64 = 0.2;
const COUPLING: f64 = 0.9;
/// An odd number of samples leaves no tie.
const SAMPLES: u32 = 33;
const SEED: u64 = 1;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let clean: Vec<i8> = (0..PIXELS).map(original_pixel).collect();
    let noisy = with_noise(&clean);
    let restored = restore(&noisy)?;
    println!(
        "wrong pixels: {:.1}% before, {:.2}% after",
        percent_wrong(&noisy, &clean),
        percent_wrong(&restored, &clean)
    );
    if let Some(path) = std::env::args().nth(1) {
        side_by_side(&[&clean, &noisy, &restored]).save(path)?;
    }
    Ok(())
}

/// A black ring beside some black bars. Black is -1, and white is +1.
fn original_pixel(site: usize) -> i8 {
    let x = (site % SIDE) as f64;
    let y = (site / SIDE) as f64;
    let is_ring = (40.0..70.0).contains(&(x - 90.0).hypot(y - 128.0));
    let is_bar = (180.0..240.0).contains(&x) && y % 48.0 > 28.0;
    if is_ring || is_bar { -1 } else { 1 }
}

fn with_noise(clean: &[i8]) -> Vec<i8> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(SEED);
    let mut noisy = clean.to_vec();
    for pixel in &mut noisy {
        if rng.random_bool(NOISE) {
            *pixel = -*pixel;
        }
    }
    noisy
}

fn restore(noisy: &[i8]) -> heatbath::Result<Vec<i8>> {
    let fields = noisy.iter().map(|&pixel| f64::from(pixel)).collect();
    let mut model = Model::new(Size::two_dimensional(SIDE, SIDE));
    model.coupling = COUPLING;
    model.boundary = Boundary::Open;
    model.disorder.fields = Some(Values::given(vec![SIDE, SIDE], fields)?);
    model.disorder.field_scale = ((1.0 - NOISE) / NOISE).ln() / 2.0;

    // The posterior is the distribution at T = 1. Cooling down to it keeps chains from sticking.
    let engine = Engine::new(EngineOptions::default())?;
    let mut lattice = Lattice::new(&model, Rule::Gibbs, 0..SAMPLES, SEED, &engine)?;
    lattice.restart(&Start::Random, 1.0)?;
    lattice.sweep(Schedule::linear(3.0, 1.0)?.temperatures(100))?;
    lattice.sweep([1.0; 100])?;

    let mut votes = vec![0i8; PIXELS];
    for sample in lattice.spins()?.chunks(PIXELS) {
        for (vote, spin) in votes.iter_mut().zip(sample) {
            *vote += spin;
        }
    }
    Ok(votes.into_iter().map(i8::signum).collect())
}

fn percent_wrong(picture: &[i8], clean: &[i8]) -> f64 {
    let wrong = picture.iter().zip(clean).filter(|(a, b)| a != b).count();
    100.0 * wrong as f64 / PIXELS as f64
}

fn side_by_side(pictures: &[&[i8]]) -> GrayImage {
    let width = (pictures.len() * SIDE) as u32;
    GrayImage::from_fn(width, SIDE as u32, |x, y| {
        let picture = pictures[x as usize / SIDE];
        let pixel = picture[y as usize * SIDE + x as usize % SIDE];
        Luma([if pixel > 0 { 255 } else { 0 }])
    })
}
