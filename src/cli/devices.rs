//! `heatbath devices`.

use super::terminal::{Style, Terminal};
use crate::gpu::GpuOptions;
use crate::{Stop, diagnostics};

/// List the adapters, or prove one right
#[derive(clap::Args)]
#[command(after_help = "Example:\n  heatbath devices --check --adapter 0")]
pub struct Options {
    /// Run every kernel on one adapter, and compare the bits with the CPU backend's
    #[arg(long)]
    check: bool,
    /// The adapter to check: part of its name, or its number [default: the best]
    #[arg(long, value_name = "NAME", requires = "check")]
    adapter: Option<String>,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, terminal: &Terminal) -> anyhow::Result<Stop> {
    let style = Style::of_flag(options.json);
    if !options.check {
        terminal.print_listing(&diagnostics::devices(), style)?;
        return Ok(Stop::Done);
    }
    let listing = diagnostics::check(&GpuOptions {
        adapter: options.adapter,
        ..GpuOptions::default()
    })?;
    terminal.print_listing(&listing, style)?;
    anyhow::ensure!(
        listing.results.passed,
        "{} gives wrong results; use --backend cpu or another adapter",
        listing.device.name
    );
    Ok(Stop::Done)
}
