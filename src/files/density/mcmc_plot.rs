//! The picture of a run's draws.
//!
//! A variable has a row of three panels: its histogram, the paths of some chains, and its draws against
//! those of the variable that it follows most closely.

use crate::density::mcmc::{DrawsView, Report, Summary};
use crate::density::order::sorted;
use crate::files::output::{Curve, Figure, Panel, Style};
use crate::stats::quantile;
use nalgebra::DVector;

const SHOWN_VARIABLES: usize = 8;
const SHOWN_CHAINS: usize = 4;
/// The most points in a chain's path, and in a cloud of pairs.
const PATH_POINTS: usize = 400;
const CLOUD_POINTS: usize = 2000;

const BINS: u32 = 60;
/// A histogram spans the draws between these quantiles.
const LOWEST_BINNED: f64 = 0.001;
const HIGHEST_BINNED: f64 = 0.999;

// These lengths are in pixels.
const PANEL_WIDTH: u32 = 440;
const PANEL_HEIGHT: u32 = 270;
const TITLE_HEIGHT: u32 = 40;

pub(super) fn figure(report: &Report, draws: DrawsView) -> Figure {
    let names: Vec<&String> = report.variables.keys().collect();
    let rows = draws.variables.min(SHOWN_VARIABLES);
    let mut panels = Vec::new();
    for (variable, summary) in report.variables.values().enumerate().take(rows) {
        let name = names[variable];
        let curves = vec![histogram(draws, variable), marginal_density(summary)];
        panels.push(Panel::new(name, "density", curves));
        panels.push(Panel::new(
            "sweep",
            name,
            paths(draws, variable, &report.draw_sweeps),
        ));
        if let Some(other) = most_correlated(draws, variable) {
            let cloud = Curve {
                points: cloud_values(draws, other)
                    .zip(cloud_values(draws, variable))
                    .collect(),
                style: Style::Dots,
                ..Curve::default()
            };
            panels.push(Panel::new(names[other], name, vec![cloud]));
        }
    }

    let title = if report.warnings.is_empty() {
        "Draws"
    } else {
        "Draws that are not known to follow the density"
    };
    let columns = panels.len() / rows;
    Figure {
        title: title.into(),
        width: PANEL_WIDTH * columns as u32,
        height: TITLE_HEIGHT + PANEL_HEIGHT * rows as u32,
        columns,
        panels,
    }
}

fn line(points: Vec<(f64, f64)>) -> Curve {
    Curve {
        points,
        ..Curve::default()
    }
}

/// The outline of the bars. Whole numbers lie in the middle of bins of a whole width.
fn histogram(draws: DrawsView, variable: usize) -> Curve {
    let values = sorted(draws.of(variable));
    let mut low = quantile(&values, LOWEST_BINNED);
    let high = quantile(&values, HIGHEST_BINNED);
    let mut width = (high - low) / f64::from(BINS);
    if values.iter().all(|value| value.fract() == 0.0) {
        low = low.floor() - 0.5;
        width = width.ceil().max(1.0);
    }

    let count_below = |edge: f64| values.partition_point(|&value| value < edge) as f64;
    let left_edges = (0..=BINS).map(|bin| low + width * f64::from(bin));
    let mut outline = Vec::new();
    for left in left_edges.take_while(|&left| left < high) {
        let right = left + width;
        let density = (count_below(right) - count_below(left)) / (values.len() as f64 * width);
        outline.extend([(left, 0.0), (left, density), (right, density), (right, 0.0)]);
    }
    line(outline)
}

fn marginal_density(summary: &Summary) -> Curve {
    let points = summary.density.iter();
    line(points.map(|point| (point.value, point.density)).collect())
}

/// The paths of the first chains. `sweeps` has the sweep count at each draw.
fn paths(draws: DrawsView, variable: usize, sweeps: &[u64]) -> Vec<Curve> {
    let stride = draws.length.div_ceil(PATH_POINTS);
    let mut paths = Vec::new();
    for chain in 0..draws.chains.min(SHOWN_CHAINS) {
        let shown = sweeps.iter().enumerate().step_by(stride);
        let points = shown.map(|(draw, &sweep)| (sweep as f64, draws.row(chain, draw)[variable]));
        paths.push(line(points.collect()));
    }
    paths
}

/// A variable's values in the draws that a cloud shows.
fn cloud_values(draws: DrawsView, variable: usize) -> impl Iterator<Item = f64> {
    let stride = (draws.chains * draws.length).div_ceil(CLOUD_POINTS);
    draws.of(variable).step_by(stride)
}

/// The other variable whose correlation with this one is greatest in size, if there is another.
fn most_correlated(draws: DrawsView, variable: usize) -> Option<usize> {
    let centred = |variable: usize| {
        let values = DVector::from_vec(cloud_values(draws, variable).collect());
        values.add_scalar(-values.mean())
    };
    let own = centred(variable);
    let mut closest = None;
    let mut greatest = 0.0;
    for other in (0..draws.variables).filter(|&other| other != variable) {
        let values = centred(other);
        // Taking the maximum turns the undefined correlation of a constant into 0.
        let correlation = (own.dot(&values).abs() / (own.norm() * values.norm())).max(0.0);
        if correlation >= greatest {
            greatest = correlation;
            closest = Some(other);
        }
    }
    closest
}
