//! Finds the subtours of a child without walking all its nodes.
//!
//! The edges that the child removed cut the base tour into *segments*. The edges that it added join
//! the segments' ends, so a subtour is a ring of segments.

use super::tour::{Edge, Links, Tour, sorted};
use crate::tsp::order::NO_NODE;

/// The subtour of a segment that has not been reached yet.
const NO_SUBTOUR: u32 = u32::MAX;

/// The subtours of one child. Its buffers are reused from child to child.
#[derive(Default)]
pub(super) struct Subtours {
    /// The positions in the base of the edges that were removed, in rising order. Segment k ends at
    /// `cuts[k]`, so segment 0 wraps around.
    cuts: Vec<u32>,
    subtour_of_segment: Vec<u32>,
    /// The number of nodes in each subtour, which is 0 once it has joined another.
    sizes: Vec<u32>,
    /// For a node at the end of a segment, that segment.
    segment_ending_at: Vec<u32>,
}

/// The positions in the base of a segment's first and last nodes.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
}

impl Span {
    #[inline]
    fn wraps(self) -> bool {
        self.first > self.last
    }

    /// The number of nodes in the segment, in a tour of `nodes`.
    #[inline]
    fn size(self, nodes: usize) -> usize {
        if self.wraps() {
            self.last + nodes - self.first + 1
        } else {
            self.last - self.first + 1
        }
    }
}

impl Subtours {
    /// Makes room for the children of a tour of so many nodes.
    pub fn resize(&mut self, nodes: usize) {
        self.segment_ending_at.resize(nodes, 0);
    }

    /// Finds the subtours of the child that lacks the `removed` edges of the base and has `links`.
    pub fn find(&mut self, base: &Tour, removed: &[Edge], links: &Links) {
        self.cut_into_segments(base, removed);
        self.subtour_of_segment.clear();
        self.subtour_of_segment.resize(self.cuts.len(), NO_SUBTOUR);
        self.sizes.clear();
        for segment in 0..self.cuts.len() {
            if self.subtour_of_segment[segment] == NO_SUBTOUR {
                self.trace_subtour(base, links, segment);
            }
        }
    }

    fn cut_into_segments(&mut self, base: &Tour, removed: &[Edge]) {
        self.cuts.clear();
        self.cuts.extend(removed.iter().map(|edge| {
            let [low, high] = sorted(edge.map(|node| base.positions[node as usize]));
            // Only the edge from the last position to the first has ends that are not consecutive.
            if high == low + 1 { low } else { high }
        }));
        self.cuts.sort_unstable();

        for segment in 0..self.cuts.len() {
            let Span { first, last } = self.span(segment, base.order.len());
            self.segment_ending_at[base.order[first] as usize] = segment as u32;
            self.segment_ending_at[base.order[last] as usize] = segment as u32;
        }
    }

    /// Follows the child from segment to segment until it returns, and lists that as a subtour.
    #[inline]
    fn trace_subtour(&mut self, base: &Tour, links: &Links, first_segment: usize) {
        let order = &base.order;
        let nodes = order.len();
        let subtour = self.sizes.len() as u32;
        let mut size = 0;
        let mut segment = first_segment;
        let mut entry = order[self.cuts[segment] as usize];
        let mut came_from = NO_NODE;
        while self.subtour_of_segment[segment] == NO_SUBTOUR {
            self.subtour_of_segment[segment] = subtour;
            let span = self.span(segment, nodes);
            size += span.size(nodes) as u32;

            // The walk leaves by the segment's far end, along the link that does not lead back.
            let exit;
            let before_exit;
            if span.first == span.last {
                exit = entry;
                before_exit = came_from;
            } else if order[span.first] == entry {
                exit = order[span.last];
                before_exit = order[previous_index(span.last, nodes)];
            } else {
                exit = order[span.first];
                before_exit = order[next_index(span.first, nodes)];
            }
            let neighbours = links.neighbours[exit as usize];
            entry = neighbours[usize::from(neighbours[0] == before_exit)];
            came_from = exit;
            segment = self.segment_ending_at[entry as usize] as usize;
        }
        self.sizes.push(size);
    }

    #[inline]
    fn span(&self, segment: usize, nodes: usize) -> Span {
        let previous_cut = self.cuts[previous_index(segment, self.cuts.len())];
        Span {
            first: next_index(previous_cut as usize, nodes),
            last: self.cuts[segment] as usize,
        }
    }

    /// The number of subtours that were found, whether or not they have been joined since.
    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// The subtour with the fewest nodes, of those that have not joined another.
    pub fn smallest(&self) -> u32 {
        (0..self.sizes.len() as u32)
            .filter(|&subtour| self.sizes[subtour as usize] > 0)
            .min_by_key(|&subtour| self.sizes[subtour as usize])
            .unwrap_or(0)
    }

    #[inline]
    pub fn subtour_of(&self, base: &Tour, node: u32) -> u32 {
        let position = base.positions[node as usize];
        let segment = self.cuts.partition_point(|&cut| cut < position);
        // The positions after the last cut belong to the segment that wraps around.
        let wrapping = &self.subtour_of_segment[0];
        *self.subtour_of_segment.get(segment).unwrap_or(wrapping)
    }

    /// Fills `members` with the nodes of a subtour.
    pub fn list_nodes(&self, base: &Tour, subtour: u32, members: &mut Vec<u32>) {
        members.clear();
        for (segment, &owner) in self.subtour_of_segment.iter().enumerate() {
            if owner != subtour {
                continue;
            }
            let span = self.span(segment, base.order.len());
            if span.wraps() {
                members.extend_from_slice(&base.order[span.first..]);
                members.extend_from_slice(&base.order[..=span.last]);
            } else {
                members.extend_from_slice(&base.order[span.first..=span.last]);
            }
        }
    }

    /// Notes that the subtour `joined` has become part of `into`.
    pub fn merge(&mut self, joined: u32, into: u32) {
        for subtour in &mut self.subtour_of_segment {
            if *subtour == joined {
                *subtour = into;
            }
        }
        self.sizes[into as usize] += std::mem::take(&mut self.sizes[joined as usize]);
    }
}

#[inline]
fn next_index(index: usize, ring_length: usize) -> usize {
    if index + 1 == ring_length {
        0
    } else {
        index + 1
    }
}

#[inline]
fn previous_index(index: usize, ring_length: usize) -> usize {
    index.checked_sub(1).unwrap_or(ring_length - 1)
}
