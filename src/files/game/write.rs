//! Writes the table of profiles, the trace, and the plot of the welfare.

use crate::files::output::{Curve, Figure, PLOT_FORMATS, Panel, TraceFile, Writer};
use crate::files::paths::{Outputs, Paths};
use crate::game::Game;
use crate::game::learn::{Outcome, Results};
use crate::{Estimate, Result};
use std::io::{self, Write};

/// The seconds that it takes to draw the plot.
const PLOT_SECONDS: f64 = 0.05;
/// The plot's width and height, in pixels.
const PLOT_WIDTH: u32 = 1000;
const PLOT_HEIGHT: u32 = 640;
/// The places of the plotted columns in the trace.
const WELFARE_COLUMN: usize = 2;
const CONTENT_COLUMN: usize = 3;
const WELFARE_LABEL: &str = "mean welfare";
const CONTENT_LABEL: &str = "time all content";

/// Checks the outputs, and makes their writer.
pub(super) fn new_writer(outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
    let output = paths.output("output", &outputs.output, &["csv"])?;
    let trace = paths.output("trace", &outputs.trace, &["csv"])?;
    let plot = paths.output("plot", &outputs.plot, PLOT_FORMATS)?;
    let mut writer = Writer::new(output, trace, plot);
    if writer.plot.is_some() {
        writer.closing_seconds = PLOT_SECONDS;
    }
    // The trace costs nothing to measure, and a run that is resumed may then be given a plot.
    writer.wants.trace = true;
    Ok(writer)
}

pub(super) fn finish(mut writer: Writer, game: &Game, results: &Results) -> Result<()> {
    if let Some(output) = &writer.output {
        output.write(|out| write_profiles(out, game, results))?;
    }
    writer.trace.finish();
    if let Some(plot) = &writer.plot {
        figure(&writer.trace, results).write(plot)?;
    }
    Ok(())
}

/// Shows one outcome over time, and several against epsilon.
fn figure(trace: &TraceFile, results: &Results) -> Figure {
    let panels = if results.earlier.is_empty() {
        vec![
            against_time(trace, WELFARE_LABEL, WELFARE_COLUMN),
            against_time(trace, CONTENT_LABEL, CONTENT_COLUMN),
        ]
    } else {
        vec![
            against_epsilon(WELFARE_LABEL, results, |outcome| outcome.welfare),
            against_epsilon(CONTENT_LABEL, results, |outcome| outcome.content),
        ]
    };
    Figure {
        title: "Welfare under learning".into(),
        width: PLOT_WIDTH,
        height: PLOT_HEIGHT,
        columns: 1,
        panels,
    }
}

fn against_time(trace: &TraceFile, label: &str, column: usize) -> Panel {
    Panel::line("simulated steps", label, trace.line(column))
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
