//! The paths of one run: where relative ones start from, and that no output overwrites an input or another output.

use super::output::Destination;
use crate::error::{Error, Result, require};
use crate::run::Failures;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The files that a job can write.
pub trait OutputPaths: Clone + Default + Send + Serialize + DeserializeOwned {
    /// The path that the option of this name sets, if the job has that option.
    fn path_mut(&mut self, option: &str) -> Option<&mut Option<PathBuf>>;
}

/// The files that most jobs can write. Each job's manual page says what they hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Outputs {
    /// The main result.
    pub output: Option<PathBuf>,
    /// The trace, as .csv.
    pub trace: Option<PathBuf>,
    /// A picture, as .svg or .png.
    pub plot: Option<PathBuf>,
}

impl OutputPaths for Outputs {
    fn path_mut(&mut self, option: &str) -> Option<&mut Option<PathBuf>> {
        match option {
            "output" => Some(&mut self.output),
            "trace" => Some(&mut self.trace),
            "plot" => Some(&mut self.plot),
            _ => None,
        }
    }
}

/// The files that one run reads and writes. Every path that the caller gave goes through it.
#[derive(Default)]
pub struct Paths {
    /// Relative paths start here. It is empty for the process's own folder.
    folder: PathBuf,
    inputs: Vec<PathBuf>,
    outputs: Vec<Destination>,
    /// Outputs of which numbered copies are written too.
    series: Vec<Destination>,
    failures: Failures,
}

impl Paths {
    pub(super) fn new(folder: PathBuf, failures: Failures) -> Self {
        Self {
            folder,
            failures,
            ..Self::default()
        }
    }

    /// Where an input lies. No output may then overwrite it.
    pub(crate) fn input(&mut self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.folder.join(path);
        self.protect(&path);
        path
    }

    /// Keeps outputs off a file whose path needs no folder put before it, such as one that another input names.
    pub(crate) fn protect(&mut self, path: &Path) {
        // A file that is not there cannot be overwritten, and its reader will say that it is missing.
        if let Ok(real) = path.canonicalize() {
            self.inputs.push(real);
        }
    }

    /// Checks that `option`, if it is given, names a writable file with one of these extensions.
    pub(crate) fn output(
        &mut self,
        option: &str,
        path: &Option<PathBuf>,
        formats: &[&'static str],
    ) -> Result<Option<Destination>> {
        let Some(path) = path else {
            return Ok(None);
        };
        let extension = path.extension().unwrap_or_default();
        let Some(format) = formats
            .iter()
            .find(|format| extension.eq_ignore_ascii_case(format))
        else {
            let expected = format!("a .{} file, not {}", formats.join(" or ."), path.display());
            return Err(Error::must_be(option, expected));
        };
        self.destination(path, format).map(Some)
    }

    /// Checks that a file can be written, whatever its extension.
    pub(super) fn destination(&mut self, path: &Path, format: &'static str) -> Result<Destination> {
        let destination = Destination::new(&self.folder.join(path), format, &self.failures)?;
        self.claim(&destination);
        Ok(destination)
    }

    /// Counts among the outputs a file whose name the job has made from another's.
    pub(crate) fn claim(&mut self, destination: &Destination) {
        self.outputs.push(destination.clone());
    }

    /// Counts among the outputs all files that have this one's name with a number added.
    pub(crate) fn claim_series(&mut self, destination: &Destination) {
        self.series.push(destination.clone());
    }

    /// Deletes the drafts that a killed run left of these outputs, and of those that they have replaced.
    pub(super) fn clear_drafts(&self, replaced: &[PathBuf]) {
        for output in &self.outputs {
            output.clear_drafts();
        }
        for path in replaced {
            if let Ok(output) = Destination::new(&self.folder.join(path), "", &self.failures) {
                output.clear_drafts();
            }
        }
    }

    /// Refuses outputs that would overwrite an input or each other.
    pub(super) fn keep_apart(&self) -> Result<()> {
        for (index, output) in self.outputs.iter().enumerate() {
            let name = output.path().display();
            let is_input = self.inputs.iter().any(|input| input == output.resolved());
            require!(
                !is_input,
                "{name} is an input of this run; write to another file"
            );
            let is_taken = self.outputs[..index]
                .iter()
                .any(|other| other.resolved() == output.resolved());
            require!(!is_taken, "{name} is named for two outputs");
        }
        let outputs = self.outputs.iter().map(Destination::resolved);
        for path in self.inputs.iter().map(PathBuf::as_path).chain(outputs) {
            if let Some(series) = self
                .series
                .iter()
                .find(|series| series.is_numbered_as(path))
            {
                let series = series.path().display();
                let cause = format!(
                    "would be overwritten by the numbered copies of {series}; write those to another name"
                );
                return Err(Error::in_file(path, cause));
            }
        }
        Ok(())
    }
}
