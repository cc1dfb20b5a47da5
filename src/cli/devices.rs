//! `heatbath devices`.

use super::report::table;
use super::session::Session;
use heatbath::gpu::{AdapterInfo, GpuOptions};
use heatbath::{EngineOptions, SimdLevel, Stop};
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
    let (adapters, simd) =
        (heatbath::gpu::adapters(), SimdLevel::available().iter().map(SimdLevel::to_string).collect::<Vec<_>>());
    if options.json {
        let cpu = heatbath::Device { backend: heatbath::Backend::Cpu, name: format!("CPU ({})", simd[0]) };
        session.print_listing(&cpu, json!({}), json!({"adapters": adapters, "simd": simd}))?;
        return Ok(Stop::Done);
    }
    let row = |adapter: &AdapterInfo| {
        let AdapterInfo { number, name, kind, api, driver, binding_bytes, .. } = adapter.clone();
        vec![
            number.to_string(),
            name,
            format!("{kind:?}").to_lowercase(),
            api,
            driver,
            format!("{} MiB", binding_bytes >> 20),
        ]
    };
    let header = ["#", "adapter", "kind", "API", "driver", "binding"].map(String::from).into();
    let mut lines = table(&std::iter::once(header).chain(adapters.iter().map(row)).collect::<Vec<_>>());
    if adapters.is_empty() {
        lines = vec!["No Vulkan, Metal or DX12 adapter was found; jobs run on the CPU.".into()];
    }
    lines.push(format!("\nCPU: {}", simd.join(", ")));
    session.print(&lines, &[])?;
    Ok(Stop::Done)
}

fn check(Options { adapter, json, .. }: Options, session: &Session) -> anyhow::Result<Stop> {
    let settings = json!({"adapter": adapter});
    let (device, checks) = heatbath::diagnostics::check(&EngineOptions {
        gpu: GpuOptions { adapter, ..Default::default() },
        ..Default::default()
    })?;
    let failed = checks.iter().filter(|check| !check.passed).count();
    if json {
        session.print_listing(&device, settings, json!({"passed": failed == 0, "checks": checks}))?;
    } else {
        let rows: Vec<_> = checks
            .iter()
            .map(|check| vec![if check.passed { "ok" } else { "DIFFERS" }.into(), check.name.clone()])
            .collect();
        let verdict = format!("\n{} of {} checks passed on {}", checks.len() - failed, checks.len(), device.name);
        session.print(&[table(&rows), vec![verdict]].concat(), &[])?;
    }
    anyhow::ensure!(failed == 0, "{} gives wrong results; use --backend cpu or another adapter", device.name);
    Ok(Stop::Done)
}
