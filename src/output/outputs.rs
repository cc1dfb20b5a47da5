//! The result, trace and plot that a job may write, checked together.

use super::{Destination, PLOT_FORMATS, keep_apart};
use crate::Result;
use std::path::{Path, PathBuf};

pub(crate) struct Outputs {
    pub output: Option<Destination>,
    pub trace: Option<Destination>,
    pub plot: Option<Destination>,
}

impl Outputs {
    /// `formats` are those of the result. No output may be one of the `inputs`.
    pub fn check(
        [output, trace, plot]: [&Option<PathBuf>; 3],
        formats: &[&'static str],
        inputs: &[Option<&Path>],
    ) -> Result<Self> {
        let outputs = Self {
            output: Destination::check(output, "--output", formats)?,
            trace: Destination::check(trace, "--trace", &["csv"])?,
            plot: Destination::check(plot, "--plot", PLOT_FORMATS)?,
        };
        keep_apart(inputs, &[&outputs.output, &outputs.trace, &outputs.plot])?;
        Ok(outputs)
    }
}
