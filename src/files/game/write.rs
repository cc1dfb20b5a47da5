//! Writes the table of profiles, the trace, and the plot of the welfare.

use crate::files::output::{
    Curve, Destination, Figure, PLOT_FORMATS, Panel, SavedTrace, TraceFile,
};
use crate::files::paths::{Outputs, Paths};
use crate::game::Game;
use crate::game::learn::{Job, Outcome, Results};
use crate::{Estimate, Observer, Result, Saved, Wants};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

/// The seconds that it takes to draw the plot.
const PLOT_SECONDS: f64 = 0.05;
/// The places of the plotted columns in the trace.
const WELFARE_COLUMN: usize = 2;
const CONTENT_COLUMN: usize = 3;
const WELFARE_LABEL: &str = "mean welfare";
const CONTENT_LABEL: &str = "time all content";

/// Writes the files of `learn`.
pub struct Writer {
    output: Option<Destination>,
    trace: TraceFile,
    plot: Option<Destination>,
}

/// A writer in a checkpoint. The state of format 1 has the same field among its own.
#[derive(Serialize, Deserialize)]
struct SavedWriter {
    trace: SavedTrace,
}

impl Writer {
    pub(super) fn new(outputs: &Outputs, paths: &mut Paths) -> Result<Self> {
        Ok(Self {
            output: paths.output("output", &outputs.output, &["csv"])?,
            trace: TraceFile::new(paths.output("trace", &outputs.trace, &["csv"])?),
            plot: paths.output("plot", &outputs.plot, PLOT_FORMATS)?,
        })
    }

    pub(super) fn finish(mut self, game: &Game, results: &Results) -> Result<()> {
        if let Some(output) = &self.output {
            output.write(|out| write_profiles(out, game, results))?;
        }
        self.trace.finish()?;
        if let Some(plot) = &self.plot {
            self.figure(results).write(plot)?;
        }
        Ok(())
    }

    /// Shows one outcome over time, and several against epsilon.
    fn figure(&self, results: &Results) -> Figure {
        let panels = if results.earlier.is_empty() {
            vec![
                self.against_time(WELFARE_LABEL, WELFARE_COLUMN),
                self.against_time(CONTENT_LABEL, CONTENT_COLUMN),
            ]
        } else {
            vec![
                against_epsilon(WELFARE_LABEL, results, |outcome| outcome.welfare),
                against_epsilon(CONTENT_LABEL, results, |outcome| outcome.content),
            ]
        };
        Figure {
            title: "Welfare under learning".into(),
            width: 1000,
            height: 640,
            columns: 1,
            panels,
        }
    }

    fn against_time(&self, label: &str, column: usize) -> Panel {
        Panel::line("simulated steps", label, self.trace.line(column))
    }
}

impl Observer<Job> for Writer {
    /// The trace costs nothing to measure, and a run that is resumed may then be given a plot.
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
        if self.plot.is_some() {
            PLOT_SECONDS
        } else {
            0.0
        }
    }

    fn save(&mut self) -> Result<Saved> {
        let trace = self.trace.save()?;
        Saved::new(&SavedWriter { trace })
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        let SavedWriter { trace } = saved.decode()?;
        self.trace.restore(trace)
    }
}

fn against_epsilon(label: &str, results: &Results, estimate_of: fn(&Outcome) -> Estimate) -> Panel {
    let mut outcomes: Vec<&Outcome> = results.outcomes().collect();
    outcomes.sort_by(|a, b| a.epsilon.total_cmp(&b.epsilon));
    let mut curve = Curve::default();
    for outcome in outcomes {
        let estimate = estimate_of(outcome);
        curve.points.push((outcome.epsilon.log10(), estimate.mean));
        curve.errors.push(estimate.error.unwrap_or(f64::NAN));
    }
    Panel::new("log10 epsilon", label, vec![curve])
}

/// Writes a row for each profile at each epsilon.
fn write_profiles(out: &mut dyn Write, game: &Game, results: &Results) -> io::Result<()> {
    write!(out, "epsilon,share,share_error,welfare")?;
    for agent in 0..game.agents().len() {
        write!(out, ",action_{agent}")?;
    }
    writeln!(out)?;

    for outcome in results.outcomes() {
        for profile in &outcome.profiles {
            write!(out, "{:?},{:?},", outcome.epsilon, profile.share.mean)?;
            if let Some(error) = profile.share.error {
                write!(out, "{error:?}")?;
            }
            write!(out, ",{:?}", profile.welfare)?;
            for action in &profile.actions {
                write!(out, ",{action}")?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}
