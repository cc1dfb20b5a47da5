//! The command line: options in, one library call, a summary out.

mod bench;
mod combine;
mod devices;
mod format1;
mod invocation;
mod jobs;
mod options;
mod resume;
mod signals;
mod terminal;

pub use format1::upgrade_checkpoint;

use crate::{Error, Stop};
use clap::{CommandFactory, Parser};
use jobs::JobCommand;
use std::ffi::OsString;
use std::io::{self, Write};
use terminal::{FLAGS, INTERRUPTED, Terminal, tell};

/// The exit status of a failure, such as a lost device or a full disk.
const FAILED: u8 = 1;
/// The exit status of bad options or input, which is also clap's.
const BAD_INPUT: u8 = 2;

/// Massively parallel Gibbs sampling and annealing, with the same bits on GPU and CPU
#[derive(Parser)]
#[command(name = "heatbath", version, max_term_width = 110)]
#[allow(clippy::large_enum_variant, reason = "there is one in a process")]
enum Command {
    #[command(flatten)]
    Job(JobCommand),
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
    fn run(self, terminal: &Terminal) -> anyhow::Result<Stop> {
        match self {
            Self::Job(command) => command.invocation()?.run(terminal),
            Self::Resume(options) => resume::run(options, terminal),
            Self::Combine(options) => combine::run(options, terminal),
            Self::Devices(options) => devices::run(options, terminal),
            Self::Bench(options) => bench::run(options, terminal),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "heatbath", &mut script);
                io::stdout().write_all(&script)?;
                Ok(Stop::Done)
            }
        }
    }
}

/// Runs the command with these arguments, which do not include the program's name, and returns its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    silence_wgpu_panics();
    let terminal = Terminal::start();
    let command = Command::parse_from(std::iter::once("heatbath".into()).chain(arguments));
    let outcome = command.run(&terminal);
    terminal.clear_progress();
    match outcome {
        Ok(_) if terminal.has_failed() => FAILED,
        Ok(Stop::Interrupted) => INTERRUPTED,
        Ok(_) => 0,
        Err(error) => complain(&error),
    }
}

/// wgpu panics when a device is lost. The library catches that and returns an error, which is message enough.
fn silence_wgpu_panics() {
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let is_in_wgpu = panic
            .location()
            .is_some_and(|location| location.file().contains("wgpu"));
        if !is_in_wgpu {
            default_hook(panic);
        }
    }));
}

/// Prints an error, and returns the exit status for it.
fn complain(error: &anyhow::Error) -> u8 {
    if let Some(error) = error.downcast_ref::<Error>() {
        tell(format_args!("error: {}", error.spell(FLAGS)));
        return match error {
            Error::Interrupted => INTERRUPTED,
            _ if error.is_bad_input() => BAD_INPUT,
            _ => FAILED,
        };
    }
    // A reader that has had enough, such as `head`, needs no message.
    let is_closed_pipe = error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
    if !is_closed_pipe {
        tell(format_args!("error: {error:#}"));
    }
    FAILED
}
