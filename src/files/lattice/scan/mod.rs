//! The files of a scan: its table, its figure and its data set.

mod dataset;
mod figure;
mod table;

use crate::files::lattice::source::{Sides, Source};
use crate::files::output::{Destination, PLOT_FORMATS};
use crate::files::parts::ReadPart;
use crate::files::paths::{OutputPaths, Paths};
use crate::files::request::WithFiles;
use crate::lattice::Model;
use crate::lattice::scan::{Event, Job, Report};
use crate::{Error, Observer, Result, Wants};
use dataset::DatasetFile;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The `samples` that a front end gives a scan which is to write a data set, by default.
pub const DEFAULT_SAMPLES: u64 = 1000;
/// The side of a data set's lattice, if nothing else sets its size.
const DEFAULT_SIDE: usize = 32;
/// The time that drawing the figure takes.
const PLOT_SECONDS: f64 = 0.1;

/// The files that a scan can write.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Outputs {
    /// The points, as .csv.
    pub output: Option<PathBuf>,
    /// Their figure, as .svg or .png.
    pub plot: Option<PathBuf>,
    /// The data set of a job that has `samples`, as .npz or .npy.
    pub dataset: Option<PathBuf>,
}

impl OutputPaths for Outputs {
    fn path_mut(&mut self, option: &str) -> Option<&mut Option<PathBuf>> {
        match option {
            "output" => Some(&mut self.output),
            "plot" => Some(&mut self.plot),
            "dataset" => Some(&mut self.dataset),
            _ => None,
        }
    }
}

/// Streams a scan's data set to its file, and holds the places of its other files.
pub struct Writer {
    table: Option<Destination>,
    plot: Option<Destination>,
    dataset: Option<DatasetFile>,
}

impl Observer<Job> for Writer {
    fn wants(&self) -> Wants {
        Wants::default()
    }

    fn next_look(&self, done: u64) -> Option<u64> {
        self.dataset.is_some().then_some(done + 1)
    }

    fn observe(&mut self, event: Event) -> Result<()> {
        match &mut self.dataset {
            Some(dataset) => dataset.observe(event),
            None => Ok(()),
        }
    }

    fn closing_seconds(&self) -> f64 {
        if self.plot.is_some() {
            PLOT_SECONDS
        } else {
            0.0
        }
    }
}

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = Writer;

    fn read(&mut self, mut source: Source, paths: &mut Paths) -> Result<Model> {
        self.run.chains = source.chains(self.run.chains)?;
        paths.load_start(&mut self.start)?;
        if let Some(&first) = self.sizes.first() {
            source.size = Some(Sides::Each(first));
        }
        source.model(Sides::One(DEFAULT_SIDE), paths)
    }

    fn writer(&self, _model: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
        if outputs.dataset.is_some() && self.samples.is_none() {
            return Err(Error::needs("dataset", "samples"));
        }
        let dataset = paths.output("dataset", &outputs.dataset, dataset::FORMATS)?;
        Ok(Writer {
            table: paths.output("output", &outputs.output, &["csv"])?,
            plot: paths.output("plot", &outputs.plot, PLOT_FORMATS)?,
            dataset: dataset.map(|destination| DatasetFile::new(destination, paths)),
        })
    }

    fn write(writer: Writer, _model: &Model, report: &mut Report) -> Result<()> {
        if let Some(destination) = &writer.table {
            table::write(&report.points, destination)?;
        }
        if let Some(destination) = &writer.plot {
            figure::write(report, destination)?;
        }
        Ok(())
    }
}

/// A scan's JSON of format 1 reads as it is, and merging needs none of its arrays.
impl ReadPart for Job {}
