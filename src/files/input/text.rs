//! Files of text.

use super::separator::Separator;
use crate::{Error, Result, memory};
use std::path::Path;

/// Text and the tables made of it take about this many times the file's size.
const MEMORY_PER_BYTE: u128 = 6;

/// The file as text: UTF-8, or UTF-16 with a byte-order mark. Bytes that are neither become U+FFFD.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let unreadable = |cause| Error::unreadable(path, cause);
    let size = path.metadata().map_err(unreadable)?.len();
    memory::ensure_fits(
        u128::from(size) * MEMORY_PER_BYTE,
        &format!("reading {}", path.display()),
    )?;
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(Error::in_file(
            path,
            "is not text; save it as CSV or plain text, in UTF-8",
        ));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Parses a file's text as TOML. An error names the line.
pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| line_at(text, span.start));
        Error::located(path, line, error.message())
    })
}

/// The line of a byte, counted from 1.
fn line_at(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
}

/// A row of a table that need not hold numbers.
pub(crate) struct TextRow {
    /// The line of the file, counted from 1.
    pub line: usize,
    pub cells: csv::StringRecord,
}

/// Splits text into rows and cells, by whatever separator it uses.
pub(crate) fn rows(text: &str) -> Vec<TextRow> {
    let mut rows = Vec::new();
    Separator::find(text, 0).split(text, |line, cells| {
        rows.push(TextRow {
            line,
            cells: cells.clone(),
        });
    });
    rows
}
