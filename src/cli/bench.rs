//! `heatbath bench`.

use super::options::Hardware;
use super::report::{listing, table};
use super::session::Session;
use crate::diagnostics::{Throughput, bench};
use crate::gpu::GpuOptions;
use crate::{Backend, Engine, EngineOptions, Stop};
use serde_json::json;

/// Measure every kernel's throughput on every backend present
#[derive(clap::Args)]
#[command(after_help = "Example:\n  heatbath bench --backend cpu --threads 1")]
pub struct Options {
    /// Time given to each kernel on each backend
    #[arg(long, default_value_t = 0.5)]
    seconds: f64,
    /// Print one JSON object in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(
    Options {
        seconds,
        json,
        hardware,
    }: Options,
    session: &Session,
) -> anyhow::Result<Stop> {
    let control = session.catch_interrupts()?;
    let mut rows = Vec::new();
    for options in backends(hardware.options()) {
        rows.extend(bench(&Engine::new(options)?, seconds, control)?);
    }
    let warnings = Vec::from_iter(
        rows.iter()
            .any(|row| row.software)
            .then(|| "a software adapter's speed says nothing about a GPU".into()),
    );
    if let Some(last) = rows.last() {
        let report = listing(
            &last.device,
            json!({"seconds": seconds}),
            json!({"warnings": warnings, "kernels": rows}),
        );
        session.deliver(json, None, &report, &warnings, || summary(&rows))?;
    }
    Ok(if control.is_interrupted() {
        Stop::Interrupted
    } else {
        Stop::Done
    })
}

/// The one backend asked for or, under `auto`, the CPU and each adapter.
fn backends(asked: EngineOptions) -> Vec<EngineOptions> {
    if asked.backend != Backend::Auto {
        return vec![asked];
    }
    let on = |backend, adapter| EngineOptions {
        backend,
        gpu: GpuOptions {
            adapter,
            ..Default::default()
        },
        ..asked.clone()
    };
    let all = || {
        crate::gpu::adapters()
            .iter()
            .map(|adapter| adapter.number.to_string())
            .collect()
    };
    let adapters = asked
        .gpu
        .adapter
        .clone()
        .map_or_else(all, |adapter| vec![adapter]);
    std::iter::once(on(Backend::Cpu, None))
        .chain(
            adapters
                .into_iter()
                .map(|adapter| on(Backend::Gpu, Some(adapter))),
        )
        .collect()
}

fn summary(rows: &[Throughput]) -> Vec<String> {
    let cells = |row: &Throughput| {
        let rate = match row.unit {
            "updates" => format!("{:9.2} updates/ns", row.rate / 1e9),
            unit => format!("{:9.1} million {unit}/s", row.rate / 1e6),
        };
        let device = format!(
            "{}{}",
            row.device.name,
            if row.software { " [software]" } else { "" }
        );
        vec![row.kernel.into(), row.workload.clone(), rate, device]
    };
    let header = ["kernel", "chains", "     rate", "device"]
        .map(String::from)
        .into();
    table(
        &std::iter::once(header)
            .chain(rows.iter().map(cells))
            .collect::<Vec<_>>(),
    )
}
