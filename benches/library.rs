//! Times requests inside one process, with no start-up. benches/features.py gives it one a line, as JSON.

use heatbath::density::{mcmc, minimize};
use heatbath::files::{Request, WithFiles};
use heatbath::game::learn;
use heatbath::lattice::scan;
use heatbath::quadratic::{sample, solve};
use heatbath::{Backend, Context, Engine, EngineOptions, Job, exact, lattice, tsp};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Line {
    command: String,
    source: Value,
    /// The options of the job, of its outputs and of its checkpoints. Each of those takes the ones that it knows.
    options: Value,
}

fn seconds_of<J: WithFiles>(line: &Line, engine: &Engine) -> anyhow::Result<f64> {
    let context = Context::new(engine);
    let mut request = Request::new(
        J::Source::deserialize(&line.source)?,
        J::deserialize(&line.options)?,
    );
    request.outputs = Deserialize::deserialize(&line.options)?;
    request.saving = Deserialize::deserialize(&line.options)?;
    Ok(request.run(&context)?.report.seconds)
}

fn main() -> anyhow::Result<()> {
    let mut options = EngineOptions::default();
    options.backend = Backend::Cpu;
    let engine = Engine::new(options)?;
    for text in std::io::stdin().lines() {
        let line: Line = serde_json::from_str(&text?)?;
        let time = match line.command.as_str() {
            lattice::Job::NAME => seconds_of::<lattice::Job>,
            scan::Job::NAME => seconds_of::<scan::Job>,
            tsp::Job::NAME => seconds_of::<tsp::Job>,
            solve::Job::NAME => seconds_of::<solve::Job>,
            sample::Job::NAME => seconds_of::<sample::Job>,
            mcmc::Job::NAME => seconds_of::<mcmc::Job>,
            minimize::Job::NAME => seconds_of::<minimize::Job>,
            learn::Job::NAME => seconds_of::<learn::Job>,
            exact::Job::NAME => seconds_of::<exact::Job>,
            other => anyhow::bail!("there is no job {other}"),
        };
        println!("{}", time(&line, &engine)?);
    }
    Ok(())
}
