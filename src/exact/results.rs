//! What `exact` finds.

use super::enumeration::Enumeration;
use super::landscape::Landscape;
use super::learning::Learning;
use super::mixing::Mixing;
use crate::Warning;
use serde::Serialize;

/// The answers that the subject has.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// A model's format, objective and sense, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// A model's distribution.
    #[serde(flatten)]
    pub enumeration: Option<Enumeration>,
    /// How fast a chain mixes, or a model's chain if that was asked.
    #[serde(flatten)]
    pub mixing: Option<Mixing>,
    /// The wells of a model whose mixing was asked for.
    #[serde(flatten)]
    pub landscape: Option<Landscape>,
    /// Where learning settles in a game.
    #[serde(flatten)]
    pub learning: Option<Learning>,
}

impl Results {
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let Some(learning) = &self.learning else {
            return Vec::new();
        };
        let warning = learning.interdependence.warning(&learning.names);
        warning.into_iter().collect()
    }
}
