//! The commands within another program, such as Python: arguments and arrays in, JSON and arrays out.

use super::Command;
use super::lattice_model::LatticeModel;
use super::options::Hardware;
use super::session::Session;
use crate::lattice::{Lattice, Start};
use crate::{Control, Engine, EngineOptions, Error, quadratic};
use clap::{CommandFactory, Parser};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

/// By process and options. A forked process has none of its parent's threads, and so makes its own.
static ENGINES: Mutex<BTreeMap<(u32, String), Engine>> = Mutex::new(BTreeMap::new());

/// The elements of an array, in C order.
#[expect(missing_docs, reason = "the types say it")]
pub enum Numbers {
    Bytes(Vec<i8>),
    Reals(Vec<f64>),
}

/// What a command found.
#[derive(Default)]
pub struct Answer {
    /// What `--json` prints.
    pub json: String,
    /// What is printed without it.
    pub summary: String,
    /// What `--output` would write, if that is an array which the JSON lacks: a name, a shape and the elements.
    pub array: Option<(&'static str, Vec<usize>, Numbers)>,
}

/// Why a command failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Options that are unknown, missing or not of their type.
    #[error("{}", plain(.0))]
    Usage(#[from] clap::Error),
    /// The job's own error.
    #[error(transparent)]
    Job(#[from] Error),
}

impl Failure {
    /// Whether the command has no option of a name that was given.
    pub fn is_unknown_option(&self) -> bool {
        matches!(self, Self::Usage(error) if error.kind() == clap::error::ErrorKind::UnknownArgument)
    }
}

/// Without the lines that are for a terminal.
fn plain(error: &clap::Error) -> String {
    let text = error.to_string();
    let paragraphs = text.trim_start_matches("error: ").split("\n\n");
    Vec::from_iter(paragraphs.filter(|part| {
        !["Usage", "For more", "  tip: to pass"]
            .iter()
            .any(|start| part.starts_with(start))
    }))
    .join("\n")
}

pub(super) struct Host {
    /// Stands in for the file of a quadratic model.
    pub model: RefCell<Option<quadratic::Model>>,
    pub answer: RefCell<Answer>,
}

impl Session {
    pub fn is_hosted(&self) -> bool {
        self.host.is_some()
    }

    pub fn given_model(&self) -> Option<quadratic::Model> {
        self.host.as_ref()?.model.take()
    }

    pub fn hand_over(&self, name: &'static str, shape: Vec<usize>, numbers: Numbers) {
        if let Some(host) = &self.host {
            host.answer.borrow_mut().array = Some((name, shape, numbers));
        }
    }

    pub fn engine(&self, options: EngineOptions) -> crate::Result<Engine> {
        if self.is_hosted() {
            kept_engine(options)
        } else {
            Engine::new(options)
        }
    }
}

/// Keeps its threads, device and compiled kernels from call to call, unless the device is lost.
fn kept_engine(options: EngineOptions) -> crate::Result<Engine> {
    let (mut engines, key) = (
        ENGINES.lock().unwrap_or_else(PoisonError::into_inner),
        (std::process::id(), format!("{options:?}")),
    );
    if engines.get(&key).is_none_or(Engine::has_lost_device) {
        engines.insert(key.clone(), Engine::new(options)?);
    }
    Ok(engines[&key].clone())
}

/// Runs a command, which is the first argument, and prints nothing.
pub fn call(
    arguments: Vec<OsString>,
    model: Option<quadratic::Model>,
    control: &Control,
) -> Result<Answer, Failure> {
    let mut session = Session::hosted(arguments, control.clone(), model);
    let outcome = Command::read(&mut session)?.run(&mut session);
    outcome.map_err(|error| {
        error
            .downcast()
            .unwrap_or_else(|other| Error::System(format!("{other:#}")))
    })?;
    Ok(session
        .host
        .map(|host| host.answer.into_inner())
        .unwrap_or_default())
}

/// A command's options, as `--help` lists them.
pub fn help(command: &str) -> Option<String> {
    Some(
        Command::command()
            .find_subcommand(command)?
            .clone()
            .help_template("{all-args}")
            .render_help()
            .to_string(),
    )
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct EngineArguments {
    #[command(flatten)]
    hardware: Hardware,
}

/// The kept engine that `--backend`, `--adapter`, `--threads` and `--simd` name.
pub fn engine(arguments: Vec<OsString>) -> Result<Engine, Failure> {
    Ok(kept_engine(
        EngineArguments::try_parse_from(arguments)?
            .hardware
            .options(),
    )?)
}

#[derive(Parser)]
#[command(no_binary_name = true)]
pub(super) struct LatticeArguments {
    #[arg(long)]
    size: Option<String>,
    #[command(flatten)]
    model: LatticeModel,
    #[command(flatten)]
    hardware: Hardware,
}

impl LatticeArguments {
    pub fn model(&self) -> crate::Result<crate::lattice::Model> {
        self.model.model(
            self.size
                .as_deref()
                .map(|size| self.model.size(size))
                .transpose()?,
            256,
        )
    }
}

/// A lattice that the model and hardware options of `lattice` describe, and its `--start`, which is yet to be applied.
pub fn stepped_lattice(
    arguments: Vec<OsString>,
    chains: std::ops::Range<u32>,
    seed: u64,
) -> Result<(Lattice, Start), Failure> {
    let arguments = LatticeArguments::try_parse_from(arguments)?;
    Ok((
        Lattice::new(
            &arguments.model()?,
            chains,
            seed,
            &kept_engine(arguments.hardware.options())?,
        )?,
        arguments.model.start,
    ))
}
