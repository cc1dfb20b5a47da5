//! Tests interdependence, the condition of Marden, Young and Pao's guarantee: at no profile is a
//! group of agents without influence on the rest.

use super::model::Game;
use super::names::Names;
use crate::random::HostRng;
use crate::{Warning, WarningKind};
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// The test gives up after reading this many payoffs, which takes a few hundredths of a second.
const MAX_PAYOFFS_READ: usize = 3_000_000;
/// A game with more profiles than this is tested at random ones.
const MAX_EXHAUSTIVE_PROFILES: f64 = 1e5;

/// Whether learning is sure to favour the profiles of greatest welfare as epsilon falls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interdependence {
    /// The condition holds at every profile.
    Holds,
    /// There are too many profiles to try all, and the condition holds at those that were tried.
    Unknown,
    /// At this profile, nothing that this group does changes another agent's payoff.
    Fails {
        /// Each agent's action.
        profile: Vec<u8>,
        /// The agents of the group, by index.
        group: Vec<usize>,
    },
}

impl Interdependence {
    /// The warning that the condition fails, if it does.
    pub(crate) fn warning(&self, names: &Names) -> Option<Warning> {
        let Self::Fails { profile, group } = self else {
            return None;
        };
        let members: Vec<String> = group.iter().map(|&agent| names.agent(agent)).collect();
        let text = format!(
            "learning need not favour the greatest welfare: at ({}), no action of {{{}}} changes the payoff of another agent",
            names.profile(profile),
            members.join(", ")
        );
        Some(Warning::new(WarningKind::Input, text))
    }
}

impl Game {
    /// Tests for interdependence, within a few hundredths of a second.
    pub fn interdependence(&self) -> Interdependence {
        let agent_count = self.agents().len();
        let is_exhaustive = self.profile_count() <= MAX_EXHAUSTIVE_PROFILES;
        // This is every profile, or else one more than an exhaustive test could try.
        let trials = self.profile_count().min(MAX_EXHAUSTIVE_PROFILES + 1.0) as usize;
        let mut rng = HostRng::seed_from_u64(0);
        let mut search = InfluenceSearch {
            game: self,
            payoffs_read: 0,
        };

        for trial in 0..trials {
            let profile = if is_exhaustive || trial == 0 {
                self.profile(trial)
            } else {
                self.random_profile(&mut rng)
            };
            // A group without influence contains all that any one of its members can reach, so
            // only the groups that grow from single agents need testing.
            for founder in 0..agent_count {
                let is_member = search.reach(founder, &profile);
                if is_member.contains(&false) {
                    let group = (0..agent_count).filter(|&agent| is_member[agent]).collect();
                    return Interdependence::Fails { profile, group };
                }
                if search.payoffs_read > MAX_PAYOFFS_READ {
                    return Interdependence::Unknown;
                }
            }
        }
        if is_exhaustive {
            Interdependence::Holds
        } else {
            Interdependence::Unknown
        }
    }

    fn random_profile(&self, rng: &mut HostRng) -> Vec<u8> {
        self.agents()
            .iter()
            .map(|agent| rng.random_range(0..agent.actions.len() as u32) as u8)
            .collect()
    }
}

/// Follows influence from agent to agent, and counts the work.
struct InfluenceSearch<'a> {
    game: &'a Game,
    payoffs_read: usize,
}

impl InfluenceSearch<'_> {
    /// Grows a group from one agent until it influences nobody else, and marks its members.
    fn reach(&mut self, founder: usize, profile: &[u8]) -> Vec<bool> {
        let mut is_member = vec![false; self.game.agents().len()];
        is_member[founder] = true;
        while let Some(agent) = self.first_influenced(&is_member, profile) {
            is_member[agent] = true;
        }
        is_member
    }

    fn first_influenced(&mut self, is_member: &[bool], profile: &[u8]) -> Option<usize> {
        (0..is_member.len())
            .find(|&agent| !is_member[agent] && self.is_influenced(agent, is_member, profile))
    }

    /// Whether the members can together change this agent's payoff, while the others keep to the
    /// profile.
    fn is_influenced(&mut self, agent: usize, is_member: &[bool], profile: &[u8]) -> bool {
        let payoffs = &self.game.agents()[agent].payoffs;
        let axes = self.game.axes(agent);
        let member_axes = axes.clone().filter(|axis| is_member[axis.agent]);
        let other_axes = axes.filter(|axis| !is_member[axis.agent]);
        let base: usize = other_axes.map(|axis| axis.offset(profile)).sum();
        let choices: usize = member_axes.clone().map(|axis| axis.actions).product();

        // A choice holds the members' actions as the digits of one number.
        for choice in 0..choices {
            let mut index = base;
            let mut rest = choice;
            for axis in member_axes.clone() {
                index += rest % axis.actions * axis.stride;
                rest /= axis.actions;
            }
            self.payoffs_read += 1;
            if payoffs[index] != payoffs[base] {
                return true;
            }
        }
        false
    }
}
