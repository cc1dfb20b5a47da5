//! The files of `sample`: the samples, the trace of the mean energy, and a plot of the marginals.

use super::source::Source;
use super::writer::new_writer;
use crate::files::output::{Figure, Panel, Writer, write_npy};
use crate::files::parts::ReadPart;
use crate::files::paths::{Outputs, Paths};
use crate::files::request::WithFiles;
use crate::quadratic::Model;
use crate::quadratic::sample::{Job, Report};
use crate::{Array, Result};
use std::io::{self, Write};

/// The plot's width and height, in pixels.
const PLOT_WIDTH: u32 = 1000;
const PLOT_HEIGHT: u32 = 500;
/// About the seconds that writing one variable of one sample takes, in each format.
const NPY_SECONDS_PER_VALUE: f64 = 1e-9;
const CSV_SECONDS_PER_VALUE: f64 = 3e-9;
/// Drawing one takes at least this long. A timed job may draw far fewer samples than it asks for,
/// and keeps back no time for writing more than it can draw.
const DRAWING_SECONDS_PER_VALUE: f64 = 4e-9;
/// The longest cell of a row of samples is `-1,`.
const MAX_CELL_BYTES: usize = 3;

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = Writer;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Model> {
        paths.load_schedule(self.schedule.as_mut())?;
        source.read(paths)
    }

    fn writer(&self, model: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
        let mut writer = new_writer(outputs, paths)?;
        writer.wants.states = writer.output.is_some();
        if let (Some(file), Some(limit)) = (&writer.output, self.run.time_limit) {
            let values = self.samples() as f64 * model.ids().len() as f64;
            let seconds_per_value = match file.format {
                "npy" => NPY_SECONDS_PER_VALUE,
                _ => CSV_SECONDS_PER_VALUE,
            };
            let most_values = limit / (DRAWING_SECONDS_PER_VALUE + seconds_per_value);
            writer.closing_seconds += seconds_per_value * values.min(most_values);
        }
        Ok(writer)
    }

    fn write(mut writer: Writer, _model: &Model, report: &mut Report) -> Result<()> {
        writer.trace.finish();
        if let (Some(file), Some(states)) = (&writer.output, &report.states) {
            file.write(|out| match file.format {
                "npy" => write_npy(out, states.shape(), states.values()),
                _ => write_csv(out, &report.variables, states),
            })?;
        }
        if let Some(file) = &writer.plot {
            figure(report).write(file)?;
        }
        Ok(())
    }
}

/// Writes a row for each sample, under a header of the variables' ids.
fn write_csv(out: &mut dyn Write, ids: &[i64], states: &Array<i8>) -> io::Result<()> {
    let mut header = csv::Writer::from_writer(&mut *out);
    header.serialize(ids)?;
    header.flush()?;
    drop(header);

    let mut row = vec![0; MAX_CELL_BYTES * ids.len()];
    for state in states.values().chunks(ids.len().max(1)) {
        let length = format_row(state, &mut row);
        out.write_all(&row[..length])?;
    }
    Ok(())
}

/// Spells values of -1, 0 and 1 as a line, and returns its length. A general CSV writer takes
/// several times as long as drawing them did.
fn format_row(state: &[i8], row: &mut [u8]) -> usize {
    let mut length = 0;
    for &value in state {
        // Signs are random, so a branch would be mispredicted. The digit overwrites a spare sign.
        row[length] = b'-';
        length += usize::from(value < 0);
        row[length] = b'0' + value.unsigned_abs();
        row[length + 1] = b',';
        length += 2;
    }
    row[length - 1] = b'\n';
    length
}

fn figure(report: &Report) -> Figure {
    let points = report
        .variables
        .iter()
        .zip(&report.marginals)
        .map(|(&id, marginal)| (id as f64, marginal.mean))
        .collect();
    Figure {
        title: format!("Marginals at T = {}", report.temperature()),
        width: PLOT_WIDTH,
        height: PLOT_HEIGHT,
        columns: 1,
        panels: vec![Panel::line("variable", "mean value", points)],
    }
}

impl ReadPart for Job {}
