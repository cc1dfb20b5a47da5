//! The learning rule's own chain, whose state is the last profile and the moods, and Young's (1993) analysis of it.

use super::trees::{Resistances, closed_classes, restricted, stationary, tree_weights};
use crate::error::require;
use crate::files::output::{Destination, keep_apart};
use crate::game::learn::check_epsilon;
use crate::game::{Game, Interdependence, PayoffMap};
use crate::{Engine, Error, Result};
use rayon::prelude::*;
use serde::Serialize;
use std::path::Path;

const MAX_STATES: usize = 4096;
/// Resistances that differ by less are equal.
const TIE: f64 = 1e-9;

/// One action of each agent.
#[derive(Clone, Debug, Serialize)]
pub struct ExactProfile {
    /// Numbered from 0.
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
    /// Whether that is least, so that the class keeps a share as epsilon vanishes.
    pub stable: bool,
}

/// What learning comes to.
#[derive(Clone, Debug, Serialize)]
pub struct Learning {
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// The exponent that was used.
    pub c: f64,
    /// How the agents see the payoffs.
    pub payoff_map: PayoffMap,
    /// The condition of the guarantee.
    pub interdependence: Interdependence,
    /// The mean over time, at the given epsilon.
    pub welfare: f64,
    /// Those of greatest share first.
    pub profiles: Vec<ExactProfile>,
    /// The profiles of the stable classes in which all are content.
    pub stable_profiles: Vec<Vec<u8>>,
    /// The recurrence classes.
    pub classes: Vec<Class>,
    /// From each class to each, the least exponent of epsilon in the chance of a path.
    pub resistances: Vec<Vec<f64>>,
}

/// A state is its profile's number, shifted up, and a bit for each agent that is content.
struct Rule<'a> {
    game: &'a Game,
    profiles: Vec<Vec<u8>>,
    payoffs: Vec<Vec<f64>>,
    epsilon: f64,
    c: f64,
}

impl Rule<'_> {
    /// The chance and the resistance of the step to each state.
    fn steps_from(&self, state: usize) -> impl Iterator<Item = (f64, f64)> {
        let (agents, experiment) = (self.game.agents(), libm::pow(self.epsilon, self.c));
        let before = state >> agents.len();
        (0..self.profiles.len()).flat_map(move |after| {
            let mut ways = vec![(1.0, 0.0)];
            for (index, agent) in agents.iter().enumerate() {
                let (is_content, actions) = (state >> index & 1 == 1, agent.actions.len() as f64);
                let keeps = self.profiles[before][index] == self.profiles[after][index];
                let (chance, resistance) = match (is_content && actions > 1.0, keeps) {
                    (false, _) => (1.0 / actions, 0.0),
                    (true, true) => (1.0 - experiment, 0.0),
                    (true, false) => (experiment / (actions - 1.0), self.c),
                };
                let shortfall = self.game.shortfall(self.payoffs[after][index]);
                let moods = match is_content
                    && keeps
                    && self.payoffs[before][index] == self.payoffs[after][index]
                {
                    true => [(0.0, f64::INFINITY), (1.0, 0.0)],
                    false => [
                        (-libm::expm1(shortfall * libm::log(self.epsilon)), 0.0),
                        (libm::pow(self.epsilon, shortfall), shortfall),
                    ],
                };
                let extend = |mood: (f64, f64)| {
                    ways.iter().map(move |way: &(f64, f64)| {
                        (way.0 * chance * mood.0, way.1 + resistance + mood.1)
                    })
                };
                ways = moods.into_iter().flat_map(extend).collect();
            }
            ways
        })
    }
}

/// For a game of at most 4,096 states: its profiles times 2 to the number of agents. `c` is that number plus 1 by default.
pub fn game(game: &Game, epsilon: f64, c: Option<f64>, engine: &Engine) -> Result<Learning> {
    check_epsilon(epsilon)?;
    let (agents, c) = (game.agents().len(), game.exponent(c)?);
    let states = game.profile_count() * 2f64.powi(agents as i32);
    require!(
        states <= MAX_STATES as f64,
        "exact takes at most {MAX_STATES} states (profiles times 2^agents), and this game has {states}"
    );
    let profiles =
        Vec::from_iter((0..game.profile_count() as usize).map(|index| game.profile(index)));
    let payoffs = profiles
        .iter()
        .map(|profile| {
            (0..agents)
                .map(|agent| game.payoff(agent, profile))
                .collect()
        })
        .collect();
    engine.install(|| {
        analyse(
            &Rule {
                game,
                profiles,
                payoffs,
                epsilon,
                c,
            },
            states as usize,
        )
    })
}

