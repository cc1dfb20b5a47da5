//! The command line: options in, one library call, a summary out.

mod bench;
mod devices;
mod formula;
mod lattice;
mod lattice_model;
mod mcmc;
mod minimize;
mod model;
mod options;
mod report;
mod resume;
mod sample;
mod scan;
mod session;
mod solve;
mod tsp;

use clap::Parser;
use heatbath::Stop;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

const BAD_INPUT: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Massively parallel Gibbs sampling and annealing, with the same bits on GPU and CPU
#[derive(Parser)]
#[command(version, max_term_width = 110)]
enum Command {
    Lattice(lattice::Options),
    Scan(scan::Options),
    Tsp(tsp::Options),
    Solve(solve::Options),
    Sample(sample::Options),
    Mcmc(mcmc::Options),
    Minimize(minimize::Options),
    Resume(resume::Options),
    Devices(devices::Options),
    Bench(bench::Options),
}

impl Command {
    fn run(self, session: &mut session::Session) -> anyhow::Result<Stop> {
        match self {
            Self::Lattice(options) => lattice::run(options, session),
            Self::Scan(options) => scan::run(options, session),
            Self::Tsp(options) => tsp::run(options, session),
            Self::Solve(options) => solve::run(options, session),
            Self::Sample(options) => sample::run(options, session),
            Self::Mcmc(options) => mcmc::run(options, session),
            Self::Minimize(options) => minimize::run(options, session),
            Self::Resume(options) => resume::run(options, session),
            Self::Devices(options) => devices::run(options, session),
            Self::Bench(options) => bench::run(options, session),
        }
    }
}

pub fn main() -> ExitCode {
    let mut session = session::Session::start();
    let outcome = Command::parse().run(&mut session);
    session.clear_progress();
    match outcome {
        Ok(Stop::Interrupted) => ExitCode::from(INTERRUPTED),
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            // A reader that has had enough, such as `head`, needs no message.
            if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
                tell(format_args!("error: {error:#}"));
            }
            let is_bad_input = error.downcast_ref().is_some_and(heatbath::Error::is_bad_input);
            if is_bad_input { ExitCode::from(BAD_INPUT) } else { ExitCode::FAILURE }
        }
    }
}

/// A message on stderr. If that is closed, there is nowhere left to complain.
fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}
