//! The best state so far, which takes from other states whatever they do better.
//!
//! The variables in which two states differ fall into clusters that share no edge, so each can be
//! taken over alone. This is partition crossover. On lattices and assignments it beats every chain
//! by far.

use super::exhaustive;
use super::referee::{Champion, Referee};
use super::residues::Residues;
use crate::Result;
use crate::quadratic::kernel::{Graph, Replicas};
use crate::run::expect_fit;
use fearless_simd::Level;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// A chain that gains more than the chains' spread over this shows that clusters are worth more time.
const SPREAD_PER_GOOD_GAIN: i64 = 4;
/// Each such chain lets this many more be tried.
const PATIENCE_PER_GOOD_GAIN: usize = 8;

/// The energy of an incumbent that has no state yet, which any state beats.
const NO_ENERGY: i64 = i64::MAX;

pub(super) struct Incumbent<'a> {
    graph: &'a Graph,
    /// Whether each of the graph's variables is on. It is empty until a state has been measured.
    pub state: Vec<bool>,
    /// The state's energy in the graph's units.
    pub energy: i64,
    /// The number of chains that ended at this energy.
    pub hits: u64,
    /// Whether flipping every variable leaves the energy as it is, as in Max-Cut.
    is_symmetric: bool,
    /// There is none if the graph's weights are exact.
    referee: Option<Referee<'a>>,
}

/// An incumbent in a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedIncumbent {
    pub state: Vec<bool>,
    pub energy: i64,
    pub hits: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub champion: Option<Champion>,
}

impl<'a> Incumbent<'a> {
    pub fn new(graph: &'a Graph, residues: Option<&'a Residues>) -> Self {
        Self {
            graph,
            state: Vec::new(),
            energy: NO_ENERGY,
            hits: 0,
            is_symmetric: (0..graph.variables()).all(|variable| is_unbiased(graph, variable)),
            referee: residues.map(|residues| Referee::new(graph, residues)),
        }
    }

    /// Whether any state has been measured.
    pub fn exists(&self) -> bool {
        self.energy != NO_ENERGY
    }

    /// The best state by the true weights, if the graph's are rounded.
    pub fn champion(&self) -> Option<&Champion> {
        self.referee.as_ref()?.champion.as_ref()
    }

    /// The most by which rounding can have changed the difference between two states' energies.
    pub fn margin(&self) -> i64 {
        self.referee.as_ref().map_or(0, Referee::margin)
    }

    pub fn save(&self) -> SavedIncumbent {
        SavedIncumbent {
            state: self.state.clone(),
            energy: self.energy,
            hits: self.hits,
            champion: self.champion().cloned(),
        }
    }

    pub fn restore(&mut self, saved: SavedIncumbent) -> Result<()> {
        if saved.energy == NO_ENERGY {
            return Ok(());
        }
        expect_fit(saved.state.len() == self.graph.variables())?;
        expect_fit(saved.energy == energy_of(self.graph, &saved.state))?;
        self.replace(saved.state, saved.energy);
        self.hits = saved.hits;
        if let Some(champion) = saved.champion
            && let Some(referee) = &mut self.referee
        {
            expect_fit(champion.state.len() == self.graph.variables())?;
            expect_fit(champion.energy == energy_of(self.graph, &champion.state))?;
            referee.champion = Some(champion);
        }
        Ok(())
    }

    fn replace(&mut self, state: Vec<bool>, energy: i64) {
        if let Some(referee) = &mut self.referee {
            referee.offer(&state, energy);
        }
        self.state = state;
        self.energy = energy;
        self.hits = 0;
    }

    /// Returns all chains' energies, and keeps the best chain's state if it is the best yet.
    pub fn measure(&mut self, replicas: &mut Replicas) -> Result<Vec<i64>> {
        let energies = replicas.energies()?;
        if let Some(best) = (0..energies.len()).min_by_key(|&chain| energies[chain])
            && energies[best] < self.energy
        {
            let states = replicas.states(best..best + 1)?;
            self.replace(states.of(best).collect(), energies[best]);
        }
        Ok(energies)
    }

    /// Takes clusters from the best `patience` chains, and from more while they give much. It stops
    /// early once `should_continue` fails.
    ///
    /// Returns whether the gain exceeds the chains' spread: the best chain's lead over the median one.
    pub fn recombine(
        &mut self,
        replicas: &Replicas,
        energies: &[i64],
        mut patience: usize,
        should_continue: impl Fn(&Self) -> bool,
    ) -> Result<bool> {
        // A cluster could take half of a group's move, and so break the group.
        if self.graph.has_groups() {
            return Ok(false);
        }
        let mut ranking: Vec<usize> = (0..energies.len()).collect();
        ranking.sort_by_key(|&chain| energies[chain]);
        let best = ranking[0];
        let median = ranking[ranking.len() / 2];
        let spread = energies[median] - energies[best];

        let states = replicas.states(0..energies.len())?;
        let first_energy = self.energy;
        for (tried, chain) in ranking.into_iter().enumerate() {
            if tried >= patience || !should_continue(self) {
                break;
            }
            let energy_before = self.energy;
            self.take_clusters(states.of(chain));
            if self.is_symmetric {
                self.take_clusters(states.of(chain).map(|is_on| !is_on));
            }
            let gain = energy_before - self.energy;
            if gain > 0 {
                self.hits = 0;
            }
            if gain > spread / SPREAD_PER_GOOD_GAIN {
                patience += PATIENCE_PER_GOOD_GAIN;
            }
        }
        Ok(first_energy - self.energy > spread)
    }