fn analyse(rule: &Rule, size: usize) -> Result<Learning> {
    let (game, agents) = (rule.game, rule.game.agents().len());
    let (chances, resistances): (Vec<f64>, Vec<f64>) = (0..size)
        .into_par_iter()
        .flat_map_iter(|state| rule.steps_from(state))
        .unzip();
    let lasting =
        closed_classes(size, |from, to| resistances[from * size + to].is_finite()).remove(0);
    let shares = stationary(size, &lasting, |from, to| chances[from * size + to])
        .filter(|_| libm::pow(rule.epsilon, rule.c) > 1e-280);
    let shares = shares.ok_or_else(|| {
        Error::Invalid("epsilon^c is too small for 64-bit numbers; raise --epsilon".into())
    })?;
    let profile = |(actions, shares): (&Vec<u8>, &[f64])| ExactProfile {
        actions: actions.clone(),
        welfare: game.welfare(actions),
        share: shares.iter().sum(),
    };
    let mut profiles: Vec<_> = rule
        .profiles
        .iter()
        .zip(shares.chunks(1 << agents))
        .map(profile)
        .collect();
    profiles.sort_by(|a, b| b.share.total_cmp(&a.share));

    let mut members = closed_classes(size, |from, to| resistances[from * size + to] == 0.0);
    members.retain(|class| lasting.binary_search(&class[0]).is_ok());
    let between: Vec<Vec<f64>> = members
        .par_iter()
        .map(|class| {
            let distances = distances(&resistances, size, class[0]);
            members.iter().map(|other| distances[other[0]]).collect()
        })
        .collect();
    let (relative, first) =
        tree_weights::<Resistances>(restricted(&Vec::from_iter(0..members.len()), |from, to| {
            between[from][to]
        }));
    let least = relative.iter().copied().fold(f64::INFINITY, f64::min);
    let class = |(states, relative): (&Vec<usize>, f64)| {
        let action = |agent: usize| {
            states
                .iter()
                .all(|state| state >> agent & 1 == 1)
                .then(|| rule.profiles[states[0] >> agents][agent])
        };
        Class {
            actions: (0..agents).map(action).collect(),
            potential: first + relative,
            stable: relative < least + TIE,
        }
    };
    let (classes, interdependence) = (
        Vec::from_iter(members.iter().zip(relative).map(class)),
        game.interdependence(),
    );
    Ok(Learning {
        warnings: game.warnings(&interdependence),
        c: rule.c,
        payoff_map: game.payoff_map(),
        interdependence,
        welfare: profiles
            .iter()
            .map(|profile| profile.share * profile.welfare)
            .sum(),
        profiles,
        stable_profiles: classes
            .iter()
            .filter(|class| class.stable)
            .filter_map(|class| class.actions.iter().copied().collect())
            .collect(),
        classes,
        resistances: between,
    })
}

/// By Dijkstra's method.
fn distances(edges: &[f64], size: usize, from: usize) -> Vec<f64> {
    let (mut distances, mut open) = (
        edges[from * size..][..size].to_vec(),
        Vec::from_iter(0..size),
    );
    distances[from] = 0.0;
    while let Some(nearest) =
        (0..open.len()).min_by(|&a, &b| distances[open[a]].total_cmp(&distances[open[b]]))
    {
        let state = open.swap_remove(nearest);
        let here = distances[state];
        distances
            .iter_mut()
            .zip(&edges[state * size..])
            .for_each(|(distance, edge)| *distance = distance.min(here + edge));
    }
    distances
}

impl Class {
    /// The content agents' actions by name, with `?` for the others.
    pub fn describe(&self, game: &Game) -> String {
        let name = |(action, agent): (&Option<u8>, &crate::game::Agent)| {
            action.map_or("?".into(), |action| {
                agent.actions[usize::from(action)].clone()
            })
        };
        if self.actions.iter().all(Option::is_none) {
            "all discontent".into()
        } else {
            Vec::from_iter(self.actions.iter().zip(game.agents()).map(name)).join(", ")
        }
    }
}

impl Learning {
    /// Writes this game's graph of resistances as .dot. An edge that a path through another class equals is left out.
    pub fn write(&self, game: &Game, path: &Path) -> Result<()> {
        let (file, between) = (
            Destination::check(&Some(path.into()), "--output", &["dot", "gv"])?,
            &self.resistances,
        );
        keep_apart(&[game.path.as_deref()], &[&file])?;
        let rounded = |number: f64| (number * 1e6).round() / 1e6;
        let graph = |out: &mut dyn std::io::Write| {
            writeln!(out, "digraph resistances {{")?;
            for (from, class) in self.classes.iter().enumerate() {
                let label = class
                    .describe(game)
                    .replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('&', "&amp;");
                writeln!(
                    out,
                    "  {from} [label=\"{label}\\npotential {}\", peripheries={}];",
                    rounded(class.potential),
                    1 + u8::from(class.stable)
                )?;
                for (to, &resistance) in between[from]
                    .iter()
                    .enumerate()
                    .filter(|(to, _)| *to != from)
                {
                    let is_detour = |via: usize| {
                        via != from
                            && via != to
                            && between[from][via] + between[via][to] < resistance + TIE
                    };
                    if !(0..between.len()).any(is_detour) {
                        writeln!(out, "  {from} -> {to} [label=\"{}\"];", rounded(resistance))?;
                    }
                }
            }
            writeln!(out, "}}")
        };
        file.iter().try_for_each(|file| file.write(graph))
    }
}
