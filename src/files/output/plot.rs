//! Draws plots with plotters, and writes them as SVG or PNG.
//!
//! A [`Figure`] is a grid of [`Panel`]s, each with a pair of axes and some [`Curve`]s.

use super::file::Destination;
use super::image::DEFLATE_LEVEL;
use crate::Result;
use crate::text::printable;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder, RgbImage};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use std::io;
use std::ops::Range;

pub(crate) const PLOT_FORMATS: &[&str] = &["svg", "png"];

const FONT: &str = "sans-serif";
const TITLE_FONT_SIZE: i32 = 22;
const LABEL_FONT_SIZE: i32 = 15;

/// These follow Okabe and Ito's colours, which the colour-blind can tell apart.
const CURVE_COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];
const ROUTE_STOP_COLOUR: RGBColor = RGBColor(200, 60, 40);
const GRID_COLOUR: RGBColor = RGBColor(232, 232, 232);
/// Dots are translucent, so that a cloud of them shows its density.
const DOT_OPACITY: f64 = 0.4;

// These lengths are in pixels.
const MARGIN: u32 = 16;
const TITLE_HEIGHT: u32 = 40;
const X_LABELS_HEIGHT: u32 = 44;
const Y_LABELS_WIDTH: u32 = 84;
const WIDTH_PER_X_TICK: usize = 100;
const DOT_RADIUS: i32 = 1;
const MARKER_RADIUS: i32 = 2;
const LEGEND_TOP: i32 = MARGIN as i32 + 6;
const LEGEND_LEFT: u32 = MARGIN + Y_LABELS_WIDTH + 12;
const LEGEND_WIDTH: u32 = 120;
const LEGEND_LINE_HEIGHT: i32 = 18;

const MIN_TICKS: usize = 3;
const MAX_TICKS: usize = 8;

/// An axis is this many times as long as the range of its values, which leaves a border.
const AXIS_PADDING: f64 = 1.05;
/// An axis is at least this long relative to its values, so that its ticks stay distinct.
const MIN_RELATIVE_AXIS: f64 = 1e-9;
/// The length of an axis whose values are all equal, relative to that value.
const FLAT_RELATIVE_AXIS: f64 = 0.1;
/// The least length of an axis whose values are all equal, for when they are zero.
const MIN_FLAT_AXIS: f64 = 1e-6;

type Area<B> = DrawingArea<B, Shift>;
type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A titled grid of panels.
pub(crate) struct Figure {
    pub title: String,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    pub columns: usize,
    /// The panels, row by row.
    pub panels: Vec<Panel>,
}

