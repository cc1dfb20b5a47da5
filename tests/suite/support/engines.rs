//! Engines and contexts to run on.

use heatbath::gpu::GpuOptions;
use heatbath::{Backend, Context, Control, Engine, EngineOptions, RunOptions, SimdLevel};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub static CPU: LazyLock<Engine> = LazyLock::new(|| cpu(EngineOptions::default()));
/// Tests fail where there is no adapter; scripts/test sets one up.
pub static GPU: LazyLock<Engine> = LazyLock::new(|| gpu(GpuOptions::default(), None));

pub fn cpu(mut options: EngineOptions) -> Engine {
    options.backend = Backend::Cpu;
    Engine::new(options).unwrap()
}

pub fn cpu_in_batches(batch_sweeps: u64) -> Engine {
    let mut options = EngineOptions::default();
    options.batch_sweeps = Some(batch_sweeps);
    cpu(options)
}

pub fn gpu(gpu: GpuOptions, batch_sweeps: Option<u64>) -> Engine {
    let mut options = EngineOptions::default();
    options.backend = Backend::Gpu;
    options.gpu = gpu;
    options.batch_sweeps = batch_sweeps;
    Engine::new(options).unwrap()
}

/// Four engines that between them have every instruction set, each with another thread count and batch size.
/// Each comes with a description.
pub fn cpu_engines() -> Vec<(String, Engine)> {
    let levels = SimdLevel::available().into_iter().cycle();
    let mut engines = Vec::new();
    for (simd, (threads, batch_sweeps)) in levels.zip([(1, 1), (3, 7), (2, 1000), (5, 2)]) {
        let mut options = EngineOptions::default();
        options.simd = Some(simd);
        options.threads = Some(threads);
        options.batch_sweeps = Some(batch_sweeps);
        engines.push((
            format!("{simd}, {threads} threads, batches of {batch_sweeps}"),
            cpu(options),
        ));
    }
    engines
}

/// A context whose clock moves on by `tick` seconds each time that it is read, so that timed jobs are deterministic.
pub fn ticking(engine: &Engine, tick: f64) -> Context {
    let readings = AtomicU64::new(0);
    let clock = move || tick * readings.fetch_add(1, Ordering::Relaxed) as f64;
    Context::with_control(engine, Control::with_clock(clock))
}

pub fn seeded(seed: u64) -> RunOptions {
    let mut run = RunOptions::default();
    run.seed = Some(seed);
    run
}

pub fn run_options(seed: u64, chains: u32, sweeps: u64) -> RunOptions {
    let mut run = seeded(seed);
    run.chains = Some(chains);
    run.sweeps = Some(sweeps);
    run
}
