//! The files of `minimize`: the best point, the trace of the costs, and a picture of that.

use super::read::Source;
use crate::density::Model;
use crate::density::minimize::{Job, Report, Results, TRACE_COLUMNS};
use crate::files::output::{
    Destination, Figure, PLOT_FORMATS, Panel, SavedTrace, TraceFile, write_npy,
};
use crate::files::{Outputs, Paths, ReadPart, WithFiles};
use crate::{Observer, Result, Saved, Wants};
use serde::de::IgnoredAny;
use std::io::{self, Write};

/// Drawing the picture takes about this long, in seconds.
const PLOT_SECONDS: f64 = 0.03;
/// The picture's width and height, in pixels.
const PLOT_WIDTH: u32 = 1000;
const PLOT_HEIGHT: u32 = 640;

/// Writes the files of `minimize`.
pub struct MinimizeWriter {
    output: Option<Destination>,
    trace: TraceFile,
    plot: Option<Destination>,
}

impl Observer<Job> for MinimizeWriter {
    /// The trace costs next to nothing, and a resumed run may be asked for a picture of it.
    fn wants(&self) -> Wants {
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
        Saved::new(&self.trace.save()?)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        if saved.format() == 1 {
            let (_cursor, _state, trace): (IgnoredAny, IgnoredAny, SavedTrace) = saved.decode()?;
            self.trace.restore(trace);
            return Ok(());
        }
        self.trace.restore(saved.decode()?);
        Ok(())
    }
}

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = MinimizeWriter;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Model> {
        paths.load_schedule(self.schedule.as_mut())?;
        source.read(paths)
    }

    fn writer(&self, _: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<MinimizeWriter> {
        Ok(MinimizeWriter {
            output: paths.output("output", &outputs.output, &["csv", "npy"])?,
            trace: TraceFile::new(paths.output("trace", &outputs.trace, &["csv"])?),
            plot: paths.output("plot", &outputs.plot, PLOT_FORMATS)?,
        })
    }

    fn write(mut writer: MinimizeWriter, _: &Model, report: &mut Report) -> Result<()> {
        if let Some(file) = &writer.output {
            file.write(|out| write_point(out, file.format, report))?;
        }
        writer.trace.finish();
        if let Some(file) = &writer.plot {
            figure(&writer.trace, report.value).write(file)?;
        }
        Ok(())
    }
}

impl ReadPart for Job {}

fn write_point(out: &mut dyn Write, format: &str, results: &Results) -> io::Result<()> {
    if format == "npy" {
        let values: Vec<f64> = results.point.values().copied().collect();
        return write_npy(out, &[values.len()], &values);
    }
    writeln!(out, "variable,value")?;
    for (name, value) in &results.point {
        writeln!(out, "{name},{value:?}")?;
    }
    Ok(())
}

/// Shows how far the best and the median cost lay above the least, on a log scale.
fn figure(trace: &TraceFile, least: f64) -> Figure {
    let mut panels = Vec::new();
    for (column, heading) in TRACE_COLUMNS.iter().enumerate() {
        let Some(statistic) = heading.strip_suffix("_value") else {
            continue;
        };
        let costs = trace.line(column).into_iter();
        let heights = costs.map(|(sweep, cost)| (sweep, (cost - least).log10()));
        let label = format!("log10({statistic} - least)");
        panels.push(Panel::line("sweep", &label, heights.collect()));
    }
    Figure {
        title: format!("Least cost: {least:?}"),
        width: PLOT_WIDTH,
        height: PLOT_HEIGHT,
        columns: 1,
        panels,
    }
}
