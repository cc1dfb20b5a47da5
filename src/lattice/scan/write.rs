//! A scan's table and figure.

use super::{Point, Report};
use crate::Result;
use crate::files::output::{Curve, Destination, Figure, Panel};

pub(super) fn table(report: &Report, file: &Destination) -> Result<()> {
    let number = |value: f64| {
        if value.is_finite() {
            value.to_string()
        } else {
            String::new()
        }
    };
    file.write(|out| {
        let names = report.points[0]
            .observables
            .named()
            .into_iter()
            .map(|(name, _)| format!(",{name},{name}_error"));
        writeln!(
            out,
            "size,temperature{},shape,rule,chains,sweeps,burn_in,refined",
            names.collect::<String>()
        )?;
        report.points.iter().try_for_each(
            |Point {
                 size,
                 shape,
                 temperature,
                 refined,
                 rule,
                 chains,
                 sweeps,
                 burn_in,
                 observables,
                 ..
             }| {
                write!(out, "{size},{temperature}")?;
                for (_, estimate) in observables.named() {
                    write!(
                        out,
                        ",{},{}",
                        number(estimate.mean),
                        number(estimate.error.unwrap_or(f64::NAN))
                    )?;
                }
                writeln!(
                    out,
                    ",{shape},{},{chains},{sweeps},{burn_in},{refined}",
                    format!("{rule:?}").to_lowercase()
                )
            },
        )
    })
}

pub(super) fn figure(report: &Report, file: &Destination) -> Result<()> {
    let panel = |label: &str, name: &str, is_shown: &dyn Fn(&Point) -> bool| {
        let curve = |points: &[Point]| {
            let of = |point: &Point| {
                Some((
                    point.temperature,
                    point
                        .observables
                        .named()
                        .into_iter()
                        .find(|named| named.0 == name)?
                        .1,
                ))
            };
            let shown = points.iter().filter(|point| is_shown(point)).filter_map(of);
            let (places, errors) = shown
                .map(|(x, y)| ((x, y.mean), y.error.unwrap_or(f64::NAN)))
                .unzip();
            Curve {
                label: points[0].shape.to_string(),
                points: places,
                errors,
                ..Default::default()
            }
        };
        Panel::new(
            "temperature",
            label,
            report
                .points
                .chunk_by(|a, b| a.shape == b.shape)
                .map(curve)
                .collect(),
        )
    };
    let has = |name: &str| {
        report.points[0]
            .observables
            .named()
            .iter()
            .any(|named| named.0 == name)
    };
    let mut panels: Vec<Panel> = [
        ("energy per spin", "energy"),
        ("|magnetisation| per spin", "abs_magnetization"),
        ("specific heat", "specific_heat"),
        ("susceptibility", "susceptibility"),
        ("Binder cumulant", "binder"),
        ("|staggered magnetisation|", "abs_staggered_magnetization"),
        ("staggered Binder cumulant", "staggered_binder"),
        ("squared overlap", "square_overlap"),
        ("Binder ratio of the overlap", "overlap_binder"),
    ]
    .into_iter()
    .filter(|(_, name)| has(name))
    .map(|(label, name)| panel(label, name, &|_| true))
    .collect();
    let mut title = "Averages, with standard errors".to_owned();
    if let Some(critical) = report.critical_temperature {
        title += &format!("; Tc = {critical}");
        let is_near = |point: &Point| (point.temperature / critical.mean - 1.0).abs() < 0.015;
        if report
            .points
            .iter()
            .any(|point| point.refined && is_near(point))
        {
            panels.push(panel(
                "Binder cumulant near Tc",
                if has("staggered_binder") {
                    "staggered_binder"
                } else {
                    "binder"
                },
                &is_near,
            ));
        }
    }
    Figure {
        title,
        size: (1300, 40 + 380 * panels.len().div_ceil(2) as u32),
        columns: 2,
        panels,
    }
    .write(file)
}
