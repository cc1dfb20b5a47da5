//! The lines of a model file, split into numbers. Each knows its place, for error messages.

use super::terms::Term;
use crate::files::input::unambiguous_number;
use crate::quadratic::{MAX_TERMS, MAX_VARIABLES, MAX_WEIGHT};
use crate::text::excerpt;
use crate::{Error, Result};
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

/// The numbers of variables that a header may announce.
pub(super) const VARIABLE_COUNTS: Range<i64> = 0..MAX_VARIABLES as i64 + 1;
/// The numbers of terms that a header may announce.
pub(super) const TERM_COUNTS: Range<i64> = 0..MAX_TERMS as i64 + 1;

/// A whole number may be written as a float, such as `3.0`, below this size, where floats are exact.
const MAX_WHOLE_FLOAT: f64 = 1e15;
/// Words of up to this many bytes before a weight are taken for mistyped indices, and not a title.
const MAX_MISTYPED_INDEX_LEN: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    path: &'a Path,
    /// The line's number in its file, from 1.
    number: usize,
    text: &'a str,
}

/// The lines that are neither blank nor comments.
pub(super) fn content_lines<'a>(path: &'a Path, text: &'a str) -> impl Iterator<Item = Line<'a>> {
    text.lines()
        .enumerate()
        .map(move |(index, text)| Line {
            path,
            number: index + 1,
            text: text.trim(),
        })
        .filter(|line| line.words().next().is_some() && !line.is_comment())
}

/// Checks that no line is left.
pub(super) fn expect_end<'a>(mut rest: impl Iterator<Item = Line<'a>>) -> Result<()> {
    match rest.next() {
        Some(line) => Err(line.error("there are more entries than the header announces")),
        None => Ok(()),
    }
}

impl<'a> Line<'a> {
    pub fn error(self, cause: impl Display) -> Error {
        Error::at_line(self.path, self.number, cause)
    }

    /// A comment starts with a mark, or in the style of DIMACS with a `c` that begins no word.
    fn is_comment(self) -> bool {
        match self.text.strip_prefix(['c', 'C']) {
            Some(after) => !after.starts_with(char::is_alphabetic),
            None => self.text.starts_with(['#', '%', '`']),
        }
    }

    /// Commas separate words unless something else does, in which case they are decimal marks.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        let is_gap = |letter: char| letter.is_whitespace() || letter == ';';
        let commas_separate = !self.text.contains(is_gap);
        self.text
            .split(move |letter| is_gap(letter) || (commas_separate && letter == ','))
            .map(|word| word.trim_matches([',', '"']))
            .filter(|word| !word.is_empty())
    }

    /// The line's words, if there are exactly `N`.
    fn try_words<const N: usize>(self) -> Option<[&'a str; N]> {
        let mut words = self.words();
        let mut found = [""; N];
        for place in &mut found {
            *place = words.next()?;
        }
        words.next().is_none().then_some(found)
    }

    /// The line's `N` words. `what` says what they should be, for the error if there are more or fewer.
    pub fn expect_words<const N: usize>(self, what: &str) -> Result<[&'a str; N]> {
        self.try_words()
            .ok_or_else(|| self.error(format!("{} is not {what}", excerpt(self.text))))
    }

    /// Whether the line starts with a number, or looks like a term with a mistyped index. Other
    /// lines above the data are titles.
    pub fn looks_like_data(self) -> bool {
        let is_number = |word: &str| word.parse::<f64>().is_ok();
        if self.words().next().is_some_and(is_number) {
            return true;
        }
        let Some([i, j, weight]) = self.try_words() else {
            return false;
        };
        let are_short = i.len().max(j.len()) <= MAX_MISTYPED_INDEX_LEN;
        is_number(weight) && (is_number(j) || are_short)
    }

    /// Parses one of the line's words as a whole number in `range`. `what` names it for the error.
    pub fn parse_whole(self, word: &str, range: &Range<i64>, what: &str) -> Result<i64> {
        match whole_number(word) {
            Some(number) if range.contains(&number) => Ok(number),
            _ => Err(self.error(format!(
                "{} is not {what} from {} to {}",
                excerpt(word),
                range.start,
                range.end - 1
            ))),
        }
    }

    pub fn parse_index(self, word: &str, ids: &Range<i64>) -> Result<i64> {
        self.parse_whole(word, ids, "an index")
    }

    pub fn parse_weight(self, word: &str) -> Result<f64> {
        match word.parse().ok().or_else(|| unambiguous_number(word)) {
            Some(weight) if weight.abs() <= MAX_WEIGHT => Ok(weight),
            _ => Err(self.error(format!(
                "{} is not a finite number with a clear decimal mark",
                excerpt(word)
            ))),
        }
    }

    /// Parses the whole line as two of `ids` and a weight.
    pub fn parse_term(self, ids: &Range<i64>) -> Result<Term> {
        let [i, j, weight] = self.expect_words("two indices and a weight")?;
        Ok(Term {
            i: self.parse_index(i, ids)?,
            j: self.parse_index(j, ids)?,
            weight: self.parse_weight(weight)?,
        })
    }

    /// Parses the `count` lines that this header announces, from the lines after it.
    pub fn read_entries<T>(
        self,
        count: i64,
        rest: &mut impl Iterator<Item = Self>,
        parse: impl Fn(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        for line in rest.take(count as usize) {
            entries.push(parse(line)?);
        }
        if entries.len() < count as usize {
            return Err(self.error(format!(
                "announces {count} entries, but the file ends after {}",
                entries.len()
            )));
        }
        Ok(entries)
    }
}

/// Parses an integer, or a float with no fraction.
fn whole_number(word: &str) -> Option<i64> {
    if let Ok(number) = word.parse() {
        return Some(number);
    }
    let number: f64 = word.parse().ok()?;
    let is_whole = number.fract() == 0.0 && number.abs() < MAX_WHOLE_FLOAT;
    is_whole.then_some(number as i64)
}
