//! The Markov chain of the learning rule, whose state is the last profile and the agents' moods.
//!
//! A state's index is its profile's number, shifted up by the number of agents, with a low bit for
//! each agent that is content. The *resistance* of a transition is the exponent of epsilon in its
//! chance as epsilon vanishes.

use super::stage::progress;
use crate::Result;
use crate::error::require;
use crate::game::Game;
use crate::run::{Status, Task, Work};
use rayon::prelude::*;

const MAX_STATES: usize = 4096;
/// The transitions that a thread computes in one step.
const TRANSITIONS_PER_THREAD: usize = 1 << 19;

/// Something that may happen in a step.
#[derive(Clone, Copy)]
struct Event {
    chance: f64,
    resistance: f64,
}

impl Event {
    const CERTAIN: Self = Self::without_resistance(1.0);
    const IMPOSSIBLE: Self = Self {
        chance: 0.0,
        resistance: f64::INFINITY,
    };

    const fn without_resistance(chance: f64) -> Self {
        Self {
            chance,
            resistance: 0.0,
        }
    }

    /// The event that this one happens, and then the other.
    fn and(self, other: Self) -> Self {
        Self {
            chance: self.chance * other.chance,
            resistance: self.resistance + other.resistance,
        }
    }
}

/// The two ways in which an agent can end a step.
struct Moods {
    discontent: Event,
    content: Event,
}

/// The learning rule in one game, at one epsilon.
struct Rule<'a> {
    game: &'a Game,
    profiles: Vec<Vec<u8>>,
    /// Each agent's payoff, by the number of the profile.
    payoffs: Vec<Vec<f64>>,
    epsilon: f64,
    c: f64,
    /// The chance that a content agent experiments, epsilon^c.
    experiment: f64,
}

impl Rule<'_> {
    fn profile_number(&self, state: usize) -> usize {
        state >> self.game.agents().len()
    }

    /// The transitions from a state to each state, in order.
    fn transitions_from(&self, state: usize) -> impl Iterator<Item = Event> {
        (0..self.profiles.len()).flat_map(move |next| self.transitions_to_profile(state, next))
    }

    /// The transitions from a state to the states of the profile `next`, in the order of their moods.
    fn transitions_to_profile(&self, state: usize, next: usize) -> Vec<Event> {
        let last = self.profile_number(state);
        let mut transitions = vec![Event::CERTAIN];
        for (agent, &payoff) in self.payoffs[next].iter().enumerate() {
            let is_content = is_content(state, agent);
            let keeps_action = self.profiles[last][agent] == self.profiles[next][agent];
            let action_count = self.game.agents()[agent].actions.len() as f64;
            let action = if !is_content || action_count == 1.0 {
                Event::without_resistance(1.0 / action_count)
            } else if keeps_action {
                Event::without_resistance(1.0 - self.experiment)
            } else {
                Event {
                    chance: self.experiment / (action_count - 1.0),
                    resistance: self.c,
                }
            };
            let moods = if is_content && keeps_action && payoff == self.payoffs[last][agent] {
                Moods {
                    discontent: Event::IMPOSSIBLE,
                    content: Event::CERTAIN,
                }
            } else {
                self.moods_after_change(payoff)
            };

            // This agent's mood is the highest bit so far.
            let with_mood = |mood| {
                transitions
                    .iter()
                    .map(move |earlier| earlier.and(action).and(mood))
            };
            transitions = with_mood(moods.discontent)
                .chain(with_mood(moods.content))
                .collect();
        }
        transitions
    }

    /// The moods of an agent that was discontent, or whose action or payoff has changed.
    fn moods_after_change(&self, payoff: f64) -> Moods {
        let shortfall = self.game.shortfall(payoff);
        Moods {
            discontent: Event::without_resistance(-libm::expm1(
                shortfall * libm::log(self.epsilon),
            )),
            content: Event {
                chance: libm::pow(self.epsilon, shortfall),
                resistance: shortfall,
            },
        }
    }
}

fn is_content(state: usize, agent: usize) -> bool {
    state >> agent & 1 == 1
}

