//! Parses Gambit's strategic-game files.
//!
//! After the names of the players and of their actions, the payoff version lists every player's
//! payoff for each profile. The outcome version lists outcomes in braces, each with every player's
//! payoff, and then the number of an outcome for each profile.

use crate::game::model::{Game, check_agent_count, numbered_actions};
use crate::game::strategic::PayoffTable;
use crate::text::{excerpt, printable};
use crate::{Error, Result};
use std::path::Path;

/// Whether the text begins with the word that marks the format.
pub(super) fn has_signature(text: &str) -> bool {
    text.split_whitespace()
        .next()
        .is_some_and(|word| word.eq_ignore_ascii_case("NFG"))
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Game> {
    let mut parser = Parser {
        path,
        text,
        rest: text,
    };
    parser.expect("NFG, or a game in TOML", &["NFG"])?;
    parser.expect("the version, 1", &["1"])?;
    parser.expect("R or D", &["R", "D"])?;
    parser.skip_label()?;

    let names = parser.braced_list(Parser::label)?;
    let agent_count = names.len();
    check_agent_count(agent_count)?;
    let actions = parser.braced_list(Parser::actions)?;
    let mut table = PayoffTable::new(names, actions)?;
    parser.skip_label()?;

    let profile_count = table.profile_count();
    if parser.peek() == "{" {
        let outcomes = parser.outcomes(agent_count)?;
        for _ in 0..profile_count {
            let payoffs = parser.take("the number of an outcome", |token| {
                outcomes.get(token.parse::<usize>().ok()?)
            })?;
            table.push_row(payoffs);
        }
    } else {
        for _ in 0..profile_count {
            table.push_row(&parser.payoffs(agent_count)?);
        }
    }
    parser.expect(&format!("the end after {profile_count} profiles"), &[END])?;
    table.into_game()
}

/// The token at the end of the text.
const END: &str = "";

struct Parser<'a> {
    path: &'a Path,
    text: &'a str,
    /// The part of the text that has not been consumed.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// The next token: a brace, a word, a label with its quotes, or [`END`].
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start_matches(is_separator);
        let length = match self.rest.chars().next() {
            Some('{' | '}') => Some(1),
            Some('"') => label_length(self.rest),
            _ => self.rest.find(ends_word),
        };
        &self.rest[..length.unwrap_or(self.rest.len())]
    }

    /// Consumes the next token if `convert` accepts it. Otherwise the error says what was `expected`.
    fn take<T>(&mut self, expected: &str, convert: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let token = self.peek();
        let Some(value) = convert(token) else {
            return Err(self.unexpected(token, expected));
        };
        self.rest = &self.rest[token.len()..];
        Ok(value)
    }

    fn unexpected(&self, token: &str, expected: &str) -> Error {
        let consumed = &self.text[..self.text.len() - self.rest.len()];
        let line = 1 + consumed.matches('\n').count();
        let found = if token == END {
            "the end".into()
        } else {
            excerpt(token)
        };
        Error::at_line(
            self.path,
            line,
            format!("expected {expected}, and found {found}"),
        )
    }

    /// Consumes one of the `allowed` tokens, in either case.
    fn expect(&mut self, expected: &str, allowed: &[&str]) -> Result<()> {
        self.take(expected, |token| {
            allowed.iter().find(|word| word.eq_ignore_ascii_case(token))
        })?;
        Ok(())
    }

    fn braced_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("'{'", &["{"])?;
        let mut items = Vec::new();
        while self.peek() != "}" {
            items.push(item(self)?);
        }
        self.expect("'}'", &["}"])?;
        Ok(items)
    }

    fn label(&mut self) -> Result<String> {
        self.take("a label in quotes", unquote)
    }

    /// Passes over a title or a comment, if there is one.
    fn skip_label(&mut self) -> Result<()> {
        if self.peek().starts_with('"') {
            self.label()?;
        }
        Ok(())
    }

    /// One player's actions, as a list of names or as a count.
    fn actions(&mut self) -> Result<Vec<String>> {
        if self.peek() == "{" {
            return self.braced_list(Self::label);
        }
        let count = self.take("a number of actions", |token| token.parse().ok())?;
        numbered_actions(count)
    }

    fn payoffs(&mut self, count: usize) -> Result<Vec<f64>> {
        (0..count)
            .map(|_| self.take("a payoff", parse_payoff))
            .collect()
    }

    /// The payoffs of each outcome, by its number. Outcome 0 is not listed, and pays nothing.
    fn outcomes(&mut self, agent_count: usize) -> Result<Vec<Vec<f64>>> {
        let mut outcomes = self.braced_list(|parser| parser.outcome(agent_count))?;
        outcomes.insert(0, vec![0.0; agent_count]);
        Ok(outcomes)
    }

    fn outcome(&mut self, agent_count: usize) -> Result<Vec<f64>> {
        self.expect("'{'", &["{"])?;
        self.skip_label()?;
        let payoffs = self.payoffs(agent_count)?;
        self.expect(&format!("'}}' after {agent_count} payoffs"), &["}"])?;
        Ok(payoffs)
    }
}

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || letter == ','
}

fn ends_word(letter: char) -> bool {
    is_separator(letter) || matches!(letter, '{' | '}' | '"')
}

/// The bytes of the label that opens `text`, with both its quotes, or None if it is never closed.
/// A quote after a backslash does not close it.
fn label_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (index, letter) in text.char_indices().skip(1) {
        if letter == '"' && !is_escaped {
            return Some(index + 1);
        }
        is_escaped = letter == '\\';
    }
    None
}

fn unquote(token: &str) -> Option<String> {
    let inside = token.strip_prefix('"')?.strip_suffix('"')?;
    Some(printable(&inside.replace("\\\"", "\"")))
}

/// A decimal number, or a fraction such as `3/4`.
fn parse_payoff(token: &str) -> Option<f64> {
    let (numerator, denominator) = token.split_once('/').unwrap_or((token, "1"));
    let payoff = numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?;
    payoff.is_finite().then_some(payoff)
}
