//! First tours: the cheapest edges that fit, with noise so that every chain starts elsewhere.

use super::problem::{NO_NODE, Problem, walk};
use crate::random::HostRng;
use rand::RngExt;
use rayon::prelude::*;

/// Neighbours tried for each end of a fragment, once the candidates are used up.
const END_NEIGHBOURS: usize = 6;

/// Paths that grow into one tour.
struct Fragments {
    links: Vec<[u32; 2]>,
    /// For the end of a path, its other end.
    far_end: Vec<u32>,
}

impl Fragments {
    fn is_end(&self, node: u32) -> bool {
        self.links[node as usize][1] == NO_NODE
    }

    fn link(&mut self, a: u32, b: u32) {
        for (node, other) in [(a, b), (b, a)] {
            let links = &mut self.links[node as usize];
            links[usize::from(links[0] != NO_NODE)] = other;
        }
        let (far_a, far_b) = (self.far_end[a as usize], self.far_end[b as usize]);
        self.far_end[far_a as usize] = far_b;
        self.far_end[far_b as usize] = far_a;
    }

    /// Whether these are ends of two different paths.
    fn fits(&self, a: u32, b: u32) -> bool {
        a != b && self.is_end(a) && self.is_end(b) && self.far_end[a as usize] != b
    }

    /// Links them if they fit, and says whether they did.
    fn join(&mut self, a: u32, b: u32) -> bool {
        let fits = self.fits(a, b);
        if fits {
            self.link(a, b);
        }
        fits
    }
}

/// Each edge counts as up to `1 + noise` times its cost.
pub(super) fn greedy_tour(problem: &Problem, noise: f32, rng: &mut HostRng) -> Vec<u32> {
    let nodes = problem.nodes as u32;
    let mut fragments = Fragments {
        links: vec![[NO_NODE; 2]; problem.nodes],
        far_end: (0..nodes).collect(),
    };
    for (node, partners) in (0..).zip(&problem.fixed) {
        partners
            .iter()
            .filter(|&&partner| partner < node)
            .for_each(|&partner| fragments.link(node, partner));
    }
    let is_real = |node: u32| (node as usize) < problem.first_free;
    let mut add_cheapest =
        |fragments: &mut Fragments, edges: &mut dyn Iterator<Item = (u32, u32, f32)>| {
            // Positive floats sort as their bits do.
            let weigh = |(a, b, cost): (u32, u32, f32)| {
                ((cost * (1.0 + noise * rng.random::<f32>())).to_bits(), a, b)
            };
            let mut edges: Vec<_> = edges.map(weigh).collect();
            edges.par_sort_unstable();
            edges
                .into_iter()
                .filter(|&(_, a, b)| fragments.join(a, b))
                .count()
        };

    let lists = (0..).zip(&problem.candidates[..problem.first_free]);
    // A little more lets the noise break ties at zero too, but in favour of the first candidate.
    let extras = [0.25, 0.5, 0.5, 0.5];
    let mut near = lists.flat_map(|(node, list)| {
        list.iter()
            .zip(extras)
            .map(move |(other, extra)| (node, other.node, other.cost as f32 + extra))
    });
    add_cheapest(
        &mut fragments,
        &mut near
            .by_ref()
            .filter(|edge| is_real(edge.1) && problem.allows(edge.0, edge.1)),
    );
    let mut ends: Vec<u32> = (0..problem.first_free as u32).collect();
    loop {
        ends.retain(|&node| fragments.is_end(node));
        if ends.is_empty() {
            break;
        }
        let finder = problem.finder(&ends);
        let pairs = |&end: &u32| {
            finder
                .nearest::<END_NEIGHBOURS>(end)
                .map(move |other| (end, other, problem.cost(end, other) as f32 + 0.5))
        };
        let joined = add_cheapest(&mut fragments, &mut ends.iter().flat_map(pairs));
        if joined == 0 {
            break;
        }
        // In some matrices all ends want the same few partners, and each pass would serve only those.
        if problem.points.is_empty() && 8 * joined < ends.len() {
            for &end in &ends {
                let partners = ends
                    .iter()
                    .filter(|&&other| fragments.fits(end, other) && problem.allows(end, other));
                if let Some(&other) = partners.min_by_key(|&&other| problem.cost(end, other)) {
                    fragments.link(end, other);
                }
            }
        }
    }

    // What is left is one path, and perhaps the free nodes apart from it.
    ends.extend((problem.first_free as u32..nodes).filter(|&node| fragments.is_end(node)));
    for &a in &ends {
        for &b in ends.iter().filter(|&&b| problem.allows(a, b)) {
            fragments.join(a, b);
        }
    }
    if let Some(&end) = ends.iter().find(|&&node| fragments.is_end(node)) {
        fragments.link(end, fragments.far_end[end as usize]);
    }
    let mut order = Vec::new();
    walk(&fragments.links, &mut order);
    order
}
