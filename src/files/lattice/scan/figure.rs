//! A scan's averages against the temperature.

use crate::Result;
use crate::files::output::{Curve, Destination, Figure, Panel};
use crate::lattice::scan::{Point, Results};

const FIGURE_COLUMNS: usize = 2;
// The layout of the figure, in pixels.
const FIGURE_WIDTH: u32 = 1300;
const TITLE_HEIGHT: u32 = 40;
const PANEL_HEIGHT: u32 = 380;
/// The close-up shows the temperatures within this part of the critical one.
const CLOSE_UP_RADIUS: f64 = 0.015;

/// An average that is plotted against the temperature.
struct Quantity {
    /// Its name among the observables.
    name: &'static str,
    /// The label of its axis.
    label: &'static str,
}

impl Quantity {
    const fn new(name: &'static str, label: &'static str) -> Self {
        Self { name, label }
    }
}

/// The figure has a panel for each of these that the model has.
const QUANTITIES: [Quantity; 9] = [
    Quantity::new("energy", "energy per spin"),
    Quantity::new("abs_magnetization", "|magnetisation| per spin"),
    Quantity::new("specific_heat", "specific heat"),
    Quantity::new("susceptibility", "susceptibility"),
    Quantity::new("binder", "Binder cumulant"),
    Quantity::new("abs_staggered_magnetization", "|staggered magnetisation|"),
    Quantity::new("staggered_binder", "staggered Binder cumulant"),
    Quantity::new("square_overlap", "squared overlap"),
    Quantity::new("overlap_binder", "Binder ratio of the overlap"),
];

/// Plots each average against the temperature, with a curve for each size.
pub(super) fn write(results: &Results, file: &Destination) -> Result<()> {
    let points = &results.points;
    let mut panels: Vec<Panel> = QUANTITIES
        .iter()
        .filter(|quantity| points[0].observables.get(quantity.name).is_some())
        .map(|quantity| panel(points, quantity, |_| true))
        .collect();

    let mut title = "Averages, with standard errors".to_owned();
    if let Some(critical) = results.critical_temperature {
        title += &format!("; Tc = {critical}");
        if let Some(close_up) = close_up(points, critical.mean) {
            panels.push(close_up);
        }
    }

    let rows = panels.len().div_ceil(FIGURE_COLUMNS) as u32;
    let figure = Figure {
        title,
        width: FIGURE_WIDTH,
        height: TITLE_HEIGHT + PANEL_HEIGHT * rows,
        columns: FIGURE_COLUMNS,
        panels,
    };
    figure.write(file)
}

/// The cumulants near the critical temperature, if the scan added any points there.
fn close_up(points: &[Point], critical_temperature: f64) -> Option<Panel> {
    let is_near =
        |point: &Point| (point.temperature / critical_temperature - 1.0).abs() < CLOSE_UP_RADIUS;
    if !points.iter().any(|point| point.refined && is_near(point)) {
        return None;
    }
    let name = if points[0].observables.staggered_binder.is_some() {
        "staggered_binder"
    } else {
        "binder"
    };
    let cumulant = Quantity::new(name, "Binder cumulant near Tc");
    Some(panel(points, &cumulant, is_near))
}

/// The points must be sorted by size.
fn panel(points: &[Point], quantity: &Quantity, is_shown: impl Fn(&Point) -> bool) -> Panel {
    let mut curves = Vec::new();
    for of_one_size in points.chunk_by(|a, b| a.shape == b.shape) {
        let mut curve = Curve {
            label: of_one_size[0].shape.to_string(),
            ..Default::default()
        };
        for point in of_one_size.iter().filter(|point| is_shown(point)) {
            if let Some(estimate) = point.observables.get(quantity.name) {
                curve.points.push((point.temperature, estimate.mean));
                curve.errors.push(estimate.error.unwrap_or(f64::NAN));
            }
        }
        curves.push(curve);
    }
    Panel::new("temperature", quantity.label, curves)
}
