//! A tour as a picture.

use super::route::Route;
use crate::files::output::{Curve, Figure, Panel, Style};

/// Beyond this, dots would hide the tour.
const MAX_DOTTED_CITIES: usize = 3000;
/// The picture grows to keep neighbouring cities about this far apart, within bounds on its side.
const PIXELS_BETWEEN_CITIES: f64 = 8.0;
const MIN_SIDE_PIXELS: f64 = 1000.0;
const MAX_SIDE_PIXELS: f64 = 4000.0;
/// The title gives the length to six decimals.
const TITLE_PRECISION: f64 = 1e6;

pub(super) fn figure(route: &Route) -> Figure {
    let cities = route.order.len();
    let style = if cities <= MAX_DOTTED_CITIES {
        Style::Route
    } else {
        Style::Line
    };
    let curve = Curve {
        points: route.line().map(|[x, y]| (x, y)).collect(),
        style,
        ..Curve::default()
    };
    let [x_label, y_label] = route.axes();
    let panel = Panel {
        same_scale: true,
        ..Panel::new(x_label, y_label, vec![curve])
    };
    let wanted_side = PIXELS_BETWEEN_CITIES * (cities as f64).sqrt();
    let side = wanted_side.clamp(MIN_SIDE_PIXELS, MAX_SIDE_PIXELS) as u32;
    let length = (route.length * TITLE_PRECISION).round() / TITLE_PRECISION;
    Figure {
        title: format!("{}: {cities} cities, length {length}", route.instance.name),
        width: side,
        height: side,
        columns: 1,
        panels: vec![panel],
    }
}
