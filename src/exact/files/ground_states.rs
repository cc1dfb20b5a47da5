//! Writes a model's ground states as .csv or .npy.

use crate::Result;
use crate::exact::enumeration::Enumeration;
use crate::files::output::{Destination, keep_apart, write_npy};
use crate::quadratic::Model;
use std::io::{self, Write};
use std::path::Path;

impl Enumeration {
    /// Writes the ground states of this model, a row each, as .csv or .npy.
    pub fn write(&self, model: &Model, path: &Path) -> Result<()> {
        let file = Destination::check(&Some(path.into()), "--output", &["csv", "npy"])?;
        keep_apart(&model.inputs(&Default::default()), &[&file])?;
        let Some(file) = file else { return Ok(()) };
        if file.format == "npy" {
            let shape = [self.ground_states.len(), self.variables.len()];
            file.write(|out| write_npy(out, &shape, &self.ground_states.concat()))
        } else {
            file.write(|out| self.write_csv(out))
        }
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        write_row(out, &self.variables)?;
        for state in &self.ground_states {
            write_row(out, state)?;
        }
        Ok(())
    }
}

fn write_row(out: &mut dyn Write, values: &[impl ToString]) -> io::Result<()> {
    let cells: Vec<String> = values.iter().map(ToString::to_string).collect();
    writeln!(out, "{}", cells.join(","))
}
