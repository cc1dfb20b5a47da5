//! The files of lattices: a [`Source`] describes the model, and [`Outputs`] name what a job writes.

mod ground;
pub mod scan;

mod arrays;
mod last_state;
mod outputs;
mod picture;
mod recording;
mod source;
mod writer;

pub use ground::GroundWriter;
pub use outputs::Outputs;
pub use picture::{Crop, View};
pub use source::{Shape, Sides, Source};
pub use writer::Writer;

use crate::Result;
use crate::error::require;
use crate::files::parts::ReadPart;
use crate::files::paths::Paths;
use crate::files::request::WithFiles;
use crate::lattice::{Job, Model, Report, Size, Start};
use serde_json::Value;

impl WithFiles for Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = Writer;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Model> {
        self.run.chains = source.chains(self.run.chains)?;
        paths.load_schedule(self.schedule.as_mut())?;
        paths.load_start(&mut self.start)?;
        source.model(default_size(&self.start), paths)
    }

    fn writer(&self, model: &Model, outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
        self.validate(model)?;
        Writer::new(outputs, self, model, paths)
    }

    fn write(writer: Writer, _model: &Model, report: &mut Report) -> Result<()> {
        writer.finish(report)
    }
}

/// A start with two axes can only be one plane lattice, so it sets the size where nothing else does.
fn default_size(start: &Start) -> Sides {
    match start.spins().map(|spins| spins.shape()) {
        Some(&[height, width]) => Sides::Each(Size::two_dimensional(width, height)),
        _ => Sides::One(Source::DEFAULT_SIDE),
    }
}

impl ReadPart for Job {
    fn check_job(document: &Value) -> Result<()> {
        require!(
            document["ground_energies"].is_null(),
            "results of searches for ground states cannot be combined"
        );
        Ok(())
    }

    /// Which averages a model has, and whether they can be trusted, depends on its arrays.
    fn read_inputs(parts: &mut [Report], paths: &mut Paths) -> Result<()> {
        let Some((first, rest)) = parts.split_first_mut() else {
            return Ok(());
        };
        let as_named = first.model_settings.clone();
        paths.load_disorder(&mut first.model_settings.disorder)?;
        // A part with another model is left as it is, for the merge to refuse.
        for part in rest {
            if part.model_settings == as_named {
                part.model_settings = first.model_settings.clone();
            }
        }
        Ok(())
    }
}
