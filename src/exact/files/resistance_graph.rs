//! Writes the resistances between a game's recurrence classes as a graph in Graphviz's DOT.

use crate::Result;
use crate::exact::learning::{Learning, RESISTANCE_TOLERANCE};
use crate::files::output::{Destination, keep_apart};
use crate::game::Game;
use std::io::{self, Write};
use std::path::Path;

impl Learning {
    /// Writes this game's graph of resistances as .dot. It leaves out an edge if a path through
    /// another class has the same resistance.
    pub fn write(&self, game: &Game, path: &Path) -> Result<()> {
        let file = Destination::check(&Some(path.into()), "--output", &["dot", "gv"])?;
        keep_apart(&[game.path.as_deref()], &[&file])?;
        let Some(file) = file else { return Ok(()) };
        file.write(|out| self.write_dot(game, out))
    }

    fn write_dot(&self, game: &Game, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "digraph resistances {{")?;
        for (from, class) in self.classes.iter().enumerate() {
            let label = escape(&class.describe(game));
            let potential = round_to_millionths(class.potential);
            let outlines = if class.stable { 2 } else { 1 };
            writeln!(
                out,
                "  {from} [label=\"{label}\\npotential {potential}\", peripheries={outlines}];"
            )?;
            for (to, &resistance) in self.resistances[from].iter().enumerate() {
                if to != from && !self.has_equal_detour(from, to) {
                    let resistance = round_to_millionths(resistance);
                    writeln!(out, "  {from} -> {to} [label=\"{resistance}\"];")?;
                }
            }
        }
        writeln!(out, "}}")
    }

    fn has_equal_detour(&self, from: usize, to: usize) -> bool {
        let resistances = &self.resistances;
        let ceiling = resistances[from][to] + RESISTANCE_TOLERANCE;
        (0..resistances.len())
            .filter(|&via| via != from && via != to)
            .any(|via| resistances[from][via] + resistances[via][to] < ceiling)
    }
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
