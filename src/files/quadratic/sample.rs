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
const CSV_SECONDS_PER_VALUE: f64 = 2e-8;
/// A timed job may draw far fewer samples than it asks for, so it keeps back no more than this
/// part of its time for writing them.
const MAX_WRITING_SHARE: f64 = 0.2;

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
            let seconds = match file.format {
                "npy" => NPY_SECONDS_PER_VALUE * values,
                _ => CSV_SECONDS_PER_VALUE * values,
            };
            writer.closing_seconds += seconds.min(MAX_WRITING_SHARE * limit);
        }
        Ok(writer)
    }

    fn write(mut writer: Writer, _model: &Model, report: &mut Report) -> Result<()> {
        writer.trace.finish()?;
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
    let mut writer = csv::Writer::from_writer(out);
    writer.serialize(ids)?;
    for state in states.values().chunks(ids.len().max(1)) {
        writer.serialize(state)?;
    }
    writer.flush()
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
