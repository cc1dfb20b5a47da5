//! Writes the resistances between a game's recurrence classes as a graph in Graphviz's DOT.

use crate::exact::learning::{Learning, RESISTANCE_TOLERANCE};
use std::io::{self, Write};

/// Leaves out an edge if a path through another class has the same resistance.
pub(super) fn write(learning: &Learning, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph resistances {{")?;
    for (from, class) in learning.classes.iter().enumerate() {
        let label = escape(&class.describe(&learning.names));
        let potential = round_to_millionths(class.potential);
        let outlines = if class.stable { 2 } else { 1 };
        writeln!(
            out,
            "  {from} [label=\"{label}\\npotential {potential}\", peripheries={outlines}];"
        )?;
        for (to, &resistance) in learning.resistances[from].iter().enumerate() {
            if to != from && !has_equal_detour(&learning.resistances, from, to) {
                let resistance = round_to_millionths(resistance);
                writeln!(out, "  {from} -> {to} [label=\"{resistance}\"];")?;
            }
        }
    }
    writeln!(out, "}}")
}

fn has_equal_detour(resistances: &[Vec<f64>], from: usize, to: usize) -> bool {
    let ceiling = resistances[from][to] + RESISTANCE_TOLERANCE;
    (0..resistances.len())
        .filter(|&via| via != from && via != to)
        .any(|via| resistances[from][via] + resistances[via][to] < ceiling)
}

/// Escapes text for a quoted label, in which Graphviz also reads HTML entities.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

fn round_to_millionths(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}