/// One pair of axes with its curves.
#[derive(Clone)]
pub(crate) struct Panel {
    pub x_label: String,
    pub y_label: String,
    pub curves: Vec<Curve>,
    /// Whether a unit is as long on both axes, as on a map.
    pub same_scale: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Curve {
    /// The curve's line in the legend. A curve with an empty label has none.
    pub label: String,
    /// The x and y of each point. Points that are not finite are left out.
    pub points: Vec<(f64, f64)>,
    /// Half the length of each point's error bar, or empty for a curve without bars. A point whose
    /// error is NaN is drawn hollow.
    pub errors: Vec<f64>,
    pub style: Style,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Style {
    /// A line through the points.
    #[default]
    Line,
    /// A line with each point marked.
    Route,
    /// A cloud of small dots.
    Dots,
}

impl Figure {
    pub fn write(&self, destination: &Destination) -> Result<()> {
        destination.write(|out| {
            // The font is built in, so a plot is the same on a machine that has none.
            plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
                .map_err(|_| io::Error::other("the built-in font is damaged"))?;
            let bytes = if destination.format == "svg" {
                self.to_svg()?
            } else {
                self.to_png()?
            };
            out.write_all(&bytes)
        })
    }

    fn to_svg(&self) -> io::Result<Vec<u8>> {
        let size = (self.width, self.height);
        let mut text = String::new();
        let canvas = SVGBackend::with_string(&mut text, size).into_drawing_area();
        self.draw(canvas).map_err(io::Error::other)?;
        Ok(text.into_bytes())
    }

    /// Encodes to memory, because the encoder would not report a failure to write its last chunk.
    fn to_png(&self) -> io::Result<Vec<u8>> {
        let size = (self.width, self.height);
        let mut picture = RgbImage::new(self.width, self.height);
        let canvas = BitMapBackend::with_buffer(&mut picture, size).into_drawing_area();
        self.draw(canvas).map_err(io::Error::other)?;

        let mut bytes = Vec::new();
        let compression = CompressionType::Level(DEFLATE_LEVEL);
        PngEncoder::new_with_quality(&mut bytes, compression, FilterType::NoFilter)
            .write_image(&picture, self.width, self.height, ExtendedColorType::Rgb8)
            .map_err(io::Error::other)?;
        Ok(bytes)
    }

    fn draw<B: DrawingBackend>(&self, canvas: Area<B>) -> DrawResult<(), B> {
        canvas.fill(&WHITE)?;
        let (title_area, body) = canvas.split_vertically(TITLE_HEIGHT);

        let title_style = (FONT, TITLE_FONT_SIZE).into();
        let title_corner = ((MARGIN + Y_LABELS_WIDTH) as i32, MARGIN as i32);
        title_area.draw_text(&printable(&self.title), &title_style, title_corner)?;

        let rows = self.panels.len().div_ceil(self.columns);
        let areas = body.split_evenly((rows, self.columns));
        for (panel, area) in self.panels.iter().zip(areas) {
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

    /// A panel with one plain line.
    pub fn line(x_label: &str, y_label: &str, points: Vec<(f64, f64)>) -> Self {
        let curve = Curve {
            points,
            ..Default::default()
        };
        Self::new(x_label, y_label, vec![curve])
    }

    fn draw<B: DrawingBackend>(&self, area: &Area<B>) -> DrawResult<(), B> {
        let (width, _) = area.dim_in_pixel();
        let axes = self.axes(area);
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .x_label_area_size(X_LABELS_HEIGHT)
            .y_label_area_size(Y_LABELS_WIDTH)
            .build_cartesian_2d(axes.x, axes.y)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID_COLOUR)
            .x_labels((width as usize / WIDTH_PER_X_TICK).clamp(MIN_TICKS, MAX_TICKS))
            .y_labels(MAX_TICKS)
            .label_style((FONT, LABEL_FONT_SIZE))
            .x_desc(&self.x_label)
            .y_desc(&self.y_label)
            .draw()?;

        let mut legend_top = LEGEND_TOP;
        for (curve, &colour) in self.curves.iter().zip(CURVE_COLOURS.iter().cycle()) {
            curve.draw(&mut chart, colour)?;
            if !curve.label.is_empty() {
                let style = (FONT, LABEL_FONT_SIZE).into_font().color(&colour);
                let corner = (self.legend_left(width), legend_top);
                area.draw_text(&printable(&curve.label), &style, corner)?;
                legend_top += LEGEND_LINE_HEIGHT;
            }
        }
        Ok(())
    }

    /// Finds axes that hold every point and error bar.
    fn axes<B: DrawingBackend>(&self, area: &Area<B>) -> Axes {
        let points = || self.curves.iter().flat_map(Curve::finite_points);
        let x = axis_around(points().map(|point| point.x));
        let y = axis_around(points().flat_map(|point| [point.bar_bottom(), point.bar_top()]));
        if !self.same_scale {
            return Axes { x, y };
        }

        let (area_width, area_height) = area.dim_in_pixel();
        let width = f64::from(area_width - 2 * MARGIN - Y_LABELS_WIDTH);
        let height = f64::from(area_height - 2 * MARGIN - X_LABELS_HEIGHT);
        let x_per_pixel = (x.end - x.start) / width;
        let y_per_pixel = (y.end - y.start) / height;
        let per_pixel = x_per_pixel.max(y_per_pixel);
        Axes {
            x: with_length(x, per_pixel * width),
            y: with_length(y, per_pixel * height),
        }
    }

    /// Puts the legend in the upper corner that the first labelled curve leaves free.
    fn legend_left(&self, panel_width: u32) -> i32 {
        let first_labelled = self.curves.iter().find(|curve| !curve.label.is_empty());
        if first_labelled.is_some_and(Curve::rises) {
            LEGEND_LEFT as i32
        } else {
            (panel_width - LEGEND_WIDTH) as i32
        }
    }
}

impl Curve {
    fn draw<B: DrawingBackend>(&self, chart: &mut Chart<B>, colour: RGBColor) -> DrawResult<(), B> {
        let positions = || self.finite_points().map(|point| (point.x, point.y));
        match self.style {
            Style::Line => {
                chart.draw_series(LineSeries::new(positions(), colour))?;
            }
            Style::Route => {
                chart.draw_series(LineSeries::new(positions(), colour))?;
                let style = ROUTE_STOP_COLOUR.filled();
                chart.draw_series(positions().map(|at| Circle::new(at, MARKER_RADIUS, style)))?;
            }
            Style::Dots => {
                let style = colour.mix(DOT_OPACITY).filled();
                chart.draw_series(positions().map(|at| Circle::new(at, DOT_RADIUS, style)))?;
            }
        }
        if !self.errors.is_empty() {
            for point in self.finite_points() {
                point.draw_with_bar(chart, colour)?;
            }
        }
        Ok(())
    }

    /// The points that can be drawn. Those without an error have one of zero.
    fn finite_points(&self) -> impl Iterator<Item = Point> {
        let errors = self.errors.iter().chain(std::iter::repeat(&0.0));
        self.points
            .iter()
            .zip(errors)
            .map(|(&(x, y), &error)| Point { x, y, error })
            .filter(|point| (point.x + point.y).is_finite())
    }

    /// Whether the curve ends higher than it starts.
    fn rises(&self) -> bool {
        let mut points = self.finite_points();
        match (points.next(), points.last()) {
            (Some(first), Some(last)) => last.y > first.y,
            _ => false,
        }
    }
}

struct Point {
    x: f64,
    y: f64,
    /// Half the length of the error bar, or NaN where that is unknown.
    error: f64,
}

impl Point {
    fn bar_bottom(&self) -> f64 {
        self.y - self.bar_half_length()
    }

    fn bar_top(&self) -> f64 {
        self.y + self.bar_half_length()
    }

    /// An unknown error gives no bar, since `max` passes over NaN.
    fn bar_half_length(&self) -> f64 {
        self.error.max(0.0)
    }

    fn draw_with_bar<B: DrawingBackend>(
        &self,
        chart: &mut Chart<B>,
        colour: RGBColor,
    ) -> DrawResult<(), B> {
        let hollow = ShapeStyle::from(colour);
        let style = if self.error.is_nan() {
            hollow
        } else {
            hollow.filled()
        };
        chart.draw_series([Circle::new((self.x, self.y), MARKER_RADIUS, style)])?;

        let bar = [(self.x, self.bar_bottom()), (self.x, self.bar_top())];
        chart.draw_series(LineSeries::new(bar, colour))?;
        Ok(())
    }
}

/// The ranges of values that a panel shows.
struct Axes {
    x: Range<f64>,
    y: Range<f64>,
}

/// The range of the values with a border around it. It is never empty.
fn axis_around(mut values: impl Iterator<Item = f64>) -> Range<f64> {
    let mut low = values.next().unwrap_or(0.0);
    let mut high = low;
    for value in values {
        low = low.min(value);
        high = high.max(value);
    }
    let min_length = if high > low {
        MIN_RELATIVE_AXIS * high.abs()
    } else {
        (FLAT_RELATIVE_AXIS * high.abs()).max(MIN_FLAT_AXIS)
    };
    let length = (AXIS_PADDING * (high - low)).max(min_length);
    with_length(low..high, length)
}

/// A range of this length with the same middle.
fn with_length(range: Range<f64>, length: f64) -> Range<f64> {
    let middle = range.start.midpoint(range.end);
    middle - length / 2.0..middle + length / 2.0
}
