//! Writes random words for ever, to feed a battery of statistical tests.
//!
//! `cargo run --release --example random_words sites | dieharder -g 200 -a`

use heatbath::diagnostics::{Neighbours, random_words};
use std::io::Write;

fn main() -> anyhow::Result<()> {
    let neighbours = match std::env::args().nth(1).as_deref() {
        Some("sites") => Neighbours::Sites,
        Some("chains") => Neighbours::Chains,
        Some("sweeps") => Neighbours::Sweeps,
        Some("seeds") => Neighbours::Seeds,
        _ => anyhow::bail!("give sites, chains, sweeps or seeds"),
    };
    let mut out = std::io::stdout().lock();
    for block in 0.. {
        let words = random_words(neighbours, block);
        // The reader ends the run by closing the pipe.
        if out.write_all(bytemuck::cast_slice(&words)).is_err() {
            break;
        }
    }
    Ok(())
}
