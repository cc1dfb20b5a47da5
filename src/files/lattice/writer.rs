//! The observer that writes a lattice job's files.
//!
//! Spins go to their files a row at a time while the job shows them, so no lattice is unpacked whole.
//! Tables and the plot follow from the report.

use crate::error::require_option;
use crate::files::lattice::last_state::LastState;
use crate::files::lattice::outputs::Outputs;
use crate::files::lattice::recording::{Forecast, Recording};
use crate::files::output::{Destination, Figure, PLOT_FORMATS, Panel, SavedTrace, TraceFile};
use crate::files::paths::Paths;
use crate::lattice::{Correlation, DomainSize, Event, Job, Lattice, Model, Report};
use crate::{Error, Observer, Result, Saved, Wants};
use serde::{Deserialize, Serialize};

/// The digits of the sweep count in a snapshot's name, if only time limits the run.
const TIMED_RUN_DIGITS: usize = 9;
/// About the seconds that drawing the plot takes.
const PLOT_SECONDS: f64 = 0.03;
/// The plot's width and height in pixels.
const PLOT_WIDTH: u32 = 1000;
const PLOT_HEIGHT: u32 = 840;

// The columns of the trace that are plotted.
const TEMPERATURE_COLUMN: usize = 1;
const ENERGY_COLUMN: usize = 2;
const ABS_MAGNETIZATION_COLUMN: usize = 4;

/// Watches a lattice job for its [`Outputs`].
pub struct Writer {
    last_state: LastState,
    snapshots: Option<Snapshots>,
    recording: Option<Recording>,
    /// This is present if the trace is written or plotted.
    trace: Option<TraceFile>,
    plot: Option<Destination>,
    correlation: Option<Destination>,
    domains: Option<Destination>,
    /// The time that all but the movie take after the run.
    closing_seconds: f64,
    time_limit: Option<f64>,
}

/// Pictures at regular intervals, each with the sweep count in its name.
struct Snapshots {
    destination: Destination,
    /// The number of sweeps between pictures.
    every: u64,
    /// Sweep counts are padded to so many digits, so that the names sort.
    digits: usize,
}

/// What a checkpoint holds of a writer. Format 1 has the same fields within the job's state.
#[derive(Serialize, Deserialize)]
struct State {
    trace: Option<SavedTrace>,
    /// The movie's frames so far, as they are spooled.
    #[serde(with = "serde_bytes")]
    frames: Vec<u8>,
    /// The sweeps between those frames. Format 1 lacks it.
    #[serde(default)]
    frame_interval: Option<u64>,
}

impl Writer {
    /// Checks the outputs of a valid job and model.
    pub(super) fn new(
        outputs: &Outputs,
        job: &Job,
        model: &Model,
        paths: &mut Paths,
    ) -> Result<Self> {
        let last_state = LastState::new(outputs, model.size, paths)?;
        let snapshots = Snapshots::new(outputs.snapshot_every, &last_state)?;
        if let Some(snapshots) = &snapshots {
            paths.claim_series(&snapshots.destination);
        }
        let recording = Recording::new(outputs, model.size, paths)?;
        let trace_file = paths.output("trace", &outputs.trace, &["csv"])?;
        let plot = paths.output("plot", &outputs.plot, PLOT_FORMATS)?;
        let is_traced = trace_file.is_some() || plot.is_some();

        let spins = model.size.spins() as f64 * f64::from(job.chain_count(model));
        let mut closing_seconds = last_state.seconds(spins);
        if snapshots.is_some() {
            // A numbered snapshot may fall due just before the deadline.
            closing_seconds += last_state.snapshot_seconds();
        }
        if plot.is_some() {
            closing_seconds += PLOT_SECONDS;
        }
        Ok(Self {
            last_state,
            snapshots,
            recording,
            trace: is_traced.then(|| TraceFile::new(trace_file)),
            plot,
            correlation: paths.output("correlation", &outputs.correlation, &["csv"])?,
            domains: paths.output("domains", &outputs.domains, &["csv"])?,
            closing_seconds,
            time_limit: job.run.time_limit,
        })
    }

    /// Settles what depends on the length of the run.
    fn plan(&mut self, forecast: &Forecast) {
        if let Some(snapshots) = &mut self.snapshots
            && let Some(sweeps) = forecast.sweeps
        {
            snapshots.digits = sweeps.to_string().len();
        }
        if let Some(recording) = &mut self.recording {
            recording.plan(forecast);
        }
    }

    /// Writes a numbered snapshot, if one is due.
    fn take_snapshot(&self, lattice: &Lattice) -> Result<()> {
        let done = lattice.sweeps();
        if let Some(snapshots) = &self.snapshots
            && done.is_multiple_of(snapshots.every)
        {
            let number = format!("{done:0digits$}", digits = snapshots.digits);
            let destination = snapshots.destination.numbered(&number);
            self.last_state.view.write(lattice, &destination)?;
        }
        Ok(())
    }

    fn frame_interval(&self) -> Option<u64> {
        self.recording.as_ref()?.every
    }

    /// Adds a frame to the movie, if one is due.
    fn record_frame(&mut self, lattice: &Lattice) -> Result<()> {
        match &mut self.recording {
            Some(recording) => recording.record(lattice),
            None => Ok(()),
        }
    }

