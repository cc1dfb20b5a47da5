//! Writes a model's ground states, a row each, as .csv or .npy.

use crate::Result;
use crate::exact::Enumeration;
use crate::files::output::{Destination, write_npy};
use std::io::{self, Write};

pub(super) fn write(found: &Enumeration, file: &Destination) -> Result<()> {
    if file.format == "npy" {
        let shape = [found.ground_states.len(), found.variables.len()];
        file.write(|out| write_npy(out, &shape, &found.ground_states.concat()))
    } else {
        file.write(|out| write_csv(found, out))
    }
}

fn write_csv(found: &Enumeration, out: &mut dyn Write) -> io::Result<()> {
    write_row(out, &found.variables)?;
    for state in &found.ground_states {
        write_row(out, state)?;
    }
    Ok(())
}

fn write_row(out: &mut dyn Write, values: &[impl ToString]) -> io::Result<()> {
    let cells: Vec<String> = values.iter().map(ToString::to_string).collect();
    writeln!(out, "{}", cells.join(","))
}
