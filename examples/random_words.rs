//! Writes random words for ever: `cargo run --release --example random_words sites | dieharder -g 200 -a`.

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
    // The reader ends it, by closing the pipe.
    (0..).find(|&block| {
        std::io::stdout()
            .write_all(bytemuck::cast_slice(&random_words(neighbours, block)))
            .is_err()
    });
    Ok(())
}