    /// Writes the files that wait for the end of the run.
    pub(super) fn finish(self, report: &Report) -> Result<()> {
        if let Some(recording) = self.recording {
            recording.finish()?;
        }
        if let (Some(destination), Some(found)) = (self.correlation, &report.correlations) {
            write_correlation(destination, &found.correlation)?;
        }
        if let (Some(destination), Some(sizes)) = (self.domains, &report.domain_sizes) {
            write_domain_sizes(destination, sizes)?;
        }
        if let Some(mut trace) = self.trace {
            trace.finish();
            if let Some(destination) = &self.plot {
                figure(&trace, report).write(destination)?;
            }
        }
        Ok(())
    }
}

impl Snapshots {
    fn new(every: Option<u64>, last_state: &LastState) -> Result<Option<Self>> {
        let Some(every) = every else {
            return Ok(None);
        };
        require_option!(every > 0, "snapshot_every", "at least 1");
        let Some(destination) = last_state.snapshot.clone() else {
            return Err(Error::needs("snapshot_every", "snapshot"));
        };
        Ok(Some(Self {
            destination,
            every,
            digits: TIMED_RUN_DIGITS,
        }))
    }
}

impl Observer<Job> for Writer {
    fn wants(&self) -> Wants {
        Wants {
            trace: self.trace.is_some(),
            correlations: self.correlation.is_some(),
            domains: self.domains.is_some(),
            ..Wants::default()
        }
    }

    fn start_trace(&mut self, columns: &[&str]) -> Result<()> {
        match &mut self.trace {
            Some(trace) => trace.start(columns),
            None => Ok(()),
        }
    }

    fn trace(&mut self, row: &[f64]) -> Result<()> {
        match &mut self.trace {
            Some(trace) => trace.push(row),
            None => Ok(()),
        }
    }

    fn next_look(&self, done: u64) -> Option<u64> {
        let snapshot_every = self.snapshots.as_ref().map(|snapshots| snapshots.every);
        [snapshot_every, self.frame_interval()]
            .into_iter()
            .flatten()
            .map(|every| (done / every + 1).saturating_mul(every))
            .min()
    }

    fn observe(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Planned {
                sweeps,
                expected_sweeps,
                sweep_seconds,
            } => {
                self.plan(&Forecast {
                    sweeps,
                    expected_sweeps,
                    sweep_seconds,
                    time_limit: self.time_limit,
                });
                Ok(())
            }
            Event::Started(lattice) => self.record_frame(lattice),
            Event::Swept(lattice) => {
                self.take_snapshot(lattice)?;
                self.record_frame(lattice)
            }
            Event::Finished(lattice) => self.last_state.write(lattice),
        }
    }

    fn closing_seconds(&self) -> f64 {
        let recording = self.recording.as_ref();
        self.closing_seconds + recording.map_or(0.0, Recording::closing_seconds)
    }

    fn save(&mut self) -> Result<Saved> {
        let trace = match &mut self.trace {
            Some(trace) => Some(trace.save()?),
            None => None,
        };
        let frames = match &mut self.recording {
            Some(recording) => recording.save()?,
            None => Vec::new(),
        };
        Saved::new(&State {
            trace,
            frames,
            frame_interval: self.frame_interval(),
        })
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        let state: State = saved.decode()?;
        if let (Some(trace), Some(saved_trace)) = (&mut self.trace, state.trace) {
            trace.restore(saved_trace);
        }
        if let Some(recording) = &mut self.recording {
            recording.restore(&state.frames, state.frame_interval)?;
        }
        Ok(())
    }
}

fn write_correlation(destination: Destination, function: &[Correlation]) -> Result<()> {
    let mut table = TraceFile::new(Some(destination));
    table.start(&["distance", "correlation", "error"])?;
    for &Correlation { distance, value } in function {
        table.push(&[distance as f64, value.mean, value.error.unwrap_or(f64::NAN)])?;
    }
    table.finish();
    Ok(())
}

fn write_domain_sizes(destination: Destination, sizes: &[DomainSize]) -> Result<()> {
    let mut table = TraceFile::new(Some(destination));
    table.start(&["sweep", "domain_size"])?;
    for size in sizes {
        table.push(&[size.sweep as f64, size.domain_size])?;
    }
    table.finish();
    Ok(())
}

/// The trace over time, and below it the size of domains if that was measured.
fn figure(trace: &TraceFile, report: &Report) -> Figure {
    let panel = |label, column| Panel::line("sweep", label, trace.line(column));
    let mut panels = vec![
        panel("temperature", TEMPERATURE_COLUMN),
        panel("energy per spin", ENERGY_COLUMN),
        panel("|magnetisation| per spin", ABS_MAGNETIZATION_COLUMN),
    ];
    if let Some(sizes) = &report.domain_sizes {
        let points = sizes
            .iter()
            .map(|size| (size.sweep as f64, size.domain_size))
            .collect();
        panels.push(Panel::line("sweep", "domain size", points));
    }
    Figure {
        title: format!("{} Ising lattice", report.model_settings.size),
        width: PLOT_WIDTH,
        height: PLOT_HEIGHT,
        columns: 1,
        panels,
    }
}
