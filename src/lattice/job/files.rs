//! The files of a lattice job.

use crate::files::output::{Destination, Figure, MOVIE_FORMATS, PLOT_FORMATS, Panel, Trace};
use crate::lattice::job::sampler::Sampler;
use crate::lattice::job::{Job, Report};
use crate::lattice::state::snapshot;
use crate::{Control, Result, Schedule};

pub(crate) struct Files {
    pub snapshot: Option<Destination>,
    pub movie: Option<Destination>,
    pub output: Option<Destination>,
    pub trace: Option<Destination>,
    pub plot: Option<Destination>,
    pub correlation: Option<Destination>,
    pub domains: Option<Destination>,
}

impl Files {
    pub fn check(job: &Job, control: &Control) -> Result<Self> {
        let files = Self {
            snapshot: Destination::check(&job.snapshot, "--snapshot", &["png"])?,
            movie: Destination::check(&job.movie, "--movie", MOVIE_FORMATS)?,
            output: Destination::check(&job.output, "--output", &["npy"])?,
            trace: Destination::check(&job.trace, "--trace", &["csv"])?,
            plot: Destination::check(&job.plot, "--plot", PLOT_FORMATS)?,
            correlation: Destination::check(&job.correlation, "--correlation", &["csv"])?,
            domains: Destination::check(&job.domains, "--domains", &["csv"])?,
        };
        let Self {
            snapshot,
            movie,
            output,
            trace,
            plot,
            correlation,
            domains,
        } = &files;
        let inputs = [
            [
                job.start.path(),
                job.run.schedule.as_ref().and_then(Schedule::path),
            ],
            job.model.disorder.paths(),
        ];
        control.keep_apart(
            inputs.as_flattened(),
            &[snapshot, movie, output, trace, plot, correlation, domains],
        )?;
        Ok(files)
    }

    pub fn write(&self, report: &Report, sampler: Sampler) -> Result<()> {
        let lattice = &sampler.ensemble.rungs[0];
        self.output
            .iter()
            .try_for_each(|file| snapshot::write_npy(lattice, file))?;
        self.snapshot
            .iter()
            .try_for_each(|file| sampler.view.write(lattice, file))?;
        if let Some(recording) = sampler.recording {
            recording.movie.finish()?;
        }
        let mut table = Trace::new(
            self.correlation.as_ref(),
            ["distance", "correlation", "error"],
        )?;
        for &(distance, value) in report.correlations.iter().flat_map(|all| &all.correlation) {
            table.push([distance as f64, value.mean, value.error.unwrap_or(f64::NAN)])?;
        }
        table.finish()?;

        let domains = sampler
            .domains
            .as_ref()
            .map(|domains| Panel::line("sweep", "domain size", domains.line(1)));
        sampler.domains.into_iter().try_for_each(Trace::finish)?;
        let Some(trace) = sampler.ensemble.trace else {
            return Ok(());
        };
        let panel = |(column, name)| Panel::line("sweep", name, trace.line(column));
        let series = [
            (1, "temperature"),
            (2, "energy per spin"),
            (4, "|magnetisation| per spin"),
        ]
        .map(panel);
        let (title, panels) = (
            format!("{} Ising lattice", lattice.model.size),
            series.into_iter().chain(domains).collect(),
        );
        trace.finish()?;
        let figure = Figure {
            title,
            size: (1000, 840),
            columns: 1,
            panels,
        };
        self.plot.iter().try_for_each(|file| figure.write(file))
    }
}
