//! What a search carries from round to round, and what a checkpoint holds of it.

use super::incumbent::{Incumbent, SavedIncumbent};
use super::residues::Residues;
use super::round::Round;
use crate::quadratic::kernel::{Graph, SavedReplicas};
use crate::run::Cursor;
use crate::{Result, Saved};
use serde::{Deserialize, Serialize};

pub(super) struct State<'a> {
    pub finished: Vec<FinishedRound>,
    pub incumbent: Incumbent<'a>,
    pub effort: Effort,
}

/// What a round came to.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FinishedRound {
    /// The round as it was really run.
    pub round: Round,
    pub seconds: f64,
    /// The incumbent's energy after it, in the graph's units.
    pub energy: i64,
    /// Whether piecing its chains together gained much.
    pub has_clusters: bool,
}

/// The annealing of all finished rounds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Effort {
    pub updates: f64,
    pub seconds: f64,
}

impl Effort {
    pub fn updates_per_ns(&self) -> f64 {
        self.updates / (1e9 * self.seconds)
    }
}

/// A round, and how far it has come.
#[derive(Serialize, Deserialize)]
pub(super) struct Underway {
    pub round: Round,
    /// Whether it is stretched over the time left, whatever sweeps it was given.
    #[serde(rename = "fills")]
    pub fills_time: bool,
    pub cursor: Cursor,
    /// The chains, if they come from a checkpoint or go to one.
    pub replicas: Option<SavedReplicas>,
    /// The temperature at the latest selection, if the round selects. It is infinite before the first.
    pub selected_at: Option<f64>,
}

impl Underway {
    /// A round that has yet to begin, and is to make its own number of sweeps.
    pub fn new(round: Round) -> Self {
        Self {
            selected_at: round.selects.then_some(f64::INFINITY),
            round,
            fills_time: false,
            cursor: Cursor::default(),
            replicas: None,
        }
    }
}

/// A search in a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedSearch {
    pub finished: Vec<FinishedRound>,
    /// There is none between two rounds.
    pub underway: Option<Underway>,
    pub incumbent: SavedIncumbent,
    pub effort: Effort,
}

impl<'a> State<'a> {
    pub fn new(graph: &'a Graph, residues: Option<&'a Residues>) -> Self {
        Self {
            finished: Vec::new(),
            incumbent: Incumbent::new(graph, residues),
            effort: Effort::default(),
        }
    }

    /// The number of the round after the finished ones, counted from 1.
    pub fn round_number(&self) -> u32 {
        self.finished.len() as u32 + 1
    }

    pub fn save(&self, underway: Option<Underway>) -> Result<Saved> {
        Saved::new(&SavedSearch {
            finished: self.finished.clone(),
            underway,
            incumbent: self.incumbent.save(),
            effort: self.effort,
        })
    }

    /// Takes up a saved search, and returns the round that it was in.
    pub fn restore(&mut self, saved: SavedSearch) -> Result<Option<Underway>> {
        self.incumbent.restore(saved.incumbent)?;
        self.finished = saved.finished;
        self.effort = saved.effort;
        Ok(saved.underway)
    }
}
