//! Reads the files of clamps and of constraints, which name a model's variables by their ids.

use super::lines::{Line, content_lines};
use crate::files::input::{Table, read_text};
use crate::quadratic::{Clamp, Domain, Model};
use crate::text::excerpt;
use crate::{Error, Result};
use std::path::Path;

/// Where a table of clamps keeps its two columns.
struct ClampColumns {
    id: usize,
    value: usize,
}

impl ClampColumns {
    /// Finds the columns by their headings, or else by their order if there are just two.
    fn find(table: &Table) -> Option<Self> {
        if let Some(id) = table.column(&["variable", "id", "unit"])
            && let Some(value) = table.column(&["value"])
        {
            return Some(Self { id, value });
        }
        (table.width() == 2).then_some(Self { id: 0, value: 1 })
    }
}

pub(super) fn read_clamps(model: &mut Model, path: &Path) -> Result<()> {
    let table = Table::read(path, 2)?;
    let Some(columns) = ClampColumns::find(&table) else {
        return Err(Error::in_file(
            path,
            "needs two columns: variable and value",
        ));
    };
    for row in table.rows() {
        let Some(variable) = row.whole(columns.id).and_then(|id| model.index_of(id)) else {
            return Err(row.error(no_such_variable(row.text(columns.id))));
        };
        let value = row.number(columns.value)?;
        let is_on = clamp_is_on(model.domain(), value).map_err(|reason| row.error(reason))?;
        model.restrictions.clamps.push(Clamp { variable, is_on });
    }
    Ok(())
}

/// Whether a clamp's value turns its variable on, or else why it is no value of the domain.
pub(crate) fn clamp_is_on(domain: Domain, value: f64) -> std::result::Result<bool, &'static str> {
    let is_on = value == 1.0;
    if value == f64::from(domain.value(is_on)) {
        return Ok(is_on);
    }
    Err(match domain {
        Domain::Spin => "a spin is -1 or 1",
        Domain::Binary => "a binary variable is 0 or 1",
    })
}

pub(super) fn read_constraints(model: &mut Model, path: &Path) -> Result<()> {
    let text = read_text(path)?;
    for line in content_lines(path, &text) {
        // Ids have no decimal mark, so every comma separates.
        let mut words = line.words().flat_map(|word| word.split(','));
        let keyword = normalise_keyword(words.next().unwrap_or_default());
        let members = parse_members(line, words, model)?;

        let has_members = !members.is_empty();
        let is_square = members.len().isqrt().pow(2) == members.len();
        match keyword.as_str() {
            "onehot" if has_members => model.restrictions.one_hot.push(members),
            "permutation" if has_members && is_square => {
                model.restrictions.permutations.push(members);
            }
            _ => {
                return Err(line.error(
                    "a line is 'one-hot' with some ids, or 'permutation' with a square number of them, row by row",
                ));
            }
        }
    }
    Ok(())
}

/// Reduces spellings such as `One-Hot:` and `one_hot` to `onehot`.
fn normalise_keyword(word: &str) -> String {
    word.trim_end_matches(':')
        .to_ascii_lowercase()
        .replace(['-', '_'], "")
}

/// The indices of the variables that some words name, each by an id or an inclusive range of ids.
fn parse_members<'a>(
    line: Line,
    words: impl Iterator<Item = &'a str>,
    model: &Model,
) -> Result<Vec<usize>> {
    let mut members = Vec::new();
    for word in words {
        let (first, last) = word.split_once("..").unwrap_or((word, word));
        let first = parse_variable(line, first, model)?;
        let last = parse_variable(line, last, model)?;
        if first > last {
            return Err(line.error(format!("the range {} must rise", excerpt(word))));
        }
        members.extend(first..=last);
        // Other repeats are found later. This check keeps many long ranges from filling the memory.
        if members.len() > model.ids().len() {
            return Err(line.error("names a variable twice"));
        }
    }
    Ok(members)
}

fn parse_variable(line: Line, word: &str, model: &Model) -> Result<usize> {
    let index = word.parse().ok().and_then(|id| model.index_of(id));
    index.ok_or_else(|| line.error(no_such_variable(word)))
}

fn no_such_variable(word: &str) -> String {
    format!("the model has no variable {}", excerpt(word))
}
