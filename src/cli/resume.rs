//! `heatbath resume`: the saved command again, from where it stood.

use super::Command;
use super::session::Session;
use crate::{Checkpoint, Error, Stop};
use std::ffi::OsString;
use std::path::PathBuf;

/// Options that say where a run computes and what it prints. A resumed run has its own.
const FORGOTTEN: [&str; 4] = ["--backend", "--adapter", "--threads", "--simd"];

/// Go on with a run from its checkpoint, on any backend
#[derive(clap::Args)]
#[command(after_help = "Example:\n  heatbath resume run.ckpt --backend gpu --json")]
pub struct Options {
    /// A file that --checkpoint wrote. The run goes on saving to it
    file: PathBuf,
    /// Save to this file instead
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Time between saves [default: as before]
    #[arg(long, value_name = "SECONDS")]
    checkpoint_every: Option<String>,
    /// Wall time for the whole run, what it has had included [default: as before]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<String>,
    /// Write the result here instead
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the trace here instead
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write the plot here instead
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write the snapshot here instead
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Print one JSON object, as a run that began with --json does anyway
    #[arg(long)]
    json: bool,
    /// auto, gpu or cpu [default: auto]
    #[arg(long, help_heading = "Hardware")]
    backend: Option<String>,
    /// Part of an adapter's name, or its number in `heatbath devices`
    #[arg(long, value_name = "NAME", help_heading = "Hardware")]
    adapter: Option<String>,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", help_heading = "Hardware")]
    threads: Option<String>,
    /// The CPU's vector instructions [default: the fastest present]
    #[arg(long, value_name = "LEVEL", help_heading = "Hardware")]
    simd: Option<String>,
}

/// A checkpoint's note.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Invocation {
    folder: PathBuf,
    arguments: Vec<String>,
}

impl Invocation {
    pub fn here(arguments: &[OsString]) -> anyhow::Result<Self> {
        let arguments = arguments
            .iter()
            .cloned()
            .map(OsString::into_string)
            .collect::<Result<_, _>>();
        let arguments = arguments
            .map_err(|_| Error::Invalid("--checkpoint needs all arguments in Unicode".into()))?;
        Ok(Self {
            folder: std::env::current_dir()?,
            arguments,
        })
    }

    /// Takes an option and its value out, and puts it back if it has a new value.
    fn set(&mut self, option: &str, value: Option<String>) {
        let mut is_value = false;
        self.arguments.retain(|argument| {
            !std::mem::replace(&mut is_value, argument == option)
                && argument.split('=').next() != Some(option)
        });
        self.arguments
            .splice(1..1, value.map(|value| format!("{option}={value}")));
    }
}

pub fn run(options: Options, session: &mut Session) -> anyhow::Result<Stop> {
    let file = std::path::absolute(&options.file)?;
    let checkpoint = Checkpoint::read(&file)?;
    let foreign = || Error::File {
        path: options.file.clone(),
        line: None,
        cause: "was not saved by the heatbath command".into(),
    };
    let saved = serde_json::from_str(&checkpoint.note)
        .ok()
        .filter(|saved: &Invocation| !saved.arguments.is_empty());
    let mut invocation = saved.ok_or_else(foreign)?;

    for (option, value) in FORGOTTEN.into_iter().zip([
        options.backend,
        options.adapter,
        options.threads,
        options.simd,
    ]) {
        invocation.set(option, value);
    }
    let mut changes = vec![
        ("--checkpoint-every", options.checkpoint_every),
        ("--time-limit", options.time_limit),
    ];
    let paths = [
        options.checkpoint.or(Some(file)),
        options.output,
        options.trace,
        options.plot,
        options.snapshot,
    ];
    for (option, path) in [
        "--checkpoint",
        "--output",
        "--trace",
        "--plot",
        "--snapshot",
    ]
    .into_iter()
    .zip(paths)
    {
        changes.push((
            option,
            path.map(std::path::absolute)
                .transpose()?
                .map(|path| path.display().to_string()),
        ));
    }
    changes
        .into_iter()
        .filter(|change| change.1.is_some())
        .for_each(|(option, value)| invocation.set(option, value));
    if options.json
        && !invocation
            .arguments
            .iter()
            .any(|argument| argument == "--json")
    {
        invocation.arguments.insert(1, "--json".into());
    }

    if matches!(invocation.arguments[0].as_str(), "resume" | "help") {
        return Err(foreign().into());
    }
    // On another machine, the run's files are looked for here.
    let here = std::env::current_dir()?;
    std::env::set_current_dir(if invocation.folder.is_dir() {
        &invocation.folder
    } else {
        &here
    })?;
    (session.control, session.arguments) = (
        session.control.clone().resuming(checkpoint),
        invocation.arguments.into_iter().map(Into::into).collect(),
    );
    let outcome = match Command::read(session) {
        Ok(command) => command.run(session),
        Err(cause) => Err(Error::Invalid(format!("the saved command: {cause}")).into()),
    };
    std::env::set_current_dir(here)?;
    outcome
}
