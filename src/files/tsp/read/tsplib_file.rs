//! The syntax of TSPLIB95 files: `KEY : value` entries, and sections of numbers.

use crate::text::excerpt;
use crate::tsp::Id;
use crate::{Error, Result};
use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

const SECTIONS: [&str; 5] = [
    "NODE_COORD_SECTION",
    "EDGE_WEIGHT_SECTION",
    "DISPLAY_DATA_SECTION",
    "FIXED_EDGES_SECTION",
    "TOUR_SECTION",
];
/// This word ends a list of cities.
const END_OF_LIST: &str = "-1";

/// A piece of the file's text.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    /// Its line, counted from 1.
    pub line: usize,
    pub text: &'a str,
}

impl<'a> Piece<'a> {
    pub fn words(self) -> impl Iterator<Item = Piece<'a>> {
        let words = self.text.split_whitespace();
        words.map(move |text| Piece { text, ..self })
    }
}

/// The first word of an entry's value, in upper case.
pub(super) struct Keyword {
    pub line: usize,
    pub word: String,
}

pub(super) struct Section<'a> {
    /// The line that opens it.
    pub line: usize,
    pub rows: Vec<Piece<'a>>,
}

impl<'a> Section<'a> {
    pub fn words(&self) -> impl Iterator<Item = Piece<'a>> {
        self.rows.iter().flat_map(|row| row.words())
    }

    /// The words of a list of cities, up to its end mark.
    pub fn listed_words(&self) -> impl Iterator<Item = Piece<'a>> {
        self.words().take_while(|word| word.text != END_OF_LIST)
    }
}

/// A file cut into its entries and its sections, by upper-case name.
pub(super) struct File<'a> {
    pub path: &'a Path,
    entries: HashMap<String, Piece<'a>>,
    sections: HashMap<String, Section<'a>>,
}

/// Whether some line opens a TSPLIB section.
pub(super) fn has_section(text: &str) -> bool {
    let opens = |line: &str, name: &str| {
        let head = line.get(..name.len());
        head.is_some_and(|head| head.eq_ignore_ascii_case(name))
    };
    let mut lines = text.lines().map(str::trim_start);
    lines.any(|line| SECTIONS.iter().any(|name| opens(line, name)))
}

impl<'a> File<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self> {
        let mut entries = HashMap::new();
        let mut sections: HashMap<String, Section> = HashMap::new();
        let mut open_section: Option<&mut Section> = None;
        for (line, text) in (1..).zip(text.lines().map(str::trim)) {
            if text.is_empty() || text.starts_with('#') {
                continue;
            }
            let (key, value) = split_entry(text);
            if let Some(section) = &mut open_section
                && !is_keyword(key)
            {
                section.rows.push(Piece { line, text });
                continue;
            }

            let key = key.to_ascii_uppercase();
            let value = Piece { line, text: value };
            if key == "EOF" {
                break;
            } else if key.ends_with("_SECTION") {
                if !SECTIONS.contains(&key.as_str()) || sections.contains_key(&key) {
                    let cause = format!("{} is unsupported or repeated", excerpt(&key));
                    return Err(Error::at_line(path, line, cause));
                }
                let mut rows = Vec::new();
                if !value.text.is_empty() {
                    rows.push(value);
                }
                open_section = Some(sections.entry(key).or_insert(Section { line, rows }));
            } else if open_section.is_some() && !text.contains(':') {
                let cause = format!("{} is not a row of numbers", excerpt(text));
                return Err(Error::at_line(path, line, cause));
            } else {
                open_section = None;
                entries.entry(key).or_insert(value);
            }
        }
        Ok(Self {
            path,
            entries,
            sections,
        })
    }

    /// The whole value of an entry.
    pub fn value(&self, key: &str) -> Option<&'a str> {
        self.entries.get(key).map(|value| value.text)
    }

    pub fn keyword(&self, key: &str) -> Option<Keyword> {
        let first = self.entries.get(key)?.words().next()?;
        Some(Keyword {
            line: first.line,
            word: first.text.to_ascii_uppercase(),
        })
    }

    pub fn has(&self, section: &str) -> bool {
        self.sections.contains_key(section)
    }

    pub fn section(&self, name: &str) -> Result<&Section<'a>> {
        let missing = || Error::in_file(self.path, format!("has no {name}"));
        self.sections.get(name).ok_or_else(missing)
    }

    pub fn number(&self, word: Piece) -> Result<f64> {
        match word.text.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ => Err(self.wrong_word(word, "a finite number")),
        }
    }

    pub fn id(&self, word: Piece) -> Result<Id> {
        match word.text.parse() {
            Ok(number) => Ok(Id::Number(number)),
            Err(_) => Err(self.wrong_word(word, "a city's number")),
        }
    }

    pub fn error(&self, line: usize, cause: impl Display) -> Error {
        Error::at_line(self.path, line, cause)
    }

    fn wrong_word(&self, word: Piece, expected: &str) -> Error {
        let cause = format!("{} is not {expected}", excerpt(word.text));
        self.error(word.line, cause)
    }
}

/// Splits a line after its first word. The colon between a key and its value may be missing.
fn split_entry(line: &str) -> (&str, &str) {
    let key_end = line.find(|letter: char| letter == ':' || letter.is_whitespace());
    let (key, rest) = line.split_at(key_end.unwrap_or(line.len()));
    (key, rest.trim_start().trim_start_matches(':').trim_start())
}

/// Words such as "nan" and "inf" start with a letter, but belong to a section's numbers.
fn is_keyword(word: &str) -> bool {
    word.starts_with(|letter: char| letter.is_ascii_alphabetic()) && word.parse::<f64>().is_err()
}
