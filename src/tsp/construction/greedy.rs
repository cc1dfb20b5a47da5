//! The greedy edge (multiple fragment) heuristic: a tour of the cheapest edges that fit.
//!
//! Noise on the edges' costs lets every chain start from a different tour.

use crate::random::HostRng;
use crate::tsp::order::{NO_NODE, add_link, follow_links, has_vacancy};
use crate::tsp::problem::Problem;
use crate::tsp::problem::candidates::NeighbourFinder;
use rand::RngExt;
use rayon::prelude::*;

/// Neighbours tried for each end of a fragment, once the candidates are used up.
const END_NEIGHBOURS: usize = 6;
/// This is added to each cost, so that the noise, which is a factor, also breaks ties at zero.
const COST_OFFSET: f32 = 0.5;
/// The offsets of the candidates that are tried first. Ties go in favour of a node's first.
const CANDIDATE_OFFSETS: [f32; 4] = [COST_OFFSET / 2.0, COST_OFFSET, COST_OFFSET, COST_OFFSET];
/// A pass is slow if it adds fewer than one edge for this many ends.
const SLOW_PASS_ENDS: usize = 8;

/// Builds a tour in which each edge counts as up to `1 + noise` times its cost.
pub(in crate::tsp) fn greedy_tour(problem: &Problem, noise: f32, rng: &mut HostRng) -> Vec<u32> {
    greedy_tour_until(problem, noise, rng, || false)
}

/// As [`greedy_tour`], but once `should_stop` holds, the paths so far are joined in the order of their
/// nodes. That takes no time, and needs a problem that is not directed.
pub(in crate::tsp) fn greedy_tour_until(
    problem: &Problem,
    noise: f32,
    rng: &mut HostRng,
    should_stop: impl Fn() -> bool,
) -> Vec<u32> {
    let mut fragments = Fragments::of_fixed_edges(problem);
    if should_stop() {
        return fragments.close_in_order(problem);
    }
    fragments.join_cheapest(candidate_edges(problem), noise, rng);

    let mut ends: Vec<u32> = (0..problem.first_free as u32).collect();
    loop {
        if should_stop() {
            return fragments.close_in_order(problem);
        }
        ends.retain(|&node| fragments.is_end(node));
        if ends.is_empty() {
            break;
        }
        let joined = fragments.join_cheapest(edges_between(problem, &ends), noise, rng);
        if joined == 0 {
            break;
        }
        // In some matrices all ends want the same few partners, and each pass would serve only
        // those.
        if problem.points.is_empty() && SLOW_PASS_ENDS * joined < ends.len() {
            fragments.join_each_to_nearest(problem, &ends);
        }
    }

    // What is left is one path, and perhaps the free nodes apart from it.
    let free_nodes = problem.first_free as u32..problem.nodes as u32;
    ends.extend(free_nodes.filter(|&node| fragments.is_end(node)));
    fragments.close(problem, &ends)
}

struct Edge {
    from: u32,
    to: u32,
    /// The edge's cost plus an offset, which makes it positive.
    weight: f32,
}

/// An edge with noise on its weight. These sort from the cheapest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NoisyEdge {
    /// Positive floats sort as their bits do.
    weight_bits: u32,
    from: u32,
    to: u32,
}

/// The edges from each node to its first few candidates, leaving out free nodes.
fn candidate_edges(problem: &Problem) -> impl Iterator<Item = Edge> {
    let lists = &problem.candidates[..problem.first_free];
    let edges = (0..).zip(lists).flat_map(|(node, candidates)| {
        let with_offsets = candidates.iter().zip(CANDIDATE_OFFSETS);
        with_offsets.map(move |(candidate, offset)| Edge {
            from: node,
            to: candidate.node,
            weight: candidate.cost as f32 + offset,
        })
    });
    edges.filter(|edge| !problem.is_free(edge.to) && problem.allows(edge.from, edge.to))
}

