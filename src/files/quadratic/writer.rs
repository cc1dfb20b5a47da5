//! The outputs that `solve` and `sample` share.

use crate::Result;
use crate::files::output::{PLOT_FORMATS, Writer};
use crate::files::paths::{Outputs, Paths};

/// The time that drawing a plot takes.
const PLOT_SECONDS: f64 = 0.03;

/// Checks the outputs, and makes their writer.
pub(super) fn new_writer(outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
    let output = paths.output("output", &outputs.output, &["csv", "npy"])?;
    let trace = paths.output("trace", &outputs.trace, &["csv"])?;
    let plot = paths.output("plot", &outputs.plot, PLOT_FORMATS)?;
    let mut writer = Writer::new(output, trace, plot);
    if writer.plot.is_some() {
        writer.closing_seconds = PLOT_SECONDS;
    }
    Ok(writer)
}
