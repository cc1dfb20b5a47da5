//! What every command prints: one JSON object, or a summary.

use super::session::Session;
use heatbath::Device;
use serde::Serialize;
use serde_json::{Value, json};
use std::io::Write;

#[derive(Serialize)]
struct Envelope<'a, T> {
    version: &'static str,
    seed: Option<u64>,
    seconds: f64,
    #[serde(flatten)]
    report: &'a T,
}

impl Session {
    pub fn print_json(&self, seed: Option<u64>, report: &impl Serialize) -> anyhow::Result<()> {
        let envelope = Envelope { version: env!("CARGO_PKG_VERSION"), seed, seconds: self.control.seconds(), report };
        self.print(&[serde_json::to_string(&envelope)?], &[])
    }

    /// For commands that run no model: the usual keys, and then those of `results`.
    pub fn print_listing(&self, device: &Device, settings: Value, results: Value) -> anyhow::Result<()> {
        let mut report =
            json!({"backend": device.backend, "device": device.name, "warnings": [], "settings": settings});
        for (key, value) in results.as_object().into_iter().flatten() {
            report[key] = value.clone();
        }
        self.print_json(None, &report)
    }

    pub fn print(&self, lines: &[String], warnings: &[String]) -> anyhow::Result<()> {
        self.clear_progress();
        writeln!(std::io::stdout().lock(), "{}", lines.join("\n"))?;
        warnings.iter().for_each(|warning| super::tell(format_args!("warning: {warning}")));
        Ok(())
    }
}

/// As in "1.25 G".
pub fn with_prefix(value: f64) -> String {
    let thousands = (value.log10() / 3.0).floor().clamp(0.0, 4.0);
    let scaled = value / 1000f64.powf(thousands);
    let digits = if scaled < 100.0 { 1 + usize::from(scaled < 10.0) } else { 0 };
    format!("{scaled:.digits$}{}", ["", " k", " M", " G", " T"][thousands as usize])
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rows with their columns aligned.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
