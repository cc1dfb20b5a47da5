//! Finds where payoff-based learning settles: each profile's share of the time at a given epsilon,
//! and by Young's (1993) analysis the states that are stochastically stable as epsilon vanishes.

use super::classes::closed_classes;
use super::computation::{Computation, Status};
use super::learning_chain::LearningChain;
use super::trees::{Elimination, Resistances, StationarySolver, TreeWeights};
use crate::game::learn::check_epsilon;
use crate::game::{Game, Interdependence, PayoffMap};
use crate::{Engine, Error, Result};
use rayon::prelude::*;
use serde::Serialize;

/// Resistances that differ by less than this are equal.
pub(super) const RESISTANCE_TOLERANCE: f64 = 1e-9;
/// A smaller chance to experiment is too close to underflow.
const MIN_EXPERIMENT_CHANCE: f64 = 1e-280;
/// The edges that a thread relaxes in one step of the search for paths.
const EDGES_PER_THREAD: usize = 1 << 25;

/// One action of each agent, with its share of the time.
#[derive(Clone, Debug, Serialize)]
pub struct ExactProfile {
    /// Each agent's action, numbered from 0.
    pub actions: Vec<u8>,
    /// The sum of the payoffs, in the file's units.
    pub welfare: f64,
    /// The fraction of the time that it is played.
    pub share: f64,
}

/// States that the rule never leaves at epsilon = 0.
#[derive(Clone, Debug, Serialize)]
pub struct Class {
    /// Each agent's action if it is content throughout, and None if it keeps searching.
    pub actions: Vec<Option<u8>>,
    /// The least total resistance of a tree that leads every other class here.
    pub potential: f64,
    /// Whether the potential is the least of all, so that the class keeps a share as epsilon vanishes.
    pub stable: bool,
}

/// What learning comes to.
#[derive(Clone, Debug, Serialize)]
pub struct Learning {
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// The exponent of epsilon in the chance to experiment.
    pub c: f64,
    /// How the agents see the payoffs.
    pub payoff_map: PayoffMap,
    /// Whether the game meets the condition under which learning favours the greatest welfare.
    pub interdependence: Interdependence,
    /// The mean welfare over time, at the given epsilon.
    pub welfare: f64,
    /// All profiles, with those of greatest share first.
    pub profiles: Vec<ExactProfile>,
    /// The profiles of the stable classes in which all are content.
    pub stable_profiles: Vec<Vec<u8>>,
    /// The recurrence classes.
    pub classes: Vec<Class>,
    /// From each class to each, the least exponent of epsilon in the chance of a path.
    pub resistances: Vec<Vec<f64>>,
}

impl Class {
    /// The content agents' actions by name, with `?` for the others.
    pub fn describe(&self, game: &Game) -> String {
        if self.actions.iter().all(Option::is_none) {
            return "all discontent".into();
        }
        let names: Vec<&str> = self
            .actions
            .iter()
            .zip(game.agents())
            .map(|(action, agent)| match *action {
                Some(action) => agent.actions[usize::from(action)].as_str(),
                None => "?",
            })
            .collect();
        names.join(", ")
    }

    /// The class's profile, if all agents are content in it.
    fn content_profile(&self) -> Option<Vec<u8>> {
        self.actions.iter().copied().collect()
    }
}

/// Analyses learning in a game of at most 4,096 states: its profiles times 2 to the number of
/// agents. By default `c` is the number of agents plus 1.
pub fn game(game: &Game, epsilon: f64, c: Option<f64>, engine: &Engine) -> Result<Learning> {
    let mut analysis = LearningAnalysis::new(game, epsilon, c)?;
    engine.install(|| analysis.complete())
}

/// The stages of the analysis, in their order.
enum Stage {
    /// The rows of the chain are being filled in.
    Transitions,
    Stationary(StationarySolver),
    /// The paths of least resistance from each recurrence class are being found.
    Paths,
    Potentials(Elimination<Resistances>),
}

/// An analysis in progress. Each stage fills in the fields that later ones read.
pub(crate) struct LearningAnalysis<'a> {
    game: &'a Game,
    c: f64,
    chain: LearningChain<'a>,
    stage: Stage,
    /// The states that recur at a positive epsilon, in rising order.
    recurrent: Vec<usize>,
    /// Each state's share in the long run.
    shares: Vec<f64>,
    /// The states of each recurrence class at epsilon = 0.
    classes: Vec<Vec<usize>>,
    /// The least resistance from each class to each.
    resistances: Vec<Vec<f64>>,
}

