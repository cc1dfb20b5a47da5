//! The files of `solve`: the best state, the trace and its plot.

use super::source::Source;
use crate::files::output::{
    Destination, Figure, PLOT_FORMATS, Panel, SavedTrace, TraceFile, write_npy,
};
use crate::files::parts::ReadPart;
use crate::files::paths::{Outputs, Paths};
use crate::files::request::WithFiles;
use crate::quadratic::Model;
use crate::quadratic::solve::{BEST_VALUE_COLUMN, Job, MEAN_VALUE_COLUMN, Report, Results};
use crate::{Observer, Result, Saved, Wants};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io::{self, Write};

/// The plot's width and height, in pixels.
const PLOT_SIZE: (u32, u32) = (1000, 640);
/// The time that drawing the plot takes.
const PLOT_SECONDS: f64 = 0.03;

/// Writes the outputs of a search.
pub struct SolveWriter {
    output: Option<Destination>,
    trace: TraceFile,
    plot: Option<Destination>,
}

/// The writer in a checkpoint. A whole search of format 1 has the same field.
#[derive(Serialize, Deserialize)]
struct SavedWriter {
    trace: SavedTrace,
}

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = SolveWriter;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Model> {
        paths.load_schedule(self.schedule.as_mut())?;
        for round in self.plan.iter_mut().flatten() {
            paths.load_schedule(Some(&mut round.annealing.schedule))?;
        }
        source.read(paths)
    }

    fn writer(&self, _model: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<SolveWriter> {
        Ok(SolveWriter {
            output: paths.output("output", &outputs.output, &["csv", "npy"])?,
            trace: TraceFile::new(paths.output("trace", &outputs.trace, &["csv"])?),
            plot: paths.output("plot", &outputs.plot, PLOT_FORMATS)?,
        })
    }

    fn write(mut writer: SolveWriter, _model: &Model, report: &mut Report) -> Result<()> {
        if let Some(file) = &writer.output {
            file.write(|out| match file.format {
                "npy" => write_npy(out, &[report.assignment.len()], &report.assignment),
                _ => write_csv(out, report),
            })?;
        }
        writer.trace.finish()?;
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
        size: PLOT_SIZE,
        columns: 1,
        panels: vec![
            Panel::line("seconds", "best value", trace.line(BEST_VALUE_COLUMN)),
            Panel::line("seconds", "mean value", trace.line(MEAN_VALUE_COLUMN)),
        ],
    }
}

impl Observer<Job> for SolveWriter {
    fn wants(&self) -> Wants {
        // The search measures its chains anyway, and a resumed run may be asked for a plot of all of it.
        Wants {
            trace: true,
            ..Wants::default()
        }
    }

    fn start_trace(&mut self, columns: &[&str]) -> Result<()> {
        self.trace.start(columns)
    }

    fn trace(&mut self, row: &[f64]) -> Result<()> {
        self.trace.push(row)
    }

    fn closing_seconds(&self) -> f64 {
        match self.plot {
            Some(_) => PLOT_SECONDS,
            None => 0.0,
        }
    }

    fn save(&mut self) -> Result<Saved> {
        Saved::new(&SavedWriter {
            trace: self.trace.save()?,
        })
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        let saved: SavedWriter = saved.decode()?;
        self.trace.restore(saved.trace)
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