    /// Tries every state, of a graph to which that [applies](exhaustive::applies_to).
    pub fn search_exhaustively(&mut self, level: Level) {
        let margin = self.referee.as_ref().map(Referee::margin);
        let survey = exhaustive::search(self.graph, self.energy, margin, level);
        if let Some(optimum) = survey.optimum {
            self.replace(optimum.state(self.graph), optimum.energy);
        }
        let Some(referee) = &mut self.referee else {
            return;
        };
        match survey.contenders {
            Some(contenders) => {
                for contender in contenders {
                    referee.offer(&contender.state(self.graph), contender.energy);
                }
            }
            None => referee.search_exhaustively(self.energy, level),
        }
    }

    /// Shows the referee the incumbent, and each chain that may be better than its energy says.
    pub fn review(&mut self, replicas: &Replicas, energies: &[i64]) -> Result<()> {
        let Some(referee) = &mut self.referee else {
            return Ok(());
        };
        referee.offer_descended(self.state.clone(), self.energy);
        if !energies.iter().any(|&energy| referee.is_contender(energy)) {
            return Ok(());
        }

        let states = replicas.states(0..energies.len())?;
        // Chains that have converged are copies of a few states.
        let mut seen = HashSet::from([self.state.clone()]);
        for (chain, &energy) in energies.iter().enumerate() {
            if !referee.is_contender(energy) {
                continue;
            }
            let state: Vec<bool> = states.of(chain).collect();
            if !seen.contains(&state) {
                referee.offer(&state, energy);
                seen.insert(state);
            }
        }
        if let Some(champion) = &referee.champion
            && champion.state != self.state
        {
            referee.offer_descended(champion.state.clone(), champion.energy);
        }
        Ok(())
    }

    /// Counts a hit for each family of chains in which one ended at the best energy.
    pub fn count_hits(&mut self, energies: &[i64], family_size: usize) {
        let hits_at = |energy: i64| {
            let families = energies.chunks(family_size);
            families.filter(|family| family.contains(&energy)).count() as u64
        };
        self.hits = self.hits.saturating_add(hits_at(self.energy));
        if let Some(referee) = &mut self.referee
            && let Some(champion) = &mut referee.champion
        {
            champion.hits = champion.hits.saturating_add(hits_at(champion.energy));
        }
    }

    /// Takes over each cluster in which `other` differs, unless that raises the energy.
    fn take_clusters(&mut self, other: impl Iterator<Item = bool>) {
        let mut differs: Vec<bool> = other
            .zip(&self.state)
            .map(|(theirs, &ours)| theirs != ours)
            .collect();
        let mut queue = vec![0; differs.len() + 1];
        for start in 0..differs.len() {
            if !differs[start] {
                continue;
            }
            let cluster = self.flip_cluster(start, &mut differs, &mut queue);
            if cluster.cost <= 0 {
                self.energy += cluster.cost;
            } else {
                for &variable in cluster.variables {
                    self.state[variable] ^= true;
                }
            }
        }
    }

    /// Flips the cluster of `start` in breadth-first order, and clears its marks in `differs`.
    /// `queue` needs a place for each variable, and one to spare.
    #[inline]
    fn flip_cluster<'q>(
        &mut self,
        start: usize,
        differs: &mut [bool],
        queue: &'q mut [usize],
    ) -> Cluster<'q> {
        differs[start] = false;
        queue[0] = start;
        let mut queued = 1;
        let mut flipped = 0;
        let mut cost = 0;
        while flipped < queued {
            let variable = queue[flipped];
            let mut field = self.graph.bias(variable);
            // Branches would be mispredicted here. So every neighbour is written to the queue's
            // next place, and stays only if it differs.
            for neighbour in self.graph.neighbours(variable) {
                field += neighbour.weight * i64::from(self.state[neighbour.variable]);
                queue[queued] = neighbour.variable;
                queued += usize::from(differs[neighbour.variable]);
                differs[neighbour.variable] = false;
            }
            cost += if self.state[variable] { -field } else { field };
            self.state[variable] ^= true;
            flipped += 1;
        }
        Cluster {
            variables: &queue[..queued],
            cost,
        }
    }
}

/// Connected variables that have been flipped together.
struct Cluster<'a> {
    variables: &'a [usize],
    /// The change in energy that the flips made.
    cost: i64,
}

/// A state's energy in the graph's units. Each coupling is counted at the later of its variables.
fn energy_of(graph: &Graph, state: &[bool]) -> i64 {
    (0..state.len())
        .filter(|&variable| state[variable])
        .map(|variable| graph.field(variable, |other| other < variable && state[other]))
        .sum()
}

/// Whether a variable, as a spin, has no field of its own. Its local fields with all neighbours off
/// and with all on are then opposite.
fn is_unbiased(graph: &Graph, variable: usize) -> bool {
    let imbalance = graph.bias(variable) + graph.field(variable, |_| true);
    // Rounding can leave half a unit for each weight.
    imbalance.unsigned_abs() as usize <= graph.degree(variable) / 2
}