impl Computation for LearningAnalysis<'_> {
    type Output = Learning;

    fn step(&mut self) -> Result<Status<Learning>> {
        match &mut self.stage {
            Stage::Transitions => {
                if self.chain.is_filled() {
                    self.begin_stationary();
                } else {
                    self.chain.fill_rows();
                }
            }
            Stage::Stationary(solver) => {
                solver.step();
                if solver.is_done() {
                    self.shares = solver.shares().ok_or_else(epsilon_too_small)?;
                    self.begin_paths();
                }
            }
            Stage::Paths => {
                self.find_some_paths();
                if self.resistances.len() == self.classes.len() {
                    self.stage = Stage::Potentials(Elimination::new(self.resistances.concat()));
                }
            }
            Stage::Potentials(elimination) => {
                elimination.step();
                if elimination.is_done() {
                    let trees = elimination.tree_weights();
                    return Ok(Status::Done(self.result(&trees)));
                }
            }
        }
        Ok(Status::Unfinished {
            fraction: self.fraction(),
        })
    }
}

impl<'a> LearningAnalysis<'a> {
    pub fn new(game: &'a Game, epsilon: f64, c: Option<f64>) -> Result<Self> {
        check_epsilon(epsilon)?;
        let c = game.exponent(c)?;
        let chain = LearningChain::new(game, epsilon, c)?;
        if libm::pow(epsilon, c) <= MIN_EXPERIMENT_CHANCE {
            return Err(epsilon_too_small());
        }
        Ok(Self {
            game,
            c,
            chain,
            stage: Stage::Transitions,
            recurrent: Vec::new(),
            shares: Vec::new(),
            classes: Vec::new(),
            resistances: Vec::new(),
        })
    }

    /// The four stages count equally.
    fn fraction(&self) -> f64 {
        let stages_done = match &self.stage {
            Stage::Transitions => self.chain.fraction_filled(),
            Stage::Stationary(solver) => 1.0 + solver.fraction(),
            Stage::Paths => 2.0 + self.resistances.len() as f64 / self.classes.len() as f64,
            Stage::Potentials(elimination) => 3.0 + elimination.fraction(),
        };
        stages_done / 4.0
    }

    fn begin_stationary(&mut self) {
        let chain = &self.chain;
        let is_possible = |from, to| chain.resistance(from, to).is_finite();
        self.recurrent = closed_classes(chain.size(), is_possible).remove(0);
        let chance = |from, to| chain.chance(from, to);
        self.stage =
            Stage::Stationary(StationarySolver::new(chain.size(), &self.recurrent, chance));
    }

    fn begin_paths(&mut self) {
        let chain = &self.chain;
        self.classes = closed_classes(chain.size(), |from, to| chain.resistance(from, to) == 0.0);
        self.classes
            .retain(|class| self.recurrent.binary_search(&class[0]).is_ok());
        self.stage = Stage::Paths;
    }

    /// Adds the next rows of `resistances`. A class's states reach each other without resistance,
    /// so its first state stands for it.
    fn find_some_paths(&mut self) {
        let classes_per_thread = EDGES_PER_THREAD.div_ceil(self.chain.size().pow(2));
        let rows = self.classes[self.resistances.len()..]
            .par_iter()
            .take(classes_per_thread * rayon::current_num_threads())
            .map(|class| {
                let to_states = self.chain.least_resistances_from(class[0]);
                self.classes
                    .iter()
                    .map(|other| to_states[other[0]])
                    .collect()
            });
        self.resistances.par_extend(rows);
    }

    fn result(&self, trees: &TreeWeights) -> Learning {
        let profiles = self.profiles();
        let classes = self.classes_with_potentials(trees);
        let stable_profiles = classes
            .iter()
            .filter(|class| class.stable)
            .filter_map(Class::content_profile)
            .collect();
        let interdependence = self.game.interdependence();
        Learning {
            warnings: self.game.warnings(&interdependence),
            c: self.c,
            payoff_map: self.game.payoff_map(),
            interdependence,
            welfare: profiles
                .iter()
                .map(|profile| profile.share * profile.welfare)
                .sum(),
            profiles,
            stable_profiles,
            classes,
            resistances: self.resistances.clone(),
        }
    }

    /// All profiles, with those of greatest share first.
    fn profiles(&self) -> Vec<ExactProfile> {
        let shares_by_profile = self.shares.chunks(self.chain.states_per_profile());
        let mut profiles: Vec<ExactProfile> = self
            .chain
            .profiles()
            .iter()
            .zip(shares_by_profile)
            .map(|(actions, shares)| ExactProfile {
                actions: actions.clone(),
                welfare: self.game.welfare(actions),
                share: shares.iter().sum(),
            })
            .collect();
        profiles.sort_by(|a, b| b.share.total_cmp(&a.share));
        profiles
    }

    fn classes_with_potentials(&self, trees: &TreeWeights) -> Vec<Class> {
        let least = trees.relative.iter().copied().fold(f64::INFINITY, f64::min);
        self.classes
            .iter()
            .zip(&trees.relative)
            .map(|(states, &relative)| Class {
                actions: self.chain.content_actions(states),
                potential: trees.first + relative,
                stable: relative < least + RESISTANCE_TOLERANCE,
            })
            .collect()
    }
}

fn epsilon_too_small() -> Error {
    Error::Invalid("epsilon^c is too small for 64-bit numbers; raise --epsilon".into())
}
