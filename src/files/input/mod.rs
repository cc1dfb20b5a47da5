//! Reads text, tables, arrays and pictures as people save them. Knows no model.

mod image;
mod npy;
mod number;
mod separator;
mod table;

pub(crate) use image::read_greys;
pub(crate) use npy::Array;
pub(crate) use number::unambiguous_number;
pub(crate) use table::{Row, Table, plain_heading};

use crate::{Error, Result, memory};
use std::path::Path;

/// Text and the tables made of it take about this many times the file's size.
const MEMORY_PER_BYTE: u128 = 6;

/// The file as text: UTF-8, or UTF-16 with a byte-order mark. Bytes that are neither become U+FFFD.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let unreadable = |cause| Error::unreadable(path, cause);
    let size = path.metadata().map_err(unreadable)?.len();
    memory::reserve(
        u128::from(size) * MEMORY_PER_BYTE,
        &format!("reading {}", path.display()),
    )?;
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.contains('\0') {
        return Err(Error::in_file(
            path,
            "is not text; save it as CSV or plain text, in UTF-8",
        ));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| {
            1 + text
                .bytes()
                .take(span.start)
                .filter(|&byte| byte == b'\n')
                .count()
        });
        Error::File {
            path: path.into(),
            line,
            cause: error.message().into(),
        }
    })
}

/// Without control characters, which a terminal would obey and XML cannot hold.
pub(crate) fn printable(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_control()).collect()
}

/// A piece of the user's text, cut short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let shown: String = text
        .chars()
        .take(LONGEST)
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect();
    format!(
        "'{shown}{}'",
        if text.chars().nth(LONGEST).is_some() {
            "..."
        } else {
            ""
        }
    )
}

/// The cells of each row with its line, for text that need not hold numbers.
pub(crate) fn rows(text: &str) -> Vec<(usize, csv::StringRecord)> {
    let mut rows = Vec::new();
    separator::Separator::find(text, 0).split(text, |line, cells| rows.push((line, cells.clone())));
    rows
}
