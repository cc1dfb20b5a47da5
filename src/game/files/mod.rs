//! Reads games from files and text: Gambit's .nfg, and graphical games in TOML.

mod nfg;

use super::graphical::GraphicalGame;
use super::model::Game;
use crate::files::input::{parse_toml, read_text};
use crate::{Error, Result};
use std::path::Path;
use std::str::FromStr;

impl Game {
    /// Reads a .nfg or TOML file, whatever its name.
    pub fn read(path: &Path) -> Result<Self> {
        let mut game = parse(path, &read_text(path)?)?;
        game.path = Some(path.into());
        Ok(game)
    }
}

impl FromStr for Game {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(Path::new("game"), text)
    }
}

/// Parses either format. Errors name `path`.
fn parse(path: &Path, text: &str) -> Result<Game> {
    let game = if is_nfg(path, text) {
        nfg::parse(path, text)
    } else {
        parse_toml(path, text).and_then(GraphicalGame::into_game)
    };
    game.map_err(|error| match error {
        Error::Invalid(cause) => Error::in_file(path, cause),
        other => other,
    })
}

/// Text that shows no sign of either format goes to the .nfg parser, whose error names both.
fn is_nfg(path: &Path, text: &str) -> bool {
    let is_named_toml = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let may_be_toml = is_named_toml || text.contains('=');
    nfg::has_signature(text) || !may_be_toml
}
