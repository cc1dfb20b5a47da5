//! The files that a lattice job can write.

use crate::files::lattice::picture::View;
use crate::files::paths::OutputPaths;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The files of a lattice job. They are serialised with the names of the options.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Outputs {
    /// A .png picture of the first chain's last state.
    pub snapshot: Option<PathBuf>,
    /// Also a picture after every so many sweeps, with the count in its name.
    pub snapshot_every: Option<u64>,
    /// A .gif or animated .png of the first chain.
    pub movie: Option<PathBuf>,
    /// Sweeps between its frames; by default it has about 200.
    pub movie_every: Option<u64>,
    /// What the pictures and the movie show.
    #[serde(flatten)]
    pub view: View,
    /// A .npy array of all last states.
    pub output: Option<PathBuf>,
    /// A .csv of every measurement, averaged over the chains.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of the trace.
    pub plot: Option<PathBuf>,
    /// A .csv of the correlation function.
    pub correlation: Option<PathBuf>,
    /// A .csv of the size of domains over time.
    pub domains: Option<PathBuf>,
}

impl OutputPaths for Outputs {
    fn path_mut(&mut self, option: &str) -> Option<&mut Option<PathBuf>> {
        match option {
            "snapshot" => Some(&mut self.snapshot),
            "movie" => Some(&mut self.movie),
            "output" => Some(&mut self.output),
            "trace" => Some(&mut self.trace),
            "plot" => Some(&mut self.plot),
            "correlation" => Some(&mut self.correlation),
            "domains" => Some(&mut self.domains),
            _ => None,
        }
    }
}
