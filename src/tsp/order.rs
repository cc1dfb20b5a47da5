//! The forms that a closed tour takes, and the ways from one to another.
//!
//! A tour's *order* lists its nodes as they are visited. Its *links* give each node's two
//! neighbours, and can also describe paths, whose missing neighbours are [`NO_NODE`].

use super::geometry::kdtree::NO_LABEL;

/// Stands in a list of nodes where there is none. Nodes are the labels of k-d trees.
pub(super) const NO_NODE: u32 = NO_LABEL;

/// The edges of a closed tour, each from a node to the next.
pub(super) fn edges(order: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    let successors = order[1..].iter().chain(&order[..1]);
    order.iter().zip(successors).map(|(&from, &to)| [from, to])
}

/// Writes each node's position in the tour into `positions`.
pub(super) fn fill_positions(order: &[u32], positions: &mut [u32]) {
    for (&node, position) in order.iter().zip(0..) {
        positions[node as usize] = position;
    }
}

/// Fills `order` with the tour that these links describe, starting from node 0.
pub(super) fn follow_links(links: &[[u32; 2]], order: &mut Vec<u32>) {
    let mut node = 0;
    let mut previous = links[0][0];
    order.resize(links.len(), 0);
    for slot in order {
        *slot = node;
        // One of the two neighbours is the previous node, so this leaves the other.
        let [first, second] = links[node as usize];
        let next = first ^ second ^ previous;
        previous = node;
        node = next;
    }
}

/// Makes two nodes neighbours. Each node's first place is filled before its second.
#[inline]
pub(super) fn add_link(links: &mut [[u32; 2]], a: u32, b: u32) {
    let mut attach = |node: u32, neighbour: u32| {
        let neighbours = &mut links[node as usize];
        let vacant_slot = usize::from(neighbours[0] != NO_NODE);
        neighbours[vacant_slot] = neighbour;
    };
    attach(a, b);
    attach(b, a);
}

/// Whether [`add_link`] has given a node fewer than two neighbours.
#[inline]
pub(super) fn has_vacancy(neighbours: &[u32; 2]) -> bool {
    neighbours[1] == NO_NODE
}
