//! A static k-d tree that finds a point's nearest neighbours, in all and in each orthant around it.
//!
//! The tree is implicit. Each subtree is a run of the points, and its two children halve that run.

use super::point::{Bounds, Point, difference, squared_length};

/// The most points in a leaf.
const LEAF_POINTS: usize = 8;
/// Subtrees of fewer points than this are built on one thread.
const SERIAL_POINTS: usize = 1 << 13;
/// Orthants around a point. Bit k of an orthant's number is set if it lies lower along axis k.
const ORTHANTS: usize = 8;
/// The label in a place that no point has filled.
pub(in crate::tsp) const NO_LABEL: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(in crate::tsp) struct LabelledPoint {
    pub point: Point,
    pub label: u32,
}

/// A neighbour that a search has found. The tree's distances are squared.
#[derive(Clone, Copy)]
pub(in crate::tsp) struct Found<Distance = f64> {
    pub distance: Distance,
    pub label: u32,
}

impl<Distance: PartialOrd + Copy> Found<Distance> {
    /// An unfilled place, which only a neighbour nearer than `limit` can take.
    pub fn vacant(limit: Distance) -> Self {
        Self {
            distance: limit,
            label: NO_LABEL,
        }
    }

    /// Inserts this into a list sorted by distance, after its equals. The farthest drops out.
    #[inline]
    pub fn insert_into(self, nearest: &mut [Self]) {
        let mut slot = nearest.len() - 1;
        if self.distance < nearest[slot].distance {
            while slot > 0 && self.distance < nearest[slot - 1].distance {
                nearest[slot] = nearest[slot - 1];
                slot -= 1;
            }
            nearest[slot] = self;
        }
    }
}

/// The neighbours of one point. Unfilled places hold [`NO_LABEL`].
pub(in crate::tsp) struct Surroundings<const K: usize> {
    /// The `K` nearest points, the nearest first.
    pub nearest: [Found; K],
    /// The nearest point in each orthant, leaving out those that coincide with the centre.
    pub orthants: [Found; ORTHANTS],
}

pub(in crate::tsp) struct KdTree {
    points: Vec<LabelledPoint>,
    /// The box around each subtree, in preorder.
    boxes: Vec<Bounds>,
    /// The number of levels below the root. All leaves are on the last.
    height: u32,
    /// Bit k is set if the points differ along axis k.
    varying_axes: usize,
}

#[derive(Clone, Copy)]
struct Subtree<'a> {
    /// The subtree's index in preorder.
    index: usize,
    height: u32,
    points: &'a [LabelledPoint],
}

impl KdTree {
    pub fn new(mut points: Vec<LabelledPoint>) -> Self {
        let leaves = points.len().div_ceil(LEAF_POINTS).next_power_of_two();
        let mut boxes = vec![Bounds::default(); 2 * leaves - 1];
        build(&mut points, &mut boxes);

        let Bounds { low, high } = boxes[0];
        let varying_axes = (0..3)
            .filter(|&axis| low[axis] < high[axis])
            .map(|axis| 1 << axis)
            .sum();
        Self {
            points,
            boxes,
            height: leaves.ilog2(),
            varying_axes,
        }
    }

    /// The labels, in an order that keeps near points near.
    pub fn order(&self) -> impl Iterator<Item = u32> {
        self.points.iter().map(|point| point.label)
    }

    /// The `K` points nearest to `centre`, the nearest first. Its own label is left out.
    pub fn nearest<const K: usize>(&self, centre: &LabelledPoint) -> [Found; K] {
        let mut found = Surroundings::new();
        self.search(self.root(), centre, &mut found);
        found.nearest
    }

    /// As [`Self::nearest`], and also the nearest point in each orthant.
    pub fn surroundings<const K: usize>(&self, centre: &LabelledPoint) -> Surroundings<K> {
        let mut found = Surroundings::new();
        for (orthant, slot) in found.orthants.iter_mut().enumerate() {
            // No point lies lower than another along an axis on which all agree.
            if orthant & !self.varying_axes == 0 {
                *slot = Found::vacant(f64::INFINITY);
            }
        }
        self.search(self.root(), centre, &mut found);
        found
    }

    fn root(&self) -> Subtree<'_> {
        Subtree {
            index: 0,
            height: self.height,
            points: &self.points,
        }
    }

    fn search<const K: usize>(
        &self,
        subtree: Subtree,
        centre: &LabelledPoint,
        found: &mut Surroundings<K>,
    ) {
        if subtree.height == 0 {
            for other in subtree.points {
                if other.label != centre.label {
                    found.offer(&centre.point, other);
                }
            }
            return;
        }

        let children = subtree.children();
        let gaps = children.map(|child| self.boxes[child.index].squared_distance_to(&centre.point));
        let [_, high] = children;
        let [low_gap, high_gap] = gaps;
        // Among coincident points, each goes first to where its own label lies, so that they do not
        // all find the same neighbours.
        let is_high_first =
            high_gap < low_gap || (high_gap == low_gap && centre.label >= high.points[0].label);
        let sides = if is_high_first { [1, 0] } else { [0, 1] };
        for side in sides {
            let child = children[side];
            if found.could_improve(&centre.point, &self.boxes[child.index], gaps[side]) {
                self.search(child, centre, found);
            }
        }
    }
}

