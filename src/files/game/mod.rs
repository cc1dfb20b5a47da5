//! Games from files, text and values, and the files that `learn` writes.

mod nfg;
mod read;
mod write;

pub use super::output::Writer;
pub use read::Source;

use super::parts::ReadPart;
use super::paths::{Outputs, Paths};
use super::request::WithFiles;
use crate::Result;
use crate::game::{Game, learn};

impl WithFiles for learn::Job {
    type Source = Source;
    type Outputs = Outputs;
    type Writer = Writer;

    fn read(&mut self, source: Source, paths: &mut Paths) -> Result<Game> {
        paths.load_schedule(self.schedule.as_mut())?;
        source.read(paths)
    }

    fn writer(&self, _game: &Game, outputs: &Outputs, paths: &mut Paths) -> Result<Writer> {
        write::new_writer(outputs, paths)
    }

    fn write(writer: Writer, game: &Game, report: &mut learn::Report) -> Result<()> {
        write::finish(writer, game, report)
    }
}

impl ReadPart for learn::Job {}
