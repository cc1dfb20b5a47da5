//! `heatbath devices`.

use super::report::{listing, table};
use super::session::Session;
use crate::diagnostics::Check;
use crate::gpu::{AdapterInfo, GpuOptions};
use crate::{EngineOptions, SimdLevel, Stop};
use serde_json::json;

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

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    if options.check {
        return check(options, session);
    }
    let (adapters, simd) = (
        crate::gpu::adapters(),
        SimdLevel::available()
            .iter()
            .map(SimdLevel::to_string)
            .collect::<Vec<_>>(),
    );
    let cpu = crate::Device {
        backend: crate::Backend::Cpu,
        name: format!("CPU ({})", simd[0]),
    };
    let report = listing(&cpu, json!({}), json!({"adapters": adapters, "simd": simd}));
    let row = |adapter: &AdapterInfo| {
        let AdapterInfo {
            number,
            name,
            kind,
            api,
            driver,
            binding_bytes,
            ..
        } = adapter.clone();
        vec![
            number.to_string(),
            name,
            format!("{kind:?}").to_lowercase(),
            api,
            driver,
            format!("{} MiB", binding_bytes >> 20),
        ]
    };
    let header = ["#", "adapter", "kind", "API", "driver", "binding"]
        .map(String::from)
        .into();
    let mut lines = table(
        &std::iter::once(header)
            .chain(adapters.iter().map(row))
            .collect::<Vec<_>>(),
    );
    if adapters.is_empty() {
        lines = vec!["No Vulkan, Metal or DX12 adapter was found; jobs run on the CPU.".into()];
    }
    lines.push(format!("\nCPU: {}", simd.join(", ")));
    session.deliver(options.json, None, &report, &[], || lines)?;
    Ok(Stop::Done)
}

fn check(Options { adapter, json, .. }: Options, session: &Session) -> anyhow::Result<Stop> {
    let settings = json!({"adapter": adapter});
    let (device, checks) = crate::diagnostics::check(&EngineOptions {
        gpu: GpuOptions {
            adapter,
            ..Default::default()
        },
        ..Default::default()
    })?;
    let failed = checks.iter().filter(|check| !check.passed).count();
    let row = |check: &Check| {
        vec![
            if check.passed { "ok" } else { "DIFFERS" }.into(),
            check.name.clone(),
        ]
    };
    let verdict = format!(
        "\n{} of {} checks passed on {}",
        checks.len() - failed,
        checks.len(),
        device.name
    );
    let report = listing(
        &device,
        settings,
        json!({"passed": failed == 0, "checks": checks}),
    );
    session.deliver(json, None, &report, &[], || {
        [
            table(&Vec::from_iter(checks.iter().map(row))),
            vec![verdict],
        ]
        .concat()
    })?;
    anyhow::ensure!(
        failed == 0,
        "{} gives wrong results; use --backend cpu or another adapter",
        device.name
    );
    Ok(Stop::Done)
}