/// The chance and the resistance of every transition, as square matrices by rows. They hold
/// nothing until the chain has been run as a stage, which fills them.
pub(super) struct LearningChain<'a> {
    rule: Rule<'a>,
    size: usize,
    chances: Vec<f64>,
    resistances: Vec<f64>,
    rows_filled: usize,
}

impl Task for LearningChain<'_> {
    fn step(&mut self) -> Result<Status> {
        if self.rows_filled == self.size {
            return Ok(Status::Done);
        }
        self.fill_rows();
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        Some(progress(
            "transitions",
            "states",
            self.rows_filled,
            self.size,
        ))
    }
}

impl<'a> LearningChain<'a> {
    pub fn new(game: &'a Game, epsilon: f64, c: f64) -> Result<Self> {
        let agent_count = game.agents().len();
        let states = game.profile_count() * 2f64.powi(agent_count as i32);
        require!(
            states <= MAX_STATES as f64,
            "exact takes at most {MAX_STATES} states (profiles times 2^agents), and this game has {states}"
        );
        let size = states as usize;

        let profiles: Vec<Vec<u8>> = (0..game.profile_count() as usize)
            .map(|index| game.profile(index))
            .collect();
        let payoffs = profiles
            .iter()
            .map(|profile| {
                (0..agent_count)
                    .map(|agent| game.payoff(agent, profile))
                    .collect()
            })
            .collect();
        let experiment = libm::pow(epsilon, c);
        Ok(Self {
            rule: Rule {
                game,
                profiles,
                payoffs,
                epsilon,
                c,
                experiment,
            },
            size,
            chances: vec![0.0; size * size],
            resistances: vec![0.0; size * size],
            rows_filled: 0,
        })
    }

    /// Fills in the next few rows.
    fn fill_rows(&mut self) {
        let size = self.size;
        let first = self.rows_filled;
        let rows_per_call = TRANSITIONS_PER_THREAD / size * rayon::current_num_threads();
        let end = (first + rows_per_call).min(size);
        let chance_rows = self.chances[first * size..end * size].par_chunks_mut(size);
        let resistance_rows = self.resistances[first * size..end * size].par_chunks_mut(size);
        (first..end, chance_rows, resistance_rows)
            .into_par_iter()
            .for_each(|(from, chances, resistances)| {
                for (to, transition) in self.rule.transitions_from(from).enumerate() {
                    chances[to] = transition.chance;
                    resistances[to] = transition.resistance;
                }
            });
        self.rows_filled = end;
    }

    /// The number of states.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn profiles(&self) -> &[Vec<u8>] {
        &self.rule.profiles
    }

    pub fn states_per_profile(&self) -> usize {
        1 << self.rule.game.agents().len()
    }

    pub fn chance(&self, from: usize, to: usize) -> f64 {
        self.chances[from * self.size + to]
    }

    pub fn resistance(&self, from: usize, to: usize) -> f64 {
        self.resistances[from * self.size + to]
    }

    /// For a recurrence class, the action of each agent that is content in all its states.
    pub fn content_actions(&self, class: &[usize]) -> Vec<Option<u8>> {
        let profile = &self.rule.profiles[self.rule.profile_number(class[0])];
        let is_always_content = |agent| class.iter().all(|&state| is_content(state, agent));
        profile
            .iter()
            .enumerate()
            .map(|(agent, &action)| is_always_content(agent).then_some(action))
            .collect()
    }

    /// The least total resistance of a path from this state to each, by Dijkstra's method.
    pub fn least_resistances_from(&self, start: usize) -> Vec<f64> {
        let row = |state: usize| &self.resistances[state * self.size..][..self.size];
        let mut distances = row(start).to_vec();
        distances[start] = 0.0;
        let mut open: Vec<usize> = (0..self.size).collect();
        while let Some(place) = place_of_nearest(&open, &distances) {
            let state = open.swap_remove(place);
            let to_state = distances[state];
            for (distance, onward) in distances.iter_mut().zip(row(state)) {
                *distance = distance.min(to_state + onward);
            }
        }
        distances
    }
}

/// The place in `open` of the state with the least distance.
fn place_of_nearest(open: &[usize], distances: &[f64]) -> Option<usize> {
    (0..open.len()).min_by(|&a, &b| distances[open[a]].total_cmp(&distances[open[b]]))
}
