//! The command line: options in, one library call, a summary out.

mod bench;
mod devices;
mod lattice;
mod model;
mod options;
mod report;
mod sample;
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
    Tsp(tsp::Options),
    Solve(solve::Options),
    Sample(sample::Options),
    Devices(devices::Options),
    Bench(bench::Options),
}

pub fn main() -> ExitCode {
    let session = session::Session::start();
    let outcome = match Command::parse() {
        Command::Lattice(options) => lattice::run(options, &session),
        Command::Tsp(options) => tsp::run(options, &session),
        Command::Solve(options) => solve::run(options, &session),
        Command::Sample(options) => sample::run(options, &session),
        Command::Devices(options) => devices::run(options, &session),
        Command::Bench(options) => bench::run(options, &session),
    };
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
