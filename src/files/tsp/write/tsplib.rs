//! A tour in TSPLIB's .tour format.

use super::route::Route;
use crate::files::tsp::numbers::tour_numbers;
use std::io::{self, Write};

pub(super) fn write(route: &Route, out: &mut dyn Write) -> io::Result<()> {
    let name = route.instance.name.replace(char::is_control, " ");
    let shape = if route.open { "Open path" } else { "Tour" };
    writeln!(out, "NAME : {name}.tour")?;
    writeln!(out, "COMMENT : {shape} of length {}", route.length)?;
    writeln!(out, "TYPE : TOUR")?;
    writeln!(out, "DIMENSION : {}", route.order.len())?;
    writeln!(out, "TOUR_SECTION")?;
    let numbers = tour_numbers(route.instance);
    for &city in route.order {
        writeln!(out, "{}", numbers[city])?;
    }
    writeln!(out, "-1\nEOF")
}
