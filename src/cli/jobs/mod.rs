//! The commands that run a job. Each file maps one command's flags to a request.

#[cfg(feature = "wip-exact")]
mod exact;
#[cfg(feature = "wip-density")]
mod formula_model;
#[cfg(feature = "wip-lattice")]
mod lattice;
#[cfg(feature = "wip-lattice")]
mod lattice_model;
#[cfg(feature = "wip-game")]
mod learn;
#[cfg(feature = "wip-density")]
mod mcmc;
#[cfg(feature = "wip-density")]
mod minimize;
#[cfg(feature = "wip-quadratic")]
mod quadratic_model;
#[cfg(feature = "wip-sample")]
mod sample;
#[cfg(feature = "wip-scan")]
mod scan;
#[cfg(feature = "wip-quadratic")]
mod solve;
#[cfg(feature = "wip-tsp")]
mod tsp;

use super::invocation::Invocation;
use crate::Result;

#[derive(clap::Parser)]
#[allow(clippy::large_enum_variant, reason = "there is one in a process")]
pub enum JobCommand {
    #[cfg(feature = "wip-lattice")]
    Lattice(lattice::Options),
    #[cfg(feature = "wip-scan")]
    Scan(scan::Options),
    #[cfg(feature = "wip-tsp")]
    Tsp(tsp::Options),
    #[cfg(feature = "wip-quadratic")]
    Solve(solve::Options),
    #[cfg(feature = "wip-sample")]
    Sample(sample::Options),
    #[cfg(feature = "wip-density")]
    Mcmc(mcmc::Options),
    #[cfg(feature = "wip-density")]
    Minimize(minimize::Options),
    #[cfg(feature = "wip-game")]
    Learn(learn::Options),
    #[cfg(feature = "wip-exact")]
    Exact(exact::Options),
}

impl JobCommand {
    pub fn invocation(self) -> Result<Invocation> {
        match self {
            #[cfg(feature = "wip-lattice")]
            Self::Lattice(options) => options.invocation(),
            #[cfg(feature = "wip-scan")]
            Self::Scan(options) => options.invocation(),
            #[cfg(feature = "wip-tsp")]
            Self::Tsp(options) => options.invocation(),
            #[cfg(feature = "wip-quadratic")]
            Self::Solve(options) => options.invocation(),
            #[cfg(feature = "wip-sample")]
            Self::Sample(options) => options.invocation(),
            #[cfg(feature = "wip-density")]
            Self::Mcmc(options) => options.invocation(),
            #[cfg(feature = "wip-density")]
            Self::Minimize(options) => options.invocation(),
            #[cfg(feature = "wip-game")]
            Self::Learn(options) => options.invocation(),
            #[cfg(feature = "wip-exact")]
            Self::Exact(options) => options.invocation(),
        }
    }
}
