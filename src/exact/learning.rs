//! Finds where payoff-based learning settles: each profile's share of the time at a given epsilon,
//! and by Young's (1993) analysis the states that are stochastically stable as epsilon vanishes.

use super::classes::closed_classes;
use super::learning_chain::LearningChain;
use super::stage::{complete, progress, unwatched};
use super::trees::{TreeWeights, least_trees, stationary_shares};
use crate::game::rule::{check_epsilon, exponent};
use crate::game::{Game, Interdependence, Names, PayoffMap};
use crate::run::{Session, Status, Task, Work};
use crate::{Engine, Error, Result};
use rayon::prelude::*;
use serde::Serialize;

/// Resistances that differ by less than this are equal.
pub(crate) const RESISTANCE_TOLERANCE: f64 = 1e-9;
/// A smaller chance to experiment is too close to underflow.
const MIN_EXPERIMENT_CHANCE: f64 = 1e-280;
/// The edges that a thread relaxes in one step of the search for paths.
const EDGES_PER_THREAD: usize = 1 << 25;

/// One action of each agent, with its share of the time.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExactProfile {
    /// Each agent's action, numbered from 0.
    pub actions: Vec<u8>,
    /// The sum of the payoffs, in the units in which they were given.
    pub welfare: f64,
    /// The fraction of the time that it is played.
    pub share: f64,
}

/// States that the rule never leaves at epsilon = 0.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Learning {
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
    /// The names of the agents and their actions.
    pub names: Names,
}

impl Class {
    /// The content agents' actions by name, with `?` for the others.
    pub fn describe(&self, names: &Names) -> String {
        if self.actions.iter().all(Option::is_none) {
            return "all discontent".into();
        }
        let mut actions = Vec::new();
        for (agent, action) in self.actions.iter().enumerate() {
            actions.push(match *action {
                Some(action) => names.action(agent, action),
                None => "?".into(),
            });
        }
        actions.join(", ")
    }

    /// The class's profile, if all agents are content in it.
    fn content_profile(&self) -> Option<Vec<u8>> {
        self.actions.iter().copied().collect()
    }
}

/// Analyses learning in a game of at most 4,096 states: its profiles times 2 to the number of
/// agents. By default `c` is the number of agents plus 1.
pub fn game(game: &Game, epsilon: f64, c: Option<f64>, engine: &Engine) -> Result<Learning> {
    unwatched(engine, |session| {
        analyse_learning(game, epsilon, c, session)
    })
}

pub(super) fn analyse_learning(
    game: &Game,
    epsilon: f64,
    c: Option<f64>,
    session: &Session,
) -> Result<Learning> {
    check_epsilon(epsilon)?;
    let c = exponent(game, c)?;
    let mut chain = LearningChain::new(game, epsilon, c)?;
    if libm::pow(epsilon, c) <= MIN_EXPERIMENT_CHANCE {
        return Err(epsilon_too_small());
    }
    complete(&mut chain, session)?;

    // These states recur at a positive epsilon.
    let is_possible = |from, to| chain.resistance(from, to).is_finite();
    let recurrent = closed_classes(chain.size(), is_possible).remove(0);
    let chance = |from, to| chain.chance(from, to);
    let shares = stationary_shares(chain.size(), &recurrent, chance, session)?;
    let profiles = profiles(game, &chain, &shares.ok_or_else(epsilon_too_small)?);

    let mut paths = PathSearch::new(&chain, &recurrent);
    complete(&mut paths, session)?;
    let trees = least_trees(paths.resistances.concat(), session)?;
    let classes = paths.classes_with_potentials(&trees);

    let stable_classes = classes.iter().filter(|class| class.stable);
    Ok(Learning {
        c,
        payoff_map: game.payoff_map(),
        interdependence: game.interdependence(),
        welfare: profiles
            .iter()
            .map(|profile| profile.share * profile.welfare)
            .sum(),
        profiles,
        stable_profiles: stable_classes.filter_map(Class::content_profile).collect(),
        classes,
        resistances: paths.resistances,
        names: game.names(),
    })
}

/// All profiles, with those of greatest share first, given the share of each state.
fn profiles(game: &Game, chain: &LearningChain, shares: &[f64]) -> Vec<ExactProfile> {
    let shares_by_profile = shares.chunks(chain.states_per_profile());
    let mut profiles: Vec<ExactProfile> = chain
        .profiles()
        .iter()
        .zip(shares_by_profile)
        .map(|(actions, shares)| ExactProfile {
            actions: actions.clone(),
            welfare: game.welfare(actions),
            share: shares.iter().sum(),
        })
        .collect();
    profiles.sort_by(|a, b| b.share.total_cmp(&a.share));
    profiles
}

/// The stage that finds the paths of least resistance between the recurrence classes at epsilon = 0.
struct PathSearch<'a> {
    chain: &'a LearningChain<'a>,
    /// The states of each class.
    classes: Vec<Vec<usize>>,
    /// The least resistance to each class, from each of those that are done.
    resistances: Vec<Vec<f64>>,
}

impl<'a> PathSearch<'a> {
    /// Finds the classes among the states that recur at a positive epsilon, which are given in rising order.
    fn new(chain: &'a LearningChain<'a>, recurrent: &[usize]) -> Self {
        let mut classes =
            closed_classes(chain.size(), |from, to| chain.resistance(from, to) == 0.0);
        classes.retain(|class| recurrent.binary_search(&class[0]).is_ok());
        Self {
            chain,
            classes,
            resistances: Vec::new(),
        }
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

impl Task for PathSearch<'_> {
    /// Adds the next rows of `resistances`. A class's states reach each other without resistance,
    /// so its first state stands for it.
    fn step(&mut self) -> Result<Status> {
        let left = &self.classes[self.resistances.len()..];
        if left.is_empty() {
            return Ok(Status::Done);
        }
        let classes_per_thread = EDGES_PER_THREAD.div_ceil(self.chain.size().pow(2));
        let rows = left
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
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        Some(progress(
            "paths",
            "classes",
            self.resistances.len(),
            self.classes.len(),
        ))
    }
}

fn epsilon_too_small() -> Error {
    Error::must_be(
        "epsilon",
        "greater: epsilon^c is too small for 64-bit numbers",
    )
}
