//! The result, trace and plot that a job may write, checked together.

use super::{Destination, PLOT_FORMATS};
use crate::Result;
use std::path::PathBuf;

pub(crate) struct Outputs {
    pub output: Option<Destination>,
    pub trace: Option<Destination>,
    pub plot: Option<Destination>,
}

impl Outputs {
    /// `formats` are those of the result.
    pub fn check(
        [output, trace, plot]: [&Option<PathBuf>; 3],
        formats: &[&'static str],
    ) -> Result<Self> {
        Ok(Self {
            output: Destination::check(output, "--output", formats)?,
            trace: Destination::check(trace, "--trace", &["csv"])?,
            plot: Destination::check(plot, "--plot", PLOT_FORMATS)?,
        })
    }

    pub fn all(&self) -> [&Option<Destination>; 3] {
        [&self.output, &self.trace, &self.plot]
    }
}
