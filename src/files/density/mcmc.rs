//! The files of `mcmc`: its draws, their means over the chains, and their picture.

use super::mcmc_plot::figure;
use super::read::Source;
use crate::density::Model;
use crate::density::mcmc::{DrawsView, Job, Report};
use crate::files::output::{Destination, PLOT_FORMATS, write_npy};
use crate::files::{Outputs, Paths, ReadPart, WithFiles};
use crate::{Observer, Result, Trace, Wants};
use std::io::{self, Write};

/// Writing one number of the draws takes about this long, in seconds.
const SECONDS_PER_NUMBER: f64 = 1e-7;
/// Drawing the picture takes about this long, in seconds.
const PLOT_SECONDS: f64 = 0.2;

/// Writes the files of `mcmc`. All come from the draws when the run has ended, so it saves nothing.
pub struct McmcWriter {
    output: Option<Destination>,
    trace: Option<Destination>,
    plot: Option<Destination>,
    /// The rows of the trace.
    means: Trace,
    /// The numbers that the kept draws will hold.
    kept_numbers: f64,
}

impl Observer<Job> for McmcWriter {
    fn wants(&self) -> Wants {
        Wants {
            trace: self.trace.is_some(),
            states: self.output.is_some() || self.plot.is_some(),
            ..Wants::default()
        }
    }

    fn start_trace(&mut self, columns: &[&str]) -> Result<()> {
        self.means.set_columns(columns);
        Ok(())
    }

    fn trace(&mut self, row: &[f64]) -> Result<()> {
        match self.trace {
            Some(_) => self.means.push(row),
            None => Ok(()),
        }
    }

    fn closing_seconds(&self) -> f64 {
        let mut seconds = 0.0;
        if self.output.is_some() {
            seconds += SECONDS_PER_NUMBER * self.kept_numbers;
        }
        if self.plot.is_some() {
            seconds += PLOT_SECONDS;
        }
        seconds
    }
}

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = McmcWriter;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Model> {
        source.read(paths)
    }

    fn writer(&self, model: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<McmcWriter> {
        Ok(McmcWriter {
            output: paths.output("output", &outputs.output, &["csv", "npy"])?,
            trace: paths.output("trace", &outputs.trace, &["csv"])?,
            plot: paths.output("plot", &outputs.plot, PLOT_FORMATS)?,
            means: Trace::default(),
            kept_numbers: self.kept_numbers(model),
        })
    }

    fn write(writer: McmcWriter, model: &Model, report: &mut Report) -> Result<()> {
        let draws = report.states.as_ref().and_then(DrawsView::of_array);
        if let (Some(file), Some(draws)) = (&writer.output, draws) {
            file.write(|out| match file.format {
                "npy" => write_npy(
                    out,
                    &[draws.chains, draws.length, draws.variables],
                    draws.values,
                ),
                _ => write_draws(out, model, draws),
            })?;
        }
        if let Some(file) = &writer.trace {
            file.write(|out| write_means(out, &writer.means))?;
        }
        if let (Some(file), Some(draws)) = (&writer.plot, draws) {
            figure(report, draws).write(file)?;
        }
        Ok(())
    }
}

impl ReadPart for Job {}

/// Names hold only letters, digits and brackets, so they need no quotes.
fn write_draws(out: &mut dyn Write, model: &Model, draws: DrawsView) -> io::Result<()> {
    let names: Vec<&str> = model.names().collect();
    writeln!(out, "chain,draw,{}", names.join(","))?;
    for chain in 0..draws.chains {
        for draw in 0..draws.length {
            write!(out, "{chain},{draw}")?;
            end_row(out, draws.row(chain, draw))?;
        }
    }
    Ok(())
}

fn write_means(out: &mut dyn Write, trace: &Trace) -> io::Result<()> {
    writeln!(out, "{}", trace.columns().join(","))?;
    for (sweep, means) in trace.rows().filter_map(<[f64]>::split_first) {
        write!(out, "{sweep}")?;
        end_row(out, means)?;
    }
    Ok(())
}

/// Writes the variables' cells, with exponents where those are shorter, and ends the line.
fn end_row(out: &mut dyn Write, values: &[f64]) -> io::Result<()> {
    for value in values {
        write!(out, ",{value:?}")?;
    }
    writeln!(out)
}