/// The edges from each of these ends to the nearest of the others.
fn edges_between<'a>(problem: &'a Problem, ends: &'a [u32]) -> impl Iterator<Item = Edge> + 'a {
    let finder = NeighbourFinder::new(problem, ends);
    ends.iter().flat_map(move |&from| {
        finder.nearest::<END_NEIGHBOURS>(from).map(move |to| Edge {
            from,
            to,
            weight: problem.cost(from, to) as f32 + COST_OFFSET,
        })
    })
}

/// Paths that grow into one tour. A node with no edges is a path of its own.
struct Fragments {
    links: Vec<[u32; 2]>,
    /// For the end of a path, its other end.
    far_end: Vec<u32>,
}

impl Fragments {
    fn of_fixed_edges(problem: &Problem) -> Self {
        let mut fragments = Self {
            links: vec![[NO_NODE; 2]; problem.nodes],
            far_end: (0..problem.nodes as u32).collect(),
        };
        for (node, &partners) in (0..).zip(&problem.fixed) {
            for partner in partners {
                if partner < node {
                    fragments.join(node, partner);
                }
            }
        }
        fragments
    }

    fn is_end(&self, node: u32) -> bool {
        has_vacancy(&self.links[node as usize])
    }

    /// Whether these nodes are ends of two different paths.
    fn can_join(&self, a: u32, b: u32) -> bool {
        a != b && self.is_end(a) && self.is_end(b) && self.far_end[a as usize] != b
    }

    fn join(&mut self, a: u32, b: u32) {
        add_link(&mut self.links, a, b);
        let far_a = self.far_end[a as usize];
        let far_b = self.far_end[b as usize];
        self.far_end[far_a as usize] = far_b;
        self.far_end[far_b as usize] = far_a;
    }

    /// Adds the edges that fit, from the cheapest after noise. Returns how many did.
    fn join_cheapest(
        &mut self,
        edges: impl Iterator<Item = Edge>,
        noise: f32,
        rng: &mut HostRng,
    ) -> usize {
        let mut noisy_edges = Vec::new();
        for Edge { from, to, weight } in edges {
            let noisy_weight = weight * (1.0 + noise * rng.random::<f32>());
            noisy_edges.push(NoisyEdge {
                weight_bits: noisy_weight.to_bits(),
                from,
                to,
            });
        }
        noisy_edges.par_sort_unstable();

        let mut joined = 0;
        for NoisyEdge { from, to, .. } in noisy_edges {
            if self.can_join(from, to) {
                self.join(from, to);
                joined += 1;
            }
        }
        joined
    }

    /// Joins each end, one after another, to the nearest that is still available.
    fn join_each_to_nearest(&mut self, problem: &Problem, ends: &[u32]) {
        for &end in ends {
            let nearest = ends
                .iter()
                .filter(|&&other| self.can_join(end, other) && problem.allows(end, other))
                .min_by_key(|&&other| problem.cost(end, other));
            if let Some(&nearest) = nearest {
                self.join(end, nearest);
            }
        }
    }

    /// Strings all paths together by their lower ends, closes the ring, and returns its order.
    fn close_in_order(mut self, problem: &Problem) -> Vec<u32> {
        let mut nodes = 0..problem.nodes as u32;
        let Some(head) = nodes.find(|&node| self.is_end(node)) else {
            return self.close(problem, &[]);
        };
        for node in nodes {
            let tail = self.far_end[head as usize];
            if self.can_join(tail, node) {
                self.join(tail, node);
            }
        }
        self.close(problem, &[head])
    }

    /// Joins the last few paths in any way that fits, closes the ring, and returns its order.
    fn close(mut self, problem: &Problem, ends: &[u32]) -> Vec<u32> {
        for &a in ends {
            for &b in ends {
                if problem.allows(a, b) && self.can_join(a, b) {
                    self.join(a, b);
                }
            }
        }
        // There is no end left if the fixed edges were a whole tour.
        if let Some(&end) = ends.iter().find(|&&node| self.is_end(node)) {
            self.join(end, self.far_end[end as usize]);
        }
        let mut order = Vec::new();
        follow_links(&self.links, &mut order);
        order
    }
}
