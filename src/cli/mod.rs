//! The command line: options in, one library call, a summary out. Another program can [`call`] it in-process.

mod bench;
mod combine;
mod devices;
mod exact;
mod formula;
mod host;
mod lattice;
mod lattice_model;
mod learn;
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

pub use host::{Answer, Failure, Numbers, call, engine, help, stepped_lattice};

use crate::Stop;
use clap::{CommandFactory, Parser};
use session::Session;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};

const BAD_INPUT: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Massively parallel Gibbs sampling and annealing, with the same bits on GPU and CPU
#[derive(Parser)]
#[command(name = "heatbath", version, max_term_width = 110)]
#[expect(clippy::large_enum_variant, reason = "there is one in a process")]
enum Command {
    Lattice(lattice::Options),
    Scan(scan::Options),
    Tsp(tsp::Options),
    Solve(solve::Options),
    Sample(sample::Options),
    Mcmc(mcmc::Options),
    Minimize(minimize::Options),
    Learn(learn::Options),
    Exact(exact::Options),
    Resume(resume::Options),
    Combine(combine::Options),
    Devices(devices::Options),
    Bench(bench::Options),
    /// Print a script that completes commands and options
    #[command(
        after_help = "Example:\n  heatbath completions bash > ~/.local/share/bash-completion/completions/heatbath"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn read(session: &mut Session) -> Result<Self, clap::Error> {
        session.command = session
            .arguments
            .first()
            .map_or(String::new(), |command| command.to_string_lossy().into());
        Self::try_parse_from([&"heatbath".into()].into_iter().chain(&session.arguments))
    }

    fn run(self, session: &mut Session) -> anyhow::Result<Stop> {
        match self {
            Self::Lattice(options) => lattice::run(options, session),
            Self::Scan(options) => scan::run(options, session),
            Self::Tsp(options) => tsp::run(options, session),
            Self::Solve(options) => solve::run(options, session),
            Self::Sample(options) => sample::run(options, session),
            Self::Mcmc(options) => mcmc::run(options, session),
            Self::Minimize(options) => minimize::run(options, session),
            Self::Learn(options) => learn::run(options, session),
            Self::Exact(options) => exact::run(options, session),
            Self::Resume(options) => resume::run(options, session),
            Self::Combine(options) => combine::run(options, session),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "heatbath", &mut script);
                Ok(std::io::stdout().write_all(&script).map(|()| Stop::Done)?)
            }
            Self::Devices(options) => devices::run(options, session),
            Self::Bench(options) => bench::run(options, session),
        }
    }
}

/// Runs the command with these arguments, and returns its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    // wgpu panics when a device is lost. The library catches that and returns an error.
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic
            .location()
            .is_some_and(|location| location.file().contains("wgpu"))
        {
            usual(panic);
        }
    }));
    let mut session = Session::start(arguments);
    let outcome = Command::read(&mut session)
        .unwrap_or_else(|usage| usage.exit())
        .run(&mut session);
    session.clear_progress();
    match outcome {
        Ok(Stop::Interrupted) => INTERRUPTED,
        Ok(_) => 0,
        Err(error) => {
            // A reader that has had enough, such as `head`, needs no message.
            if error
                .downcast_ref::<std::io::Error>()
                .is_none_or(|error| error.kind() != ErrorKind::BrokenPipe)
            {
                tell(format_args!("error: {error:#}"));
            }
            let is_bad_input = error.downcast_ref().is_some_and(crate::Error::is_bad_input);
            if is_bad_input { BAD_INPUT } else { 1 }
        }
    }
}

/// A message on stderr. If that is closed, there is nowhere left to complain.
fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}
