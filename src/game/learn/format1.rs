//! The identity of a job in a checkpoint of format 1. The state in such a checkpoint has the present shape, with the
//! trace as one more field.

use super::options::Job;
use crate::game::model::Game;
use crate::run::{Format1Run, format_1_digest};
use crate::{Result, RunOptions};
use serde::Serialize;

#[derive(Serialize)]
struct Agent<'a> {
    name: &'a str,
    actions: &'a [String],
    scope: &'a [usize],
    payoffs: &'a [f64],
}

/// `c` is the job's exponent with its default resolved.
pub(super) fn digest(job: &Job, game: &Game, c: f64) -> Result<u64> {
    let mut agents = Vec::new();
    for agent in game.agents() {
        agents.push(Agent {
            name: &agent.name,
            actions: &agent.actions,
            scope: &agent.scope,
            payoffs: &agent.payoffs,
        });
    }
    let identity = (
        "learn",
        agents,
        job.given_epsilons(),
        c,
        job.burn_in,
        job.measure_every,
    );
    let run = RunOptions {
        sweeps: job.given_steps(),
        ..job.run.clone()
    };
    let options = Format1Run {
        run: &run,
        schedule: job.schedule.as_ref(),
        target: None,
    };
    format_1_digest(&identity, options)
}
