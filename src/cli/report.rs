//! What every command prints: one JSON object, or a summary.

use super::session::Session;
use crate::Device;
use crate::files::input::printable;
use serde::Serialize;
use serde_json::{Value, json};
use std::io::Write;

#[derive(Serialize)]
struct Envelope<'a, T> {
    version: &'static str,
    command: &'a str,
    /// Lets `combine` tell that parts had one input.
    #[serde(skip_serializing_if = "Option::is_none")]
    input_hash: Option<&'a String>,
    seed: Option<u64>,
    seconds: f64,
    #[serde(flatten)]
    report: &'a T,
}

impl Session {
    /// Prints the JSON, or else the summary and the warnings. A host gets both.
    pub fn deliver(
        &self,
        json: bool,
        seed: impl Into<Option<u64>>,
        report: &impl Serialize,
        warnings: &[String],
        summary: impl FnOnce() -> Vec<String>,
    ) -> anyhow::Result<()> {
        let envelope = Envelope {
            version: env!("CARGO_PKG_VERSION"),
            command: &self.command,
            input_hash: self.input_hash.get(),
            seed: seed.into(),
            seconds: self.control.seconds(),
            report,
        };
        if let Some(host) = &self.host {
            let mut answer = host.answer.borrow_mut();
            (answer.json, answer.summary) =
                (serde_json::to_string(&envelope)?, summary().join("\n"));
            return Ok(());
        }
        let text = if json {
            serde_json::to_string(&envelope)?
        } else {
            summary().join("\n")
        };
        self.clear_progress();
        writeln!(std::io::stdout().lock(), "{text}")?;
        warnings
            .iter()
            .filter(|_| !json)
            .for_each(|warning| super::tell(format_args!("warning: {}", printable(warning))));
        Ok(())
    }
}

/// For commands that run no chains: the usual keys, and then those of `results`.
pub fn listing(device: &Device, settings: Value, results: Value) -> Value {
    let mut report = json!({"backend": device.backend, "device": device.name, "warnings": [], "settings": settings});
    if let (Value::Object(report), Value::Object(results)) = (&mut report, results) {
        report.extend(results);
    }
    report
}

/// As in "1.25 G".
pub fn with_prefix(value: f64) -> String {
    let thousands = (value.log10() / 3.0).floor().clamp(0.0, 4.0);
    let scaled = value / 1000f64.powf(thousands);
    let digits = if scaled < 100.0 {
        1 + usize::from(scaled < 10.0)
    } else {
        0
    };
    format!(
        "{scaled:.digits$}{}",
        ["", " k", " M", " G", " T"][thousands as usize]
    )
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rows with their columns aligned.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}", width(column)))
            .collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
