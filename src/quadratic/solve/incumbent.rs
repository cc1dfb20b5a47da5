//! The best state so far, which takes from other states whatever they do better.
//!
//! The variables in which two states differ fall into clusters that share no edge, so each can be
//! taken over alone. On lattices and assignments that beats every chain by far.

use crate::Result;
use crate::quadratic::kernel::{Graph, Replicas};
use fearless_simd::{Level, dispatch};

/// Up to this, trying every state is quicker than making sure by more rounds.
const MAX_EXHAUSTED: usize = 22;
const SLAB_BITS: usize = 10;

pub(super) struct Incumbent<'a> {
    graph: &'a Graph,
    pub state: Vec<bool>,
    pub energy: i64,
    /// Chains that ended at this energy.
    pub hits: u64,
    /// Whether turning every variable over changes nothing, as in Max-Cut.
    is_symmetric: bool,
}

impl<'a> Incumbent<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        // Rounding can leave half a unit for each weight.
        let is_balanced = |variable: usize| {
            (graph.bias(variable) + graph.field(variable, |_| true)).unsigned_abs() as usize
                <= graph.row(variable).len() / 2
        };
        let is_symmetric = (0..graph.variables()).all(is_balanced);
        Self {
            graph,
            state: Vec::new(),
            energy: i64::MAX,
            hits: 0,
            is_symmetric,
        }
    }

    /// Keeps the best chain's state if it is the best yet, and returns all chains' energies.
    pub fn look(&mut self, replicas: &mut Replicas) -> Result<Vec<i64>> {
        let energies = replicas.energies()?;
        if let Some((best, &energy)) = energies
            .iter()
            .enumerate()
            .min_by_key(|chain| chain.1)
            .filter(|chain| *chain.1 < self.energy)
        {
            (self.state, self.energy, self.hits) = (
                replicas.states(best..best + 1)?.of(best).collect(),
                energy,
                0,
            );
        }
        Ok(energies)
    }

    /// Goes through the chains from the best, `patience` of them and more while they give much.
    /// Says whether they gave more than the best chain is ahead of the median one.
    pub fn absorb(
        &mut self,
        replicas: &Replicas,
        energies: &[i64],
        mut patience: usize,
        goes_on: impl Fn(&Self) -> bool,
    ) -> Result<bool> {
        // A cluster could take half of a group's move.
        if !self.graph.one_hot.is_empty() || !self.graph.permutations.is_empty() {
            return Ok(false);
        }
        let mut ranking: Vec<usize> = (0..energies.len()).collect();
        ranking.sort_by_key(|&chain| energies[chain]);
        let spread = energies[ranking[ranking.len() / 2]] - energies[ranking[0]];
        let (first_energy, states) = (self.energy, replicas.states(0..energies.len())?);
        for (tried, chain) in ranking.into_iter().enumerate() {
            if tried >= patience || !goes_on(self) {
                break;
            }
            let before = self.energy;
            for mirrored in [false, true]
                .into_iter()
                .take(1 + usize::from(self.is_symmetric))
            {
                let differs = states
                    .of(chain)
                    .zip(&self.state)
                    .map(|(theirs, &ours)| (theirs != ours) != mirrored)
                    .collect();
                self.take_clusters(differs);
            }
            if self.energy < before {
                self.hits = 0;
            }
            // A gain of a quarter of the chains' spread shows that clusters are worth more of the time.
            if before - self.energy > spread / 4 {
                patience += 8;
            }
        }
        Ok(first_energy - self.energy > spread)
    }

    /// Tries every state, as slabs that differ in the low bits. Returns whether the graph was small enough.
    pub fn exhaust(&mut self, level: Level) -> bool {
        let (graph, variables) = (self.graph, self.graph.variables());
        if variables > MAX_EXHAUSTED || !graph.one_hot.is_empty() || !graph.permutations.is_empty()
        {
            return false;
        }
        let field =
            |variable: usize, state: usize| graph.field(variable, |other| state >> other & 1 == 1);
        let (bits, mut lows) = (variables.min(SLAB_BITS), vec![0]);
        (0..bits).for_each(|bit| {
            lows.extend(Vec::from_iter(
                (0..1 << bit).map(|low| lows[low] + field(bit, low)),
            ))
        });
        // The high bits follow a Gray code, so each slab is the last with one variable's couplings added or taken away.
        let coupled = |variable: usize| {
            let mut sums = vec![0];
            (0..bits).for_each(|bit| {
                let weight = field(variable, 1 << bit) - graph.bias(variable);
                sums.extend(Vec::from_iter(sums.iter().map(|sum| sum + weight)));
            });
            sums
        };
        let (changes, mut high, mut base) = (Vec::from_iter((bits..variables).map(coupled)), 0, 0);
        dispatch!(level, _ => for turn in 1..=1usize << (variables - bits) {
            let least = lows.iter().copied().fold(i64::MAX, i64::min);
            if let Some(low) = (base + least < self.energy).then(|| lows.iter().position(|&low| low == least)).flatten() {
                (self.state, self.energy, self.hits) = ((0..variables).map(|bit| (high | low) >> bit & 1 == 1).collect(), base + least, 0);
            }
            let Some(change) = changes.get(turn.trailing_zeros() as usize) else { break };
            let variable = bits + turn.trailing_zeros() as usize;
            high ^= 1 << variable;
            if high >> variable & 1 == 1 {
                base += field(variable, high);
                lows.iter_mut().zip(change).for_each(|(low, change)| *low += change);
            } else {
                base -= field(variable, high);
                lows.iter_mut().zip(change).for_each(|(low, change)| *low -= change);
            }
        });
        true
    }

    /// Flips each cluster of the marked variables, and flips it back if that cost anything.
    fn take_clusters(&mut self, mut is_marked: Vec<bool>) {
        // One spare place lets the search write every neighbour, and keep it without a branch.
        let mut cluster = vec![0; is_marked.len() + 1];
        for start in 0..is_marked.len() {
            if !std::mem::take(&mut is_marked[start]) {
                continue;
            }
            cluster[0] = start;
            let (mut flipped, mut size, mut cost) = (0, 1, 0);
            while flipped < size {
                let variable = cluster[flipped];
                let mut field = self.graph.bias(variable);
                for (other, weight) in self.graph.row(variable) {
                    field += weight * i64::from(self.state[other]);
                    cluster[size] = other;
                    size += usize::from(std::mem::take(&mut is_marked[other]));
                }
                cost += if self.state[variable] { -field } else { field };
                self.state[variable] ^= true;
                flipped += 1;
            }
            if cost > 0 {
                cluster[..size]
                    .iter()
                    .for_each(|&variable| self.state[variable] ^= true);
            }
            self.energy += cost.min(0);
        }
    }
}
