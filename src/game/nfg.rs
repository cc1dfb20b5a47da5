//! Gambit's strategic-game files, in their payoff and outcome versions.

use super::model::{Agent, MAX_AGENTS, MAX_PAYOFFS, numbered};
use crate::error::require;
use crate::files::input::{excerpt, printable};
use crate::{Error, Result};
use std::path::Path;

pub(super) fn is_meant(text: &str) -> bool {
    text.split_whitespace()
        .next()
        .is_some_and(|word| word.eq_ignore_ascii_case("NFG"))
}

struct Tokens<'a> {
    path: &'a Path,
    text: &'a str,
    rest: &'a str,
}

fn is_gap(letter: char) -> bool {
    letter.is_whitespace() || letter == ','
}

impl<'a> Tokens<'a> {
    /// A brace, a word, or a label with its quotes. It is empty at the end.
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start_matches(is_gap);
        let mut is_escaped = true;
        let length = match self.rest.chars().next() {
            Some('{' | '}') => Some(1),
            Some('"') => self
                .rest
                .find(|letter| !std::mem::replace(&mut is_escaped, letter == '\\') && letter == '"')
                .map(|end| end + 1),
            _ => self
                .rest
                .find(|letter| is_gap(letter) || "{}\"".contains(letter)),
        };
        &self.rest[..length.unwrap_or(self.rest.len())]
    }

    fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let token = self.peek();
        let value = read(token).ok_or_else(|| {
            let line = 1 + self.text[..self.text.len() - self.rest.len()]
                .matches('\n')
                .count();
            let found = if token.is_empty() {
                "the end".into()
            } else {
                excerpt(token)
            };
            Error::at_line(
                self.path,
                line,
                format!("expected {what}, and found {found}"),
            )
        })?;
        self.rest = &self.rest[token.len()..];
        Ok(value)
    }

    fn expect(&mut self, what: &str, allowed: &[&str]) -> Result<()> {
        self.take(what, |token| {
            allowed
                .iter()
                .any(|word| word.eq_ignore_ascii_case(token))
                .then_some(())
        })
    }

    fn label(&mut self) -> Result<String> {
        self.take("a label in quotes", |token| {
            Some(printable(
                &token
                    .strip_prefix('"')?
                    .strip_suffix('"')?
                    .replace("\\\"", "\""),
            ))
        })
    }

    fn skip_label(&mut self) -> Result<()> {
        if self.peek().starts_with('"') {
            self.label().map(drop)
        } else {
            Ok(())
        }
    }

    fn payoff(&mut self) -> Result<f64> {
        self.take("a payoff", |token| {
            let (above, below) = token.split_once('/').unwrap_or((token, "1"));
            Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?)
                .filter(|payoff| payoff.is_finite())
        })
    }

    fn braced<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("'{'", &["{"])?;
        let mut items = Vec::new();
        while self.peek() != "}" {
            items.push(item(self)?);
        }
        self.expect("'}'", &["}"]).map(|()| items)
    }
}

pub(super) fn read(path: &Path, text: &str) -> Result<Vec<Agent>> {
    let mut tokens = Tokens {
        path,
        text,
        rest: text,
    };
    tokens.expect("NFG, or a game in TOML", &["NFG"])?;
    tokens.expect("the version, 1", &["1"])?;
    tokens.expect("R or D", &["R", "D"])?;
    tokens.skip_label()?;
    let names = tokens.braced(Tokens::label)?;
    require!(
        (1..=MAX_AGENTS).contains(&names.len()),
        "a game has from 1 to {MAX_AGENTS} agents"
    );
    let actions = tokens.braced(|tokens| match tokens.peek() {
        "{" => tokens.braced(Tokens::label),
        _ => numbered(tokens.take("a number of actions", |token| token.parse().ok())?),
    })?;
    require!(
        actions.len() == names.len(),
        "{} players are named, and {} have actions",
        names.len(),
        actions.len()
    );
    let (count, profiles) = (
        names.len(),
        actions
            .iter()
            .map(|actions| actions.len() as f64)
            .product::<f64>(),
    );
    require!(
        profiles * count as f64 <= MAX_PAYOFFS as f64,
        "a game has at most {MAX_PAYOFFS} payoffs"
    );
    tokens.skip_label()?;

    let payoffs = |tokens: &mut Tokens| {
        (0..count)
            .map(|_| tokens.payoff())
            .collect::<Result<Vec<_>>>()
    };
    let outcome = |tokens: &mut Tokens| {
        tokens.expect("'{'", &["{"])?;
        tokens.skip_label()?;
        let all = payoffs(tokens)?;
        tokens
            .expect(&format!("'}}' after {count} payoffs"), &["}"])
            .map(|()| all)
    };
    // Outcome 0 pays nothing.
    let outcomes = (tokens.peek() == "{")
        .then(|| tokens.braced(outcome))
        .transpose()?
        .map(|given| [vec![vec![0.0; count]], given].concat());
    let agent = |(name, actions)| Agent {
        name,
        actions,
        scope: (0..count).collect(),
        payoffs: Vec::new(),
    };
    let mut agents: Vec<Agent> = names.into_iter().zip(actions).map(agent).collect();
    for _ in 0..profiles as usize {
        let row = match &outcomes {
            Some(outcomes) => tokens.take("the number of an outcome", |token| {
                outcomes.get(token.parse::<usize>().ok()?).cloned()
            })?,
            None => payoffs(&mut tokens)?,
        };
        agents
            .iter_mut()
            .zip(row)
            .for_each(|(agent, payoff)| agent.payoffs.push(payoff));
    }
    tokens
        .expect(&format!("the end after {profiles} profiles"), &[""])
        .map(|()| agents)
}
