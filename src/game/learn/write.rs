//! The table of profiles, and the picture of the welfare.

use super::job::Outcome;
use crate::Result;
use crate::files::output::{Curve, Figure, Outputs, Panel, Trace};

pub(super) fn all(files: &Outputs, outcomes: &[Outcome], trace: Trace<4>) -> Result<()> {
    if let Some(file) = &files.output {
        file.write(|out| {
            let agents: String = (0..outcomes[0].profiles[0].actions.len())
                .map(|agent| format!(",action_{agent}"))
                .collect();
            writeln!(out, "epsilon,share,share_error,welfare{agents}")?;
            for (epsilon, profile) in outcomes.iter().flat_map(|outcome| {
                outcome
                    .profiles
                    .iter()
                    .map(|profile| (outcome.epsilon, profile))
            }) {
                let error = profile
                    .share
                    .error
                    .map_or(String::new(), |error| format!("{error:?}"));
                let actions: String = profile
                    .actions
                    .iter()
                    .map(|action| format!(",{action}"))
                    .collect();
                writeln!(
                    out,
                    "{epsilon:?},{:?},{error},{:?}{actions}",
                    profile.share.mean, profile.welfare
                )?;
            }
            Ok(())
        })?;
    }
    let against_epsilon = |name: &str, of: fn(&Outcome) -> crate::Estimate| {
        let mut found = Vec::from_iter(outcomes.iter().map(|outcome| {
            (
                (outcome.epsilon.log10(), of(outcome).mean),
                of(outcome).error.unwrap_or(f64::NAN),
            )
        }));
        found.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let (points, errors) = found.into_iter().unzip();
        Panel::new(
            "log10 epsilon",
            name,
            vec![Curve {
                points,
                errors,
                ..Default::default()
            }],
        )
    };
    let panels = match outcomes {
        [_] => vec![
            Panel::line("simulated steps", "mean welfare", trace.line(2)),
            Panel::line("simulated steps", "time all content", trace.line(3)),
        ],
        _ => vec![
            against_epsilon("mean welfare", |outcome| outcome.welfare),
            against_epsilon("time all content", |outcome| outcome.content),
        ],
    };
    trace.finish()?;
    let figure = Figure {
        title: "Welfare under learning".into(),
        size: (1000, 640),
        columns: 1,
        panels,
    };
    files.plot.iter().try_for_each(|file| figure.write(file))
}
