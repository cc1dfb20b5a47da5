//! Draws from a density, by Metropolis-Hastings and Gibbs sampling on many chains.

mod burn_in;
mod collector;
mod fault;
mod job;
mod ladder;
mod marginal;
mod moments;
mod sampler;
mod state;
mod write;

pub use job::{Draws, Job, Report, Settings, Summary};

use super::model::Model;
use super::moves::{Goal, Recipe};
use super::population::MAX_CHAINS;
use crate::error::require;
use crate::files::output::Outputs;
use crate::run::{Plan, drive};
use crate::{Control, Engine, Result, Rule, Schedule, Stop};
use sampler::Sampler;

impl Job {
    fn validate(&self, model: &Model, rule: Rule) -> Result<()> {
        self.run.validate()?;
        require!(
            !model.is_cost,
            "this model has a cost; `minimize` takes those"
        );
        require!(
            self.run.schedule.is_none() && self.run.target.is_none(),
            "mcmc takes no temperature, schedule or target"
        );
        require!(
            self.run
                .chains
                .is_none_or(|chains| chains as usize <= MAX_CHAINS),
            "--chains is at most {MAX_CHAINS}"
        );
        require!(
            self.samples
                .is_none_or(|samples| (1..=1 << 32).contains(&samples)),
            "--samples must be between 1 and 2^32"
        );
        require!(
            self.thin.is_none_or(|thin| (1..=1 << 32).contains(&thin)),
            "--thin must be between 1 and 2^32"
        );
        require!(
            self.burn_in
                .is_none_or(|burn_in| burn_in < self.run.sweeps.unwrap_or(1 << 52)),
            "--burn-in must be less than --sweeps"
        );
        require!(
            rule == Rule::Gibbs || model.energy.is_some(),
            "--rule metropolis needs a log_density"
        );
        require!(
            self.tempering != Some(true) || rule == Rule::Metropolis || !model.has_conditionals(),
            "conditionals cannot be tempered; add --rule metropolis"
        );
        Ok(())
    }
}

/// Runs a job and writes its files. An interrupted job delivers its draws so far.
pub fn run(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(model, job, engine, control))
}

fn run_here(model: &Model, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    let is_gibbs = model.has_conditionals() || !model.blocks.is_empty();
    let rule = job.rule.unwrap_or(if is_gibbs {
        Rule::Gibbs
    } else {
        Rule::Metropolis
    });
    job.validate(model, rule)?;
    let files = Outputs::check([&job.output, &job.trace, &job.plot], &["csv", "npy"])?;
    control.keep_apart(&model.inputs(), &files.all())?;
    let (mut sampler, from) = Sampler::new(
        model,
        job,
        Recipe {
            rule,
            scan: job.scan,
            goal: Goal::Sample,
        },
        engine,
        control,
    )?;

    // Ranking the draws, and writing them, come after the sampling.
    let numbers = (sampler.samples() * model.variables.len() as u64) as f64;
    let closing = 0.06 * f64::from(model.has_conditionals())
        + numbers * (1.5e-7 + 1e-7 * f64::from(files.output.is_some()))
        + 0.2 * f64::from(files.plot.is_some());
    let closing = job
        .run
        .time_limit
        .map_or(0.0, |limit| closing.min(limit / 2.0));
    let (schedule, deadline) = (Schedule::constant(1.0)?, job.run.deadline(control, closing));
    let outcome = drive(
        &mut sampler,
        &Plan {
            phase: "sampling",
            schedule,
            sweeps: job.run.sweeps,
            deadline,
            from,
        },
        engine,
        control,
    )?;

    let mut report = sampler.report(outcome.done)?;
    report.stop = if outcome.stop == Stop::Interrupted {
        Stop::Interrupted
    } else {
        Stop::Done
    };
    write::all(&files, &report)?;
    report.warnings.extend(job.run.overrun(control));
    Ok(report)
}
