//! The commands that run a job. Each file maps one command's flags to a request.

mod exact;
mod formula_model;
mod lattice;
mod lattice_model;
mod learn;
mod mcmc;
mod minimize;
mod quadratic_model;
mod sample;
mod scan;
mod solve;
mod tsp;

use super::invocation::Invocation;
use crate::Result;

#[derive(clap::Parser)]
#[allow(clippy::large_enum_variant, reason = "there is one in a process")]
pub enum JobCommand {
    Lattice(lattice::Options),
    Scan(scan::Options),
    Tsp(tsp::Options),
    Solve(solve::Options),
    Sample(sample::Options),
    Mcmc(mcmc::Options),
    Minimize(minimize::Options),
    Learn(learn::Options),
    Exact(exact::Options),
}

impl JobCommand {
    pub fn invocation(self) -> Result<Invocation> {
        match self {
            Self::Lattice(options) => options.invocation(),
            Self::Scan(options) => options.invocation(),
            Self::Tsp(options) => options.invocation(),
            Self::Solve(options) => options.invocation(),
            Self::Sample(options) => options.invocation(),
            Self::Mcmc(options) => options.invocation(),
            Self::Minimize(options) => options.invocation(),
            Self::Learn(options) => options.invocation(),
            Self::Exact(options) => options.invocation(),
        }
    }
}
