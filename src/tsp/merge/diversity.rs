//! How many tours hold each edge, and the entropy of those counts.

use super::tour::{Change, Edge, Tour};

pub(super) struct Diversity {
    /// For each node, the higher nodes that some tour joins it to, with the number that do.
    counts: Vec<Vec<(u32, u32)>>,
    /// -p ln p for each count.
    entropy_of: Vec<f64>,
}

impl Diversity {
    pub fn new(tours: &[Tour]) -> Self {
        let share = |count: usize| count as f64 / tours.len() as f64;
        let entropy = |count: usize| {
            if count == 0 {
                0.0
            } else {
                -share(count) * libm::log(share(count))
            }
        };
        let mut diversity = Self {
            counts: vec![Vec::new(); tours[0].order.len()],
            entropy_of: (0..=tours.len()).map(entropy).collect(),
        };
        for node in 0..diversity.counts.len() as u32 {
            let higher = tours
                .iter()
                .flat_map(|tour| tour.links.nodes[node as usize])
                .filter(|&other| other > node);
            higher.for_each(|other| *diversity.count_mut([node, other]) += 1);
        }
        diversity
    }

    fn count(&self, [low, high]: Edge) -> usize {
        self.counts[low as usize]
            .iter()
            .find(|entry| entry.0 == high)
            .map_or(0, |entry| entry.1 as usize)
    }

    fn count_mut(&mut self, [low, high]: Edge) -> &mut u32 {
        let entries = &mut self.counts[low as usize];
        let index = entries
            .iter()
            .position(|entry| entry.0 == high)
            .unwrap_or(entries.len());
        if index == entries.len() {
            entries.push((high, 0));
        }
        &mut entries[index].1
    }

    /// The entropy that the population would lose by this change to one tour.
    pub fn loss(&self, change: &Change) -> f64 {
        let step = |from: usize, to: usize| self.entropy_of[from] - self.entropy_of[to];
        let removed = change
            .removed
            .iter()
            .map(|&edge| self.count(edge))
            .map(|count| step(count, count - 1));
        removed
            .chain(
                change
                    .added
                    .iter()
                    .map(|&edge| self.count(edge))
                    .map(|count| step(count, count + 1)),
            )
            .sum()
    }

    pub fn record(&mut self, change: &Change) {
        change
            .removed
            .iter()
            .for_each(|&edge| *self.count_mut(edge) -= 1);
        change
            .added
            .iter()
            .for_each(|&edge| *self.count_mut(edge) += 1);
    }
}
