//! Tells apart the formats that list a term on each line, and hands a file to its reader.

use super::lines::{Line, content_lines, expect_end};
use super::options::ReadOptions;
use super::{coordinates, gset, matrix_market};
use crate::quadratic::{Format, Model};
use crate::{Error, Result};
use std::path::Path;

pub(super) fn read(path: &Path, text: &str, options: &ReadOptions) -> Result<Model> {
    let is_title = |line: &Line| !line.looks_like_data() && !is_qbsolv_header(*line);
    let mut lines = content_lines(path, text).skip_while(is_title).peekable();
    let banner = find_comment(text, '%', |comment| comment.starts_with("%%matrixmarket"));
    let format = match options.format {
        Some(format) => format,
        None if banner.is_some() => Format::MatrixMarket,
        None => guess_format(lines.peek().copied()),
    };

    // COO is the one format with no header.
    if format == Format::Coo {
        let vartype = find_comment(text, '#', |comment| comment.contains("vartype"));
        return coordinates::read_coo(path, lines, vartype.as_deref(), options.meaning);
    }
    let Some(header) = lines.next() else {
        return Err(Error::in_file(path, "holds no model"));
    };
    let model = match format {
        Format::Qbsolv => coordinates::read_qbsolv(header, &mut lines)?,
        Format::OrLibrary => gset::read_or_library(header, &mut lines, options.problem)?,
        Format::MatrixMarket => {
            let banner = banner.unwrap_or_default();
            matrix_market::read(header, &mut lines, &banner, options.meaning)?
        }
        _ => gset::read_gset_or_biq_mac(path, header, &mut lines, options.format)?,
    };
    expect_end(lines)?;
    Ok(model)
}

fn is_qbsolv_header(line: Line) -> bool {
    let first_word = line.words().next();
    first_word.is_some_and(|word| word.eq_ignore_ascii_case("p"))
}

/// Guesses the format from the first line of data. Gset stands for Biq Mac too, which looks the same.
fn guess_format(first_line: Option<Line>) -> Format {
    let Some(line) = first_line else {
        return Format::Coo;
    };
    if is_qbsolv_header(line) {
        return Format::Qbsolv;
    }
    match line.words().count() {
        1 => Format::OrLibrary,
        2 => Format::Gset,
        _ => Format::Coo,
    }
}

/// The first `#` or `%` comment that `is_wanted`, in lower case. A text without `mark` is taken to
/// have none, which is far quicker to find out than by splitting it into lines.
fn find_comment(text: &str, mark: char, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    if !text.contains(mark) {
        return None;
    }
    text.lines()
        .map(str::trim)
        .filter(|line| line.starts_with(['#', '%']))
        .map(str::to_ascii_lowercase)
        .find(|comment| is_wanted(comment))
}
