//! Tours from files, arrays and tables, and tours as files.

mod numbers;
mod read;
mod source;
mod write;

pub use super::output::Writer;
pub use source::{Cells, Column, Format, ReadOptions, Source};

use super::parts::ReadPart;
use super::paths::{Outputs, Paths};
use super::request::WithFiles;
use crate::Result;
use crate::tsp::{Instance, Job, Report};

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = Writer;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Instance> {
        paths.load_schedule(self.schedule.as_mut())?;
        for step in self.plan.iter_mut().flatten() {
            let annealing = step.annealing_mut();
            paths.load_schedule(annealing.map(|annealing| &mut annealing.schedule))?;
        }
        let instance = match source {
            Source::File { path, options } => Instance::read(&paths.input(path), &options)?,
            Source::Array { array, options } => Instance::from_array(array, &options)?,
            Source::Table { columns, options } => Instance::from_columns(columns, &options)?,
        };
        for tour in [&mut self.start, &mut self.evaluate].into_iter().flatten() {
            tour.load(|path| {
                let order = instance.read_tour(&paths.input(path))?;
                Ok(instance.ids_along(&order))
            })?;
        }
        Ok(instance)
    }

    fn writer(&self, instance: &Instance, outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
        write::new_writer(self, instance, outputs, paths)
    }

    fn write(writer: Writer, instance: &Instance, report: &mut Report) -> Result<()> {
        write::finish(writer, instance, report)
    }
}

impl ReadPart for Job {}
