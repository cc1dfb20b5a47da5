//! The condition of the guarantee: at no profile is a group of agents without influence on the rest.

use super::Game;
use crate::random::HostRng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;

/// Payoffs that may be read. A game with more profiles than `EXHAUSTIVE` is tried at random ones.
const WORK: usize = 3_000_000;
const EXHAUSTIVE: f64 = 1e5;

/// Whether learning is sure to favour the profiles of greatest welfare as epsilon falls.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Interdependence {
    /// At every profile.
    Holds,
    /// There are too many profiles to try all, and those tried are fine.
    Unknown,
    /// Here, nothing that this group does changes another agent's payoff.
    Fails {
        /// The actions.
        profile: Vec<u8>,
        /// The agents, by index.
        group: Vec<usize>,
    },
}

impl Game {
    /// Checks the condition, within a few hundredths of a second.
    pub fn interdependence(&self) -> Interdependence {
        let (count, mut work, mut rng) = (self.agents().len(), 0, HostRng::seed_from_u64(0));
        for index in 0..self.profile_count().min(EXHAUSTIVE + 1.0) as usize {
            let mut profile = self.profile(index);
            if self.profile_count() > EXHAUSTIVE && index > 0 {
                profile
                    .iter_mut()
                    .zip(self.agents())
                    .for_each(|(action, agent)| {
                        *action = rng.random_range(0..agent.actions.len() as u32) as u8
                    });
            }
            // A group without influence holds all that any of its members can reach.
            for first in 0..count {
                let mut is_member = Vec::from_iter((0..count).map(|agent| agent == first));
                while let Some(agent) = (0..count).find(|&agent| {
                    !is_member[agent] && self.is_swayed(agent, &is_member, &profile, &mut work)
                }) {
                    is_member[agent] = true;
                }
                if is_member.contains(&false) {
                    return Interdependence::Fails {
                        profile,
                        group: (0..count).filter(|&agent| is_member[agent]).collect(),
                    };
                }
                if work > WORK {
                    return Interdependence::Unknown;
                }
            }
        }
        if self.profile_count() > EXHAUSTIVE {
            Interdependence::Unknown
        } else {
            Interdependence::Holds
        }
    }

    /// Whether the members can together change this agent's payoff.
    fn is_swayed(
        &self,
        agent: usize,
        is_member: &[bool],
        profile: &[u8],
        work: &mut usize,
    ) -> bool {
        let movers = || {
            self.strides(agent)
                .filter(|&(other, _)| is_member[other])
                .map(|(other, stride)| (self.agents()[other].actions.len(), stride))
        };
        let others = self.strides(agent).filter(|&(other, _)| !is_member[other]);
        let (base, payoffs) = (
            others
                .map(|(other, stride)| stride * usize::from(profile[other]))
                .sum::<usize>(),
            &self.agents()[agent].payoffs,
        );
        (0..movers().map(|mover| mover.0).product()).any(|choice: usize| {
            *work += 1;
            let (place, _) = movers().fold((base, choice), |(place, rest), (actions, stride)| {
                (place + rest % actions * stride, rest / actions)
            });
            payoffs[place] != payoffs[base]
        })
    }

    /// What the reader of a result should know of the game.
    pub(crate) fn warnings(&self, interdependence: &Interdependence) -> Vec<String> {
        let Interdependence::Fails { profile, group } = interdependence else {
            return Vec::new();
        };
        let names = Vec::from_iter(
            group
                .iter()
                .map(|&agent| self.agents()[agent].name.as_str()),
        )
        .join(", ");
        vec![format!(
            "learning need not favour the greatest welfare: at ({}), no action of {{{names}}} changes the payoff of another agent",
            self.describe(profile)
        )]
    }
}
