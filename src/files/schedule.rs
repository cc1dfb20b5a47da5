//! Schedules from files.

use super::input::Table;
use super::paths::Paths;
use crate::{Error, Result, Schedule};
use std::path::Path;

impl Schedule {
    /// Reads a temperature for each sweep: a table's only column if it has no header, or the one headed `temperature`.
    pub fn read(path: &Path) -> Result<Self> {
        let mut schedule: Self = format!("file:{}", path.display()).parse()?;
        schedule.load(|_| read_temperatures(path))?;
        Ok(schedule)
    }
}

impl Paths {
    /// Reads the file that a schedule names, if it names one.
    pub fn load_schedule(&mut self, schedule: Option<&mut Schedule>) -> Result<()> {
        match schedule {
            Some(schedule) => schedule.load(|path| read_temperatures(&self.input(path))),
            None => Ok(()),
        }
    }
}

fn read_temperatures(path: &Path) -> Result<Vec<f64>> {
    let table = Table::read(path, 1)?;
    let column = match table.column(&["temperature", "temp", "t"]) {
        Some(column) => column,
        None if table.width() == 1 && table.header().is_none() => 0,
        None => {
            return Err(Error::in_file(
                path,
                "needs a column headed 'temperature', or one column with no header",
            ));
        }
    };
    let mut temperatures = Vec::new();
    for row in table.rows() {
        let temperature = row.number(column)?;
        if temperature < 0.0 {
            return Err(row.error(format!("the temperature {temperature} is below 0")));
        }
        temperatures.push(temperature);
    }
    Ok(temperatures)
}
