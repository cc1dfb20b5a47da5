//! Makes a game from a file, a file's text, or values. The formats are Gambit's .nfg, and graphical games in TOML.

use super::nfg;
use crate::files::input::{parse_toml, read_text};
use crate::files::paths::Paths;
use crate::game::{Game, GraphicalGame};
use crate::{Array, Error, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Where a game comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// A .nfg or TOML file.
    File(PathBuf),
    /// The text of such a file.
    Text(String),
    /// The description of a graphical game.
    Graphical(Box<GraphicalGame>),
    /// Each agent's payoffs, as [`Game::from_payoffs`] takes them.
    Payoffs(Vec<Array<f64>>),
}

impl Source {
    /// Makes the game.
    pub fn read(self, paths: &mut Paths) -> Result<Game> {
        match self {
            Self::File(path) => Game::read(&paths.input(path)),
            Self::Text(text) => text.parse(),
            Self::Graphical(description) => description.into_game(),
            Self::Payoffs(payoffs) => Game::from_payoffs(&payoffs),
        }
    }
}

impl Game {
    /// Reads a .nfg or TOML file, whatever its name.
    pub fn read(path: &Path) -> Result<Self> {
        parse(path, &read_text(path)?)
    }
}

impl FromStr for Game {
    type Err = Error;

    /// Parses the text of a .nfg or TOML file.
    fn from_str(text: &str) -> Result<Self> {
        let without_byte_order_mark = text.trim_start_matches('\u{feff}');
        parse(Path::new("game"), without_byte_order_mark)
    }
}

/// Parses either format. Errors name `path`.
fn parse(path: &Path, text: &str) -> Result<Game> {
    let game = if is_nfg(path, text) {
        nfg::parse(path, text)
    } else {
        parse_toml(path, text).and_then(GraphicalGame::into_game)
    };
    game.map_err(|error| error.blaming(path))
}

/// Text that shows no sign of either format goes to the .nfg parser, whose error names both.
fn is_nfg(path: &Path, text: &str) -> bool {
    let is_named_toml = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let may_be_toml = is_named_toml || text.contains('=');
    nfg::has_signature(text) || !may_be_toml
}
