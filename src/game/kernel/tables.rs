//! What the kernels read: the game and the rule's chances as whole numbers. learn.wgsl has the
//! same structs.

use super::layout::words_per_run;
use crate::game::model::Game;
use crate::random::Key;
use bytemuck::{Pod, Zeroable};

/// A mapped payoff of 1 in fixed point. The sum over 256 agents fits in a word.
pub(in crate::game) const WORTH_OF_ONE: f64 = (1 << 23) as f64;
/// Below this chance to experiment, two agents as good as never experiment together.
const TINY_CHANCE: f64 = 1e-100;

/// Where to find one agent's part of the tables.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct AgentRow {
    pub action_count: u32,
    /// The start of its payoffs in [`Tables::payoff_levels`].
    pub first_payoff: u32,
    /// The range of its scope in [`Tables::links`].
    pub first_link: u32,
    pub end_link: u32,
}

/// An agent in another's scope, with the stride of its action in the other's payoffs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Link {
    pub agent: u32,
    pub stride: u32,
}

/// The game as whole numbers. A payoff's *level* is its place among the distinct payoffs in rising
/// order, so levels are equal exactly where payoffs are.
pub(super) struct Tables {
    pub agents: Vec<AgentRow>,
    pub links: Vec<Link>,
    /// The level of each payoff of each agent.
    pub payoff_levels: Vec<u32>,
    /// Each level's mapped payoff, in fixed point.
    pub worths: Vec<u32>,
    /// Each level's exponent of epsilon in the chance of contentment.
    shortfalls: Vec<f64>,
}

impl Tables {
    pub fn new(game: &Game) -> Self {
        let mut agents = Vec::new();
        let mut links = Vec::new();
        let mut first_payoff = 0;
        for (index, agent) in game.agents().iter().enumerate() {
            let first_link = links.len();
            links.extend(game.axes(index).map(|axis| Link {
                agent: axis.agent as u32,
                stride: axis.stride as u32,
            }));
            agents.push(AgentRow {
                action_count: agent.actions.len() as u32,
                first_payoff: first_payoff as u32,
                first_link: first_link as u32,
                end_link: links.len() as u32,
            });
            first_payoff += agent.payoffs.len();
        }

        let payoffs = game.agents().iter().flat_map(|agent| &agent.payoffs);
        let mut distinct: Vec<f64> = payoffs.clone().copied().collect();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let payoff_levels = payoffs
            .map(|payoff| distinct.partition_point(|lower| lower < payoff) as u32)
            .collect();
        let shortfalls: Vec<f64> = distinct
            .into_iter()
            .map(|payoff| game.shortfall(payoff))
            .collect();
        let worths = shortfalls
            .iter()
            .map(|shortfall| ((1.0 - shortfall) * WORTH_OF_ONE) as u32)
            .collect();

        Self {
            agents,
            links,
            payoff_levels,
            worths,
            shortfalls,
        }
    }

    pub fn words_per_run(&self) -> usize {
        words_per_run(self.agents.len())
    }

    /// The length of [`Chances::thresholds`].
    pub fn threshold_count(&self) -> usize {
        2 * self.agents.len() + self.worths.len()
    }
}

/// A probability in units of 2^-64. An event happens if 64 random bits are below it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Threshold {
    pub high: u32,
    pub low: u32,
}

impl Threshold {
    const NEVER: Self = Self { high: 0, low: 0 };

    fn new(chance: f64) -> Self {
        let bits = (chance * 2f64.powi(64)) as u64;
        Self {
            high: (bits >> 32) as u32,
            low: bits as u32,
        }
    }
}

/// The rule's probabilities at one epsilon.
pub(super) struct Chances {
    pub epsilon: f64,
    /// Each agent has two: its chance to experiment, and that chance given that it or a later
    /// agent must. Then each level has its chance of contentment.
    pub thresholds: Vec<Threshold>,
    /// The chance that someone experiments when all are content. It may round to 0.
    pub leaving: f64,
}

impl Chances {
    /// A content agent experiments with the chance `epsilon` to the power `c`.
    pub fn new(tables: &Tables, epsilon: f64, c: f64) -> Self {
        let experiment = libm::pow(epsilon, c);
        // An agent with one action has nothing to experiment with.
        let experimenters = tables
            .agents
            .iter()
            .filter(|agent| agent.action_count > 1)
            .count();

        let mut thresholds = Vec::with_capacity(tables.threshold_count());
        let mut remaining = experimenters;
        for agent in &tables.agents {
            if agent.action_count > 1 {
                thresholds.push(Threshold::new(experiment));
                thresholds.push(Threshold::new(chance_given_any(experiment, remaining)));
                remaining -= 1;
            } else {
                thresholds.extend([Threshold::NEVER; 2]);
            }
        }
        for &shortfall in &tables.shortfalls {
            thresholds.push(Threshold::new(libm::pow(epsilon, shortfall)));
        }

        Self {
            epsilon,
            thresholds,
            leaving: chance_of_any(experiment, experimenters),
        }
    }
}

/// The chance that any of `count` independent events happens, each of this chance.
fn chance_of_any(chance: f64, count: usize) -> f64 {
    -libm::expm1(count as f64 * libm::log1p(-chance))
}

/// The chance that the first of `count` such events happens, given that any does.
fn chance_given_any(chance: f64, count: usize) -> f64 {
    if count == 1 {
        1.0
    } else if chance < TINY_CHANCE {
        1.0 / count as f64
    } else {
        chance / chance_of_any(chance, count)
    }
}

/// All that a kernel needs to take runs through one stretch.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a> {
    pub tables: &'a Tables,
    pub thresholds: &'a [Threshold],
    pub key: Key,
    /// The number by which the first run addresses its random words.
    pub first_chain: u32,
    pub steps: u32,
}
