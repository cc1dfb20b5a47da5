//! The files of `solve`: the best state, the trace and its plot.

use super::source::Source;
use super::writer::new_writer;
use crate::Result;
use crate::files::output::{Figure, Panel, TraceFile, Writer, write_npy};
use crate::files::parts::ReadPart;
use crate::files::paths::{Outputs, Paths};
use crate::files::request::WithFiles;
use crate::quadratic::Model;
use crate::quadratic::solve::{BEST_VALUE_COLUMN, Job, MEAN_VALUE_COLUMN, Report, Results};
use serde::Deserialize;
use serde_json::Value;
use std::io::{self, Write};

/// The plot's width and height, in pixels.
const PLOT_WIDTH: u32 = 1000;
const PLOT_HEIGHT: u32 = 640;

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = Writer;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Model> {
        paths.load_schedule(self.schedule.as_mut())?;
        for round in self.plan.iter_mut().flatten() {
            paths.load_schedule(Some(&mut round.annealing.schedule))?;
        }
        source.read(paths)
    }

    fn writer(&self, _model: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
        let mut writer = new_writer(outputs, paths)?;
        // The search measures its chains anyway, and a resumed run may be asked for a plot of all of it.
        writer.wants.trace = true;
        Ok(writer)
    }

    fn write(mut writer: Writer, _model: &Model, report: &mut Report) -> Result<()> {
        if let Some(file) = &writer.output {
            file.write(|out| match file.format {
                "npy" => write_npy(out, &[report.assignment.len()], &report.assignment),
                _ => write_csv(out, report),
            })?;
        }
        writer.trace.finish();
        if let Some(file) = &writer.plot {
            figure(&writer.trace, report).write(file)?;
        }
        Ok(())
    }
}

fn write_csv(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    writeln!(out, "variable,value")?;
    for (id, value) in results.variables.iter().zip(&results.assignment) {
        writeln!(out, "{id},{value}")?;
    }
    Ok(())
}

fn figure(trace: &TraceFile, results: &Results) -> Figure {
    Figure {
        title: results.input.clone(),
        width: PLOT_WIDTH,
        height: PLOT_HEIGHT,
        columns: 1,
        panels: vec![
            Panel::line("seconds", "best value", trace.line(BEST_VALUE_COLUMN)),
            Panel::line("seconds", "mean value", trace.line(MEAN_VALUE_COLUMN)),
        ],
    }
}

impl ReadPart for Job {
    /// Format 1 lacks `chains_run`, which its plan tells.
    fn upgrade(document: &mut Value) -> Result<()> {
        // Settings that cannot be read are refused later, with the rest of the document.
        let settings = Self::deserialize(&document["settings"]).unwrap_or_default();
        document["chains_run"] = settings.planned_chains().into();
        Ok(())
    }
}
