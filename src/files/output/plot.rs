//! Plots as SVG or PNG.

use super::{Destination, Frame, write_png};
use crate::Result;
use crate::files::input::printable;
use plotters::coord::Shift;
use plotters::prelude::*;
use std::io;
use std::ops::Range;

pub(crate) const PLOT_FORMATS: &[&str] = &["svg", "png"];

const FONT: &str = "sans-serif";
/// After Okabe and Ito's colours, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];
const DOT: RGBColor = RGBColor(200, 60, 40);
const GRID: RGBColor = RGBColor(232, 232, 232);
/// Pixels.
const MARGIN: u32 = 16;
const X_LABELS: u32 = 44;
const Y_LABELS: u32 = 84;
const TITLE: u32 = 40;

/// Panels, row by row.
pub(crate) struct Figure {
    pub title: String,
    pub size: (u32, u32),
    pub columns: usize,
    pub panels: Vec<Panel>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Style {
    #[default]
    Line,
    /// A line with each point marked.
    Route,
    Dots,
}

#[derive(Clone, Default)]
pub(crate) struct Curve {
    /// For the legend, if not empty.
    pub label: String,
    pub points: Vec<(f64, f64)>,
    /// Half the length of each point's bar, if any has one. A point whose error is NaN is drawn hollow.
    pub errors: Vec<f64>,
    pub style: Style,
}

#[derive(Clone)]
pub(crate) struct Panel {
    pub x_label: String,
    pub y_label: String,
    pub curves: Vec<Curve>,
    /// A unit is as long on both axes, as on a map.
    pub same_scale: bool,
}

impl Figure {
    pub fn write(&self, destination: &Destination) -> Result<()> {
        // The font is built in, so a plot is the same on a machine that has none.
        let font = plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
        destination.write(|out| {
            font.map_err(|_| io::Error::other("the built-in font is damaged"))?;
            if destination.format == "svg" {
                let mut text = String::new();
                self.draw(SVGBackend::with_string(&mut text, self.size).into_drawing_area())
                    .map_err(io::Error::other)?;
                return out.write_all(text.as_bytes());
            }
            let mut pixels = vec![0; 3 * self.size.0 as usize * self.size.1 as usize];
            self.draw(BitMapBackend::with_buffer(&mut pixels, self.size).into_drawing_area())
                .map_err(io::Error::other)?;
            let (width, height) = (self.size.0 as usize, self.size.1 as usize);
            let frame = Frame {
                width,
                height,
                colour: png::ColorType::Rgb,
                depth: png::BitDepth::Eight,
            };
            write_png(out, frame, |rows| rows.write_all(&pixels))
        })
    }

    fn draw<B: DrawingBackend>(&self, canvas: DrawingArea<B, Shift>) -> DrawResult<(), B> {
        canvas.fill(&WHITE)?;
        let (top, body) = canvas.split_vertically(TITLE);
        top.draw_text(
            &printable(&self.title),
            &(FONT, 22).into(),
            ((MARGIN + Y_LABELS) as i32, MARGIN as i32),
        )?;
        for (panel, area) in self
            .panels
            .iter()
            .zip(body.split_evenly((self.panels.len().div_ceil(self.columns), self.columns)))
        {
            panel.draw(&area)?;
        }
        canvas.present()
    }
}

impl Panel {
    pub fn new(x_label: &str, y_label: &str, curves: Vec<Curve>) -> Self {
        Self {
            x_label: printable(x_label),
            y_label: printable(y_label),
            curves,
            same_scale: false,
        }
    }

    pub fn line(x_label: &str, y_label: &str, points: Vec<(f64, f64)>) -> Self {
        Self::new(
            x_label,
            y_label,
            vec![Curve {
                points,
                ..Default::default()
            }],
        )
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> DrawResult<(), B> {
        let points = || self.curves.iter().flat_map(Curve::finite);
        let mut x = span(points().map(|point| point.0));
        let mut y =
            span(points().flat_map(|(_, y, error)| [y - error.max(0.0), y + error.max(0.0)]));
        if self.same_scale {
            let (width, height) = area.dim_in_pixel();
            let (width, height) = (
                f64::from(width - 2 * MARGIN - Y_LABELS),
                f64::from(height - 2 * MARGIN - X_LABELS),
            );
            let per_pixel = ((x.end - x.start) / width).max((y.end - y.start) / height);
            (x, y) = (widen(&x, per_pixel * width), widen(&y, per_pixel * height));
        }
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .x_label_area_size(X_LABELS)
            .y_label_area_size(Y_LABELS)
            .build_cartesian_2d(x, y)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .x_labels((area.dim_in_pixel().0 as usize / 100).clamp(3, 8))
            .y_labels(8)
            .label_style((FONT, 15))
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .draw()?;
        let (mut legend, mut side) = (0, None);
        for (curve, &colour) in self.curves.iter().zip(COLOURS.iter().cycle()) {
            let places = || curve.finite().map(|(x, y, _)| (x, y));
            match curve.style {
                Style::Dots => chart
                    .draw_series(places().map(|at| Circle::new(at, 1, colour.mix(0.4).filled())))?,
                _ => chart.draw_series(LineSeries::new(places(), colour))?,
            };
            if curve.style == Style::Route {
                chart.draw_series(places().map(|at| Circle::new(at, 2, DOT.filled())))?;
            }
            for (x, y, error) in curve.finite().filter(|_| !curve.errors.is_empty()) {
                let mark = if error.is_nan() {
                    colour.into()
                } else {
                    colour.filled()
                };
                chart.draw_series([Circle::new((x, y), 2, mark)])?;
                chart.draw_series(LineSeries::new(
                    [(x, y - error.max(0.0)), (x, y + error.max(0.0))],
                    colour,
                ))?;
            }
            if !curve.label.is_empty() {
                // The upper corner that the curve leaves free.
                let rises = places()
                    .next()
                    .zip(places().last())
                    .is_some_and(|(first, last)| last.1 > first.1);
                let left = *side.get_or_insert(if rises {
                    MARGIN + Y_LABELS + 12
                } else {
                    area.dim_in_pixel().0 - 120
                });
                let corner = (left as i32, MARGIN as i32 + 6 + 18 * legend);
                area.draw_text(
                    &printable(&curve.label),
                    &(FONT, 15).into_font().color(&colour),
                    corner,
                )?;
                legend += 1;
            }
        }
        Ok(())
    }
}

impl Curve {
    /// The points that can be drawn, each with its error.
    fn finite(&self) -> impl Iterator<Item = (f64, f64, f64)> {
        let errors = self.errors.iter().chain(std::iter::repeat(&0.0));
        self.points
            .iter()
            .zip(errors)
            .map(|(&(x, y), &error)| (x, y, error))
            .filter(|point| (point.0 + point.1).is_finite())
    }
}

/// The values' range with a border, and never empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or_default();
    let least = if high > low {
        1e-9 * high.abs()
    } else {
        (0.1 * high.abs()).max(1e-6)
    };
    widen(&(low..high), (1.05 * (high - low)).max(least))
}

fn widen(range: &Range<f64>, length: f64) -> Range<f64> {
    let middle = range.start.midpoint(range.end);
    middle - length / 2.0..middle + length / 2.0
}