impl Subtree<'_> {
    /// The lower half, then the higher.
    #[inline]
    fn children(self) -> [Self; 2] {
        let (low_points, high_points) = self.points.split_at(self.points.len() / 2);
        let low = Self {
            index: self.index + 1,
            height: self.height - 1,
            points: low_points,
        };
        let high = Self {
            index: self.index + (1 << self.height),
            height: self.height - 1,
            points: high_points,
        };
        [low, high]
    }
}

/// Arranges the points of a subtree, and fills in its boxes.
///
/// Ties are broken by label, so the tree does not depend on the selection algorithm.
fn build(points: &mut [LabelledPoint], boxes: &mut [Bounds]) {
    let bounds = Bounds::around(points.iter().map(|labelled| &labelled.point));
    boxes[0] = bounds;
    let is_leaf = boxes.len() == 1;
    if is_leaf {
        points.sort_unstable_by_key(|point| point.label);
        return;
    }

    let axis = bounds.widest_axis();
    let count = points.len();
    points.select_nth_unstable_by(count / 2, |a, b| {
        let along_axis = a.point[axis].total_cmp(&b.point[axis]);
        along_axis.then(a.label.cmp(&b.label))
    });

    let boxes_per_child = boxes.len() / 2;
    let (low, high) = points.split_at_mut(count / 2);
    let (low_boxes, high_boxes) = boxes[1..].split_at_mut(boxes_per_child);
    if count < SERIAL_POINTS {
        build(low, low_boxes);
        build(high, high_boxes);
    } else {
        rayon::join(|| build(low, low_boxes), || build(high, high_boxes));
    }
}

impl<const K: usize> Surroundings<K> {
    /// Starts a search for the nearest points alone: each orthant's limit of 0 admits nothing.
    fn new() -> Self {
        Self {
            nearest: [Found::vacant(f64::INFINITY); K],
            orthants: [Found::vacant(0.0); ORTHANTS],
        }
    }

    /// Keeps `other` wherever it is nearer than what has been found.
    fn offer(&mut self, centre: &Point, other: &LabelledPoint) {
        let offset = difference(&other.point, centre);
        let found = Found {
            distance: squared_length(offset),
            label: other.label,
        };
        let orthant: usize = (0..3)
            .map(|axis| usize::from(offset[axis] < 0.0) << axis)
            .sum();
        if found.distance > 0.0 && found.distance < self.orthants[orthant].distance {
            self.orthants[orthant] = found;
        }
        found.insert_into(&mut self.nearest);
    }

    /// Whether a box at the squared distance `gap` could hold a point that would be kept.
    fn could_improve(&self, centre: &Point, bounds: &Bounds, gap: f64) -> bool {
        if gap < self.nearest[K - 1].distance {
            return true;
        }
        let holds_only_the_centre = bounds.low == *centre && bounds.high == *centre;
        if holds_only_the_centre {
            return false;
        }
        (0..ORTHANTS).any(|orthant| {
            gap < self.orthants[orthant].distance && reaches_orthant(bounds, centre, orthant)
        })
    }
}

#[inline]
fn reaches_orthant(bounds: &Bounds, centre: &Point, orthant: usize) -> bool {
    (0..3).all(|axis| {
        let lies_lower = (orthant >> axis) & 1 == 1;
        if lies_lower {
            bounds.low[axis] < centre[axis]
        } else {
            bounds.high[axis] >= centre[axis]
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::HostRng;
    use rand::{RngExt, SeedableRng};

    const NEAREST: usize = 6;

    fn scan(points: &[LabelledPoint], centre: &LabelledPoint) -> Surroundings<NEAREST> {
        let mut found = Surroundings::new();
        found.orthants.fill(Found::vacant(f64::INFINITY));
        for other in points {
            if other.label != centre.label {
                found.offer(&centre.point, other);
            }
        }
        found
    }

    fn distances(list: &[Found]) -> Vec<f64> {
        list.iter()
            .filter(|found| found.label != NO_LABEL)
            .map(|found| found.distance)
            .collect()
    }

    #[test]
    fn finds_what_a_scan_finds() {
        let mut rng = HostRng::seed_from_u64(1);
        for depth in [1, 6] {
            // A coarse grid gives ties and duplicates.
            let mut points = Vec::new();
            for label in 0..500 {
                let point = [20, 20, depth].map(|side| f64::from(rng.random_range(0..side)));
                points.push(LabelledPoint { point, label });
            }

            let tree = KdTree::new(points.clone());
            for centre in &points {
                let scanned = scan(&points, centre);
                let found = tree.surroundings::<NEAREST>(centre);
                assert_eq!(distances(&found.nearest), distances(&scanned.nearest));
                assert_eq!(distances(&found.orthants), distances(&scanned.orthants));
            }
        }
    }
}
