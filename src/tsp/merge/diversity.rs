//! How many tours hold each edge, and the entropy of those counts.

use super::tour::{Change, Edge, Tour};

pub(super) struct Diversity {
    /// For each node, the edges to higher nodes that some tour has or once had.
    counts: Vec<Vec<EdgeCount>>,
    /// An edge's term of the entropy, -p ln p, for each number of tours that may hold it.
    entropy_terms: Vec<f64>,
}

#[derive(Clone, Copy)]
struct EdgeCount {
    higher_node: u32,
    tours: u32,
}

impl Diversity {
    pub fn new(tours: &[Tour]) -> Self {
        let nodes = tours[0].order.len();
        let entropy_terms = (0..=tours.len())
            .map(|count| entropy_term(count, tours.len()))
            .collect();
        let mut diversity = Self {
            counts: vec![Vec::new(); nodes],
            entropy_terms,
        };
        for node in 0..nodes as u32 {
            for tour in tours {
                for neighbour in tour.links.neighbours[node as usize] {
                    if neighbour > node {
                        *diversity.count_mut([node, neighbour]) += 1;
                    }
                }
            }
        }
        diversity
    }

    /// The entropy that the population would lose by this change to one tour.
    pub fn loss(&self, change: &Change) -> f64 {
        let mut loss = 0.0;
        for &edge in &change.removed {
            let count = self.count(edge);
            loss += self.entropy_terms[count] - self.entropy_terms[count - 1];
        }
        for &edge in &change.added {
            let count = self.count(edge);
            loss += self.entropy_terms[count] - self.entropy_terms[count + 1];
        }
        loss
    }

    /// Updates the counts for a change to one tour.
    pub fn record(&mut self, change: &Change) {
        for &edge in &change.removed {
            *self.count_mut(edge) -= 1;
        }
        for &edge in &change.added {
            *self.count_mut(edge) += 1;
        }
    }

    fn count(&self, [low, high]: Edge) -> usize {
        self.counts[low as usize]
            .iter()
            .find(|count| count.higher_node == high)
            .map_or(0, |count| count.tours as usize)
    }

    /// An edge that no tour has had is entered with a count of 0.
    fn count_mut(&mut self, [low, high]: Edge) -> &mut u32 {
        let counts = &mut self.counts[low as usize];
        let index = match counts.iter().position(|count| count.higher_node == high) {
            Some(index) => index,
            None => {
                counts.push(EdgeCount {
                    higher_node: high,
                    tours: 0,
                });
                counts.len() - 1
            }
        };
        &mut counts[index].tours
    }
}

fn entropy_term(count: usize, tours: usize) -> f64 {
    if count == 0 {
        return 0.0;
    }
    let share = count as f64 / tours as f64;
    -share * libm::log(share)
}
