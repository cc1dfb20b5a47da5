//! `heatbath bench`.

use super::options::Hardware;
use super::terminal::{Style, Terminal};
use crate::Stop;

/// Measure every kernel's throughput on every backend present
#[derive(clap::Args)]
#[command(after_help = "Example:\n  heatbath bench --backend cpu --threads 1")]
pub struct Options {
    /// Time given to each kernel on each backend
    #[arg(long, default_value_t = crate::diagnostics::BENCH_SECONDS)]
    seconds: f64,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(options: Options, terminal: &Terminal) -> anyhow::Result<Stop> {
    let control = terminal.catch_interrupts()?;
    let listing =
        crate::diagnostics::bench(&options.hardware.options(), options.seconds, &control)?;
    terminal.print_listing(&listing, Style::of_flag(options.json))?;
    Ok(if control.is_interrupted() {
        Stop::Interrupted
    } else {
        Stop::Done
    })
}
