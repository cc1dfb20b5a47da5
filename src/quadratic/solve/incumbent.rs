//! The best state so far, which takes from other states whatever they do better.
//!
//! The variables in which two states differ fall into clusters that share no edge, so each can be
//! taken over alone. This is partition crossover. On lattices and assignments it beats every chain
//! by far.

use super::exhaustive;
use crate::Result;
use crate::quadratic::kernel::{Graph, Replicas};
use crate::run::expect_fit;
use fearless_simd::Level;
use serde::{Deserialize, Serialize};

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
}

/// An incumbent in a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedIncumbent {
    pub state: Vec<bool>,
    pub energy: i64,
    pub hits: u64,
}

impl<'a> Incumbent<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            state: Vec::new(),
            energy: NO_ENERGY,
            hits: 0,
            is_symmetric: (0..graph.variables()).all(|variable| is_unbiased(graph, variable)),
        }
    }

    /// Whether any state has been measured.
    pub fn exists(&self) -> bool {
        self.energy != NO_ENERGY
    }

    pub fn save(&self) -> SavedIncumbent {
        SavedIncumbent {
            state: self.state.clone(),
            energy: self.energy,
            hits: self.hits,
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
        Ok(())
    }

    fn replace(&mut self, state: Vec<bool>, energy: i64) {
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
        if let Some(optimum) = exhaustive::search(self.graph, self.energy, level) {
            let state = (0..self.graph.variables()).map(|variable| optimum.is_on(variable));
            self.replace(state.collect(), optimum.energy);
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
