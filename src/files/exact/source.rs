//! Where the subject of `exact` comes from, and how to tell which kind a file holds.

use crate::exact::{Chain, Subject, refuse_given};
use crate::files::paths::Paths;
use crate::files::quadratic::Objective;
use crate::files::{game, quadratic};
use crate::game::Game;
use crate::{Array, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Where a model, chain or game comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// A model, unless it is a file whose name or contents show that it holds a game or a chain.
    Any(quadratic::Source),
    /// A quadratic model.
    Model(quadratic::Source),
    /// A transition matrix as a table or a .npy file.
    ChainFile(PathBuf),
    /// A transition matrix. Row i holds the chances of going from state i to each state.
    Chain(Array<f64>),
    /// A game.
    Game(game::Source),
}

impl Source {
    /// Makes the subject.
    pub fn read(self, paths: &mut Paths) -> Result<Subject> {
        match self {
            Self::Any(source) => {
                let subject = read_any(&source, paths)?;
                refuse_unused_options(&source, &subject)?;
                Ok(subject)
            }
            Self::Model(source) => source.read(paths).map(Subject::Model),
            Self::ChainFile(path) => Chain::read(&paths.input(path)).map(Subject::Chain),
            Self::Chain(matrix) => Chain::from_array(&matrix).map(Subject::Chain),
            Self::Game(source) => source.read(paths).map(Subject::Game),
        }
    }
}

/// Tries a file as each kind in turn. If it is none, the error is of the kind that its name suggests.
fn read_any(source: &quadratic::Source, paths: &mut Paths) -> Result<Subject> {
    let Objective::File { path, options } = &source.objective else {
        return source.read(paths).map(Subject::Model);
    };
    if has_extension(path, &["nfg", "toml"]) {
        return Game::read(&paths.input(path)).map(Subject::Game);
    }
    let is_called_model = options.format.is_some() || options.meaning.is_some();
    if is_called_model {
        return source.read(paths).map(Subject::Model);
    }

    let chain = Chain::read(&paths.input(path)).map(Subject::Chain);
    if chain.is_ok() || has_extension(path, &["npy"]) {
        return chain;
    }
    let model = source.read(paths).map(Subject::Model);
    if model.is_err() && has_extension(path, &["csv", "tsv"]) {
        return chain;
    }
    model
}

/// Refuses the options that describe a model, if the file held something else.
fn refuse_unused_options(source: &quadratic::Source, subject: &Subject) -> Result<()> {
    let kind = match subject {
        Subject::Model(_) => return Ok(()),
        Subject::Chain(_) => "a chain",
        Subject::Game(_) => "a game",
    };
    let Objective::File { options, .. } = &source.objective else {
        return Ok(());
    };
    let given = [
        ("format", options.format.is_some()),
        ("as", options.meaning.is_some()),
        ("problem", options.problem.is_some()),
        ("maximize", source.maximize == Some(true)),
        ("minimize", source.maximize == Some(false)),
        ("clamp", source.clamp.is_some()),
        ("constraints", source.constraints.is_some()),
    ];
    refuse_given(&given, "a model", kind)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|name| extension.eq_ignore_ascii_case(name))
}
