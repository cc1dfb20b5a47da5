//! The numbered lines of a model file, split into numbers.

use crate::files::input::excerpt;
use crate::quadratic::model::MAX_WEIGHT;
use crate::{Error, Result};
use std::ops::Range;
use std::path::Path;

/// A term, by the file's own ids.
pub(super) type Term = (i64, i64, f64);

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    path: &'a Path,
    number: usize,
    pub text: &'a str,
}

/// The lines that hold something, without comments.
pub(super) fn lines<'a>(path: &'a Path, text: &'a str) -> impl Iterator<Item = Line<'a>> + Clone {
    let is_comment = |text: &str| {
        text.starts_with(['#', '%', '`'])
            || (text.starts_with(['c', 'C']) && !text[1..].starts_with(char::is_alphabetic))
    };
    (1..)
        .zip(text.lines())
        .map(move |(number, text)| Line {
            path,
            number,
            text: text.trim(),
        })
        .filter(move |line| line.words().next().is_some() && !is_comment(line.text))
}

impl<'a> Line<'a> {
    /// Commas separate unless something else does, in which case they are decimal marks.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        let is_gap = |letter: char| letter.is_whitespace() || letter == ';';
        let by_commas = !self.text.contains(is_gap);
        let words = self
            .text
            .split(move |letter| is_gap(letter) || (by_commas && letter == ','));
        words
            .map(|word| word.trim_matches([',', '"']))
            .filter(|word| !word.is_empty())
    }

    /// Whether the line starts with a number, or is a term with a wrong index. Others, above the data, are titles.
    pub fn is_numeric(self) -> bool {
        let is_number = |word: &str| word.parse::<f64>().is_ok();
        let is_term = |[i, j, weight]: [&str; 3]| {
            is_number(weight) && (is_number(j) || i.len().max(j.len()) <= 3)
        };
        self.words().next().is_some_and(is_number) || self.exactly("").is_ok_and(is_term)
    }

    pub fn error(self, cause: impl std::fmt::Display) -> Error {
        Error::at_line(self.path, self.number, cause)
    }

    pub fn exactly<const N: usize>(self, what: &str) -> Result<[&'a str; N]> {
        let mut words = self.words();
        let found = std::array::from_fn(|_| words.next().unwrap_or_default());
        if found.contains(&"") || words.next().is_some() {
            return Err(self.error(format!("{} is not {what}", excerpt(self.text))));
        }
        Ok(found)
    }

    pub fn whole(self, word: &str, range: &Range<i64>, what: &str) -> Result<i64> {
        let as_float = || {
            word.parse()
                .ok()
                .filter(|number: &f64| number.fract() == 0.0 && number.abs() < 1e15)
                .map(|number| number as i64)
        };
        let number = word
            .parse()
            .ok()
            .or_else(as_float)
            .filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.error(format!(
                "{} is not {what} from {} to {}",
                excerpt(word),
                range.start,
                range.end - 1
            ))
        })
    }

    pub fn weight(self, word: &str) -> Result<f64> {
        let weight = word
            .parse()
            .ok()
            .or_else(|| crate::files::input::unambiguous_number(word))
            .filter(|weight| weight.abs() <= MAX_WEIGHT);
        weight.ok_or_else(|| {
            self.error(format!(
                "{} is not a finite number with a clear decimal mark",
                excerpt(word)
            ))
        })
    }

    pub fn term(self, ids: &Range<i64>) -> Result<Term> {
        let [i, j, weight] = self.exactly("two indices and a weight")?;
        Ok((
            self.whole(i, ids, "an index")?,
            self.whole(j, ids, "an index")?,
            self.weight(weight)?,
        ))
    }

    /// The `count` items that this line announces, from the lines after it.
    pub fn announced<T>(
        self,
        count: i64,
        rest: &mut impl Iterator<Item = Self>,
        item: impl Fn(Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items: Vec<T> = rest.take(count as usize).map(item).collect::<Result<_>>()?;
        if items.len() < count as usize {
            return Err(self.error(format!(
                "announces {count} entries, but the file ends after {}",
                items.len()
            )));
        }
        Ok(items)
    }
}

pub(super) fn expect_end<'a>(mut rest: impl Iterator<Item = Line<'a>>) -> Result<()> {
    rest.next().map_or(Ok(()), |line| {
        Err(line.error("there are more entries than the header announces"))
    })
}
