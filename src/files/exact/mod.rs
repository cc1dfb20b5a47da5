//! The files of `exact`: which kind of subject a file holds, transition matrices, and the answers that are written.

mod ground_states;
mod resistance_graph;
mod source;
mod transition_matrix;

pub use source::Source;

use super::output::Destination;
use super::paths::{OutputPaths, Paths};
use super::request::WithFiles;
use crate::exact::{Job, Report, Subject};
use crate::{Error, Observer, Result, Wants};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The file that `exact` can write.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Outputs {
    /// A model's ground states as .csv or .npy, or a game's graph of resistances as .dot.
    pub output: Option<PathBuf>,
}

impl OutputPaths for Outputs {
    fn path_mut(&mut self, option: &str) -> Option<&mut Option<PathBuf>> {
        (option == "output").then_some(&mut self.output)
    }
}

/// Writes the file of `exact`.
pub struct Writer {
    output: Option<Destination>,
}

impl Observer<Job> for Writer {
    fn wants(&self) -> Wants {
        Wants::default()
    }
}

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = Writer;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Subject> {
        source.read(paths)
    }

    fn writer(&self, subject: &Subject, outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
        let path = &outputs.output;
        let output = match subject {
            Subject::Model(_) => paths.output("output", path, &["csv", "npy"])?,
            Subject::Game(_) => paths.output("output", path, &["dot", "gv"])?,
            Subject::Chain(_) if path.is_none() => None,
            Subject::Chain(_) => {
                let reason = "it is for a model or a game; the JSON has all of a chain's results";
                return Err(Error::unusable("output", reason));
            }
        };
        Ok(Writer { output })
    }

    fn write(writer: Writer, _subject: &Subject, report: &mut Report) -> Result<()> {
        let Some(output) = &writer.output else {
            return Ok(());
        };
        if let Some(enumeration) = &report.enumeration {
            ground_states::write(enumeration, output)?;
        }
        if let Some(learning) = &report.learning {
            output.write(|out| resistance_graph::write(learning, out))?;
        }
        Ok(())
    }
}
