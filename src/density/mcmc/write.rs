//! The draws, their trace and their picture.

use super::job::{Draws, Report, Summary};
use crate::Result;
use crate::density::order::sorted;
use crate::files::output::{Curve, Destination, Figure, Outputs, Panel, Style, write_npy};
use crate::stats::quantile;

const SHOWN_VARIABLES: usize = 8;
const SHOWN_CHAINS: usize = 4;
const SHOWN_DOTS: usize = 2000;
const BINS: f64 = 60.0;

/// Names hold only letters, digits and brackets, so CSV needs no quotes.
pub(super) fn all(files: &Outputs, report: &Report) -> Result<()> {
    let (draws, names) = (
        &report.draws,
        Vec::from_iter(report.variables.keys().map(String::as_str)).join(","),
    );
    let [chains, length, variables] = draws.shape;
    if let Some(file) = &files.output {
        file.write(|out| {
            if file.format == "npy" {
                return write_npy(out, &draws.shape, &draws.values);
            }
            writeln!(out, "chain,draw,{names}")?;
            draws
                .values
                .chunks(variables)
                .enumerate()
                .try_for_each(|(row, values)| {
                    write!(out, "{},{}", row / length, row % length)?;
                    values
                        .iter()
                        .try_for_each(|value| write!(out, ",{value:?}"))?;
                    writeln!(out)
                })
        })?;
    }
    if let Some(file) = &files.trace {
        file.write(|out| {
            writeln!(out, "sweep,{names}")?;
            draws
                .sweeps
                .iter()
                .enumerate()
                .try_for_each(|(draw, sweep)| {
                    let mean = |variable: usize| {
                        draws.of(variable).skip(draw).step_by(length).sum::<f64>() / chains as f64
                    };
                    writeln!(
                        out,
                        "{sweep}{}",
                        (0..variables)
                            .map(|variable| format!(",{:?}", mean(variable)))
                            .collect::<String>()
                    )
                })
        })?;
    }
    files.plot.iter().try_for_each(|file| figure(report, file))
}

/// A row for each variable: its histogram, some chains, and its draws against those of the one that it follows most.
fn figure(report: &Report, file: &Destination) -> Result<()> {
    let (draws, mut panels) = (&report.draws, Vec::new());
    let [chains, length, variables] = draws.shape;
    let dots = |variable: usize| {
        draws
            .of(variable)
            .step_by((chains * length).div_ceil(SHOWN_DOTS))
    };
    let likeness = |a: usize, b: usize| {
        let [a, b] = [a, b].map(|variable| nalgebra::DVector::from_vec(dots(variable).collect()));
        let [a, b] = [a.add_scalar(-a.mean()), b.add_scalar(-b.mean())];
        (a.dot(&b).abs() / (a.norm() * b.norm())).max(0.0)
    };
    for (index, (name, summary)) in report.variables.iter().enumerate().take(SHOWN_VARIABLES) {
        panels.push(Panel::new(
            name,
            "density",
            histogram(draws, index, summary),
        ));
        let path = |chain: usize| {
            let points = draws
                .sweeps
                .iter()
                .map(|&sweep| sweep as f64)
                .zip(draws.of(index).skip(chain * length));
            Curve {
                points: points.step_by(length.div_ceil(400)).collect(),
                ..Default::default()
            }
        };
        panels.push(Panel::new(
            "sweep",
            name,
            (0..chains.min(SHOWN_CHAINS)).map(path).collect(),
        ));
        let others = (0..variables)
            .filter(|&other| other != index)
            .map(|other| (other, likeness(index, other)));
        if let Some((other, _)) = others.max_by(|a, b| a.1.total_cmp(&b.1)) {
            let pairs = Curve {
                points: dots(other).zip(dots(index)).collect(),
                style: Style::Dots,
                ..Default::default()
            };
            panels.push(Panel::new(
                report
                    .variables
                    .get_index(other)
                    .map_or("", |other| other.0),
                name,
                vec![pairs],
            ));
        }
    }
    let (columns, rows) = (
        2 + usize::from(variables > 1),
        variables.min(SHOWN_VARIABLES),
    );
    let title = if report.warnings.is_empty() {
        "Draws"
    } else {
        "Draws that are not known to follow the density"
    };
    Figure {
        title: title.into(),
        size: (440 * columns as u32, 40 + 270 * rows as u32),
        columns,
        panels,
    }
    .write(file)
}

fn histogram(draws: &Draws, variable: usize, summary: &Summary) -> Vec<Curve> {
    let values = sorted(draws.of(variable));
    let (mut low, high) = (quantile(&values, 0.001), quantile(&values, 0.999));
    let mut width = (high - low) / BINS;
    if values.iter().all(|value| value.fract() == 0.0) {
        (low, width) = (low.floor() - 0.5, width.ceil().max(1.0));
    }
    let below = |edge: f64| values.partition_point(|&value| value < edge) as f64;
    let edges = (0..=BINS as u32)
        .map(|bin| low + width * f64::from(bin))
        .take_while(|&edge| edge < high);
    let bar = |edge: f64| {
        let density = (below(edge + width) - below(edge)) / (values.len() as f64 * width);
        [
            (edge, 0.0),
            (edge, density),
            (edge + width, density),
            (edge + width, 0.0),
        ]
    };
    [edges.flat_map(bar).collect(), summary.density.clone()]
        .map(|points| Curve {
            points,
            ..Default::default()
        })
        .into()
}
