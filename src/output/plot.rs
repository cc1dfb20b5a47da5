//! Line plots as SVG or PNG.

use super::{Destination, write_png};
use crate::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use std::io;
use std::ops::Range;

pub(crate) const PLOT_FORMATS: &[&str] = &["svg", "png"];

const FONT: &str = "sans-serif";
const LINE: RGBColor = RGBColor(31, 95, 168);
const DOT: RGBColor = RGBColor(200, 60, 40);
const GRID: RGBColor = RGBColor(232, 232, 232);
/// Pixels.
const MARGIN: u32 = 16;
const X_LABELS: u32 = 44;
const Y_LABELS: u32 = 84;
const TITLE: u32 = 40;

/// Panels, one above the other.
pub(crate) struct Figure {
    pub title: String,
    pub size: (u32, u32),
    pub panels: Vec<Panel>,
}

#[derive(Clone)]
pub(crate) struct Panel {
    pub x_label: &'static str,
    pub y_label: &'static str,
    pub line: Vec<(f64, f64)>,
    /// Mark each point.
    pub dots: bool,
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
            write_png(out, self.size, (png::ColorType::Rgb, png::BitDepth::Eight), |rows| rows.write_all(&pixels))
        })
    }

    fn draw<B: DrawingBackend>(&self, canvas: DrawingArea<B, Shift>) -> DrawResult<(), B> {
        canvas.fill(&WHITE)?;
        let (top, body) = canvas.split_vertically(TITLE);
        // XML cannot hold control characters, even escaped.
        let title: String = self.title.chars().filter(|letter| !letter.is_control()).collect();
        top.draw_text(&title, &(FONT, 22).into(), ((MARGIN + Y_LABELS) as i32, MARGIN as i32))?;
        for (panel, area) in self.panels.iter().zip(body.split_evenly((self.panels.len(), 1))) {
            panel.draw(&area)?;
        }
        canvas.present()
    }
}

impl Panel {
    pub fn line(x_label: &'static str, y_label: &'static str, line: Vec<(f64, f64)>) -> Self {
        Self { x_label, y_label, line, dots: false, same_scale: false }
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> DrawResult<(), B> {
        let (mut x, mut y) = (span(self.line.iter().map(|point| point.0)), span(self.line.iter().map(|point| point.1)));
        if self.same_scale {
            let (width, height) = area.dim_in_pixel();
            let (width, height) = (f64::from(width - 2 * MARGIN - Y_LABELS), f64::from(height - 2 * MARGIN - X_LABELS));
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
            .x_labels(8)
            .y_labels(8)
            .label_style((FONT, 15))
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .draw()?;
        chart.draw_series(LineSeries::new(self.line.iter().copied(), LINE))?;
        if self.dots {
            chart.draw_series(self.line.iter().map(|&point| Circle::new(point, 2, DOT.filled())))?;
        }
        Ok(())
    }
}

/// The values' range with a border, and never empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let least = if high > low { 1e-9 * high.abs() } else { (0.1 * high.abs()).max(1e-6) };
    widen(&(low..high), (1.05 * (high - low)).max(least))
}

fn widen(range: &Range<f64>, length: f64) -> Range<f64> {
    let middle = range.start.midpoint(range.end);
    middle - length / 2.0..middle + length / 2.0
}
