//! What the diagnostics return: the keys of a job's report, around results of their own.

use crate::{Device, Warning};
use serde::{Serialize, Serializer};
use std::fmt;

/// The results of one of the diagnostics.
pub trait Listed: Serialize + Sized {
    /// The command that makes them.
    const COMMAND: &'static str;
    /// The options that they were made with.
    type Settings: Serialize;

    /// The lines that tell a person what was found.
    fn lines(listing: &Listing<Self>) -> Vec<String>;
}

/// What a diagnostic found. It serialises as the command's JSON, and displays as its table.
#[non_exhaustive]
pub struct Listing<R: Listed> {
    /// What it ran on, or ran on last.
    pub device: Device,
    /// What the reader of the results should know.
    pub warnings: Vec<Warning>,
    /// The options that it had.
    pub settings: R::Settings,
    /// What it found.
    pub results: R,
    /// The wall time that it took.
    pub seconds: f64,
}

#[derive(Serialize)]
struct Document<'a, S, R> {
    version: &'static str,
    command: &'static str,
    /// Every command's JSON has this key.
    seed: Option<u64>,
    seconds: f64,
    #[serde(flatten)]
    device: &'a Device,
    warnings: Vec<String>,
    settings: &'a S,
    #[serde(flatten)]
    results: &'a R,
}

impl<R: Listed> Serialize for Listing<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let document = Document {
            version: env!("CARGO_PKG_VERSION"),
            command: R::COMMAND,
            seed: None,
            seconds: self.seconds,
            device: &self.device,
            warnings: self.warnings.iter().map(Warning::to_string).collect(),
            settings: &self.settings,
            results: &self.results,
        };
        document.serialize(serializer)
    }
}

impl<R: Listed> fmt::Display for Listing<R> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&R::lines(self).join("\n"))
    }
}
