//! A static k-d tree that finds a point's nearest neighbours, in all and in each orthant around it.

use super::rule::{Point, bounds};

const LEAF_POINTS: usize = 8;
/// Subtrees smaller than this are built on one thread.
const SERIAL_POINTS: usize = 1 << 13;
pub(super) const NO_POINT: u32 = u32::MAX;

/// A squared distance and the point's label.
pub(super) type Found = (f64, u32);

pub(super) struct KdTree {
    /// Labelled points. Each subtree is a run of them, halved by its children.
    items: Vec<(Point, u32)>,
    /// The box around each subtree, in preorder.
    boxes: Vec<[Point; 2]>,
    depth: u32,
    /// Bit k is set if points differ along axis k.
    axes: usize,
}

pub(super) struct Surroundings<const K: usize> {
    /// The nearest first. Unfilled places hold [`NO_POINT`].
    pub nearest: [Found; K],
    /// The nearest point that is elsewhere in each orthant: bit k is set for less along axis k.
    pub orthants: [Found; 8],
}

impl KdTree {
    pub fn new(mut items: Vec<(Point, u32)>) -> Self {
        let depth = items
            .len()
            .div_ceil(LEAF_POINTS)
            .next_power_of_two()
            .ilog2();
        let mut boxes = vec![[[0.0; 3]; 2]; (2 << depth) - 1];
        build(&mut items, &mut boxes);
        let [low, high] = boxes[0];
        let axes = (0..3)
            .filter(|&axis| low[axis] < high[axis])
            .map(|axis| 1 << axis)
            .sum();
        Self {
            items,
            boxes,
            depth,
            axes,
        }
    }

    /// The labels, in an order that keeps near points near.
    pub fn order(&self) -> impl Iterator<Item = u32> {
        self.items.iter().map(|item| item.1)
    }

    /// What surrounds the point with this label. Orthants are searched only if asked for.
    pub fn around<const K: usize>(
        &self,
        point: &Point,
        label: u32,
        orthants: bool,
    ) -> Surroundings<K> {
        let open = |orthant: usize| {
            if orthants && orthant & !self.axes == 0 {
                f64::INFINITY
            } else {
                0.0
            }
        };
        let mut found = Surroundings {
            nearest: [(f64::INFINITY, NO_POINT); K],
            orthants: std::array::from_fn(|orthant| (open(orthant), NO_POINT)),
        };
        self.search(0, self.depth, &self.items, (point, label), &mut found);
        found
    }

    fn search<const K: usize>(
        &self,
        node: usize,
        height: u32,
        items: &[(Point, u32)],
        query: (&Point, u32),
        found: &mut Surroundings<K>,
    ) {
        if height == 0 {
            return items
                .iter()
                .filter(|item| item.1 != query.1)
                .for_each(|item| found.offer(query.0, item));
        }
        let (low, high) = items.split_at(items.len() / 2);
        let mut children = [(node + 1, low), (node + (1 << height), high)]
            .map(|(node, items)| (gap(query.0, &self.boxes[node]), node, items));
        // Among equal points, go first to where the query's own label lies, so that each finds other neighbours.
        if children[1].0 < children[0].0 || (children[1].0 == children[0].0 && query.1 >= high[0].1)
        {
            children.swap(0, 1);
        }
        for (gap, node, items) in children {
            if found.could_gain(query.0, &self.boxes[node], gap) {
                self.search(node, height - 1, items, query, found);
            }
        }
    }
}

/// Ties are broken by label, so the tree does not depend on the selection algorithm.
fn build(items: &mut [(Point, u32)], boxes: &mut [[Point; 2]]) {
    let [low, high] = bounds(items.iter().map(|item| &item.0));
    boxes[0] = [low, high];
    if boxes.len() == 1 {
        return items.sort_unstable_by_key(|item| item.1);
    }
    let axis = (0..3)
        .max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b])))
        .unwrap_or(0);
    let (half, serial) = (items.len() / 2, items.len() < SERIAL_POINTS);
    items.select_nth_unstable_by(half, |a, b| {
        a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1))
    });
    let (left, right) = items.split_at_mut(half);
    let middle = boxes.len() / 2;
    let (left_boxes, right_boxes) = boxes[1..].split_at_mut(middle);
    if serial {
        build(left, left_boxes);
        build(right, right_boxes);
    } else {
        rayon::join(|| build(left, left_boxes), || build(right, right_boxes));
    }
}

/// The squared distance from a point to a box.
fn gap(point: &Point, [low, high]: &[Point; 2]) -> f64 {
    let positive = |value: f64| if value > 0.0 { value } else { 0.0 };
    (0..3)
        .map(|axis| positive(low[axis] - point[axis]) + positive(point[axis] - high[axis]))
        .map(|gap| gap * gap)
        .sum()
}

impl<const K: usize> Surroundings<K> {
    fn offer(&mut self, from: &Point, (point, label): &(Point, u32)) {
        let offset = [0, 1, 2].map(|axis| point[axis] - from[axis]);
        let square = offset.iter().map(|length| length * length).sum();
        let orthant = (0..3)
            .map(|axis| usize::from(offset[axis] < 0.0) << axis)
            .sum::<usize>();
        if square > 0.0 && square < self.orthants[orthant].0 {
            self.orthants[orthant] = (square, *label);
        }
        keep_least(&mut self.nearest, (square, *label));
    }

    fn could_gain(&self, from: &Point, [low, high]: &[Point; 2], gap: f64) -> bool {
        let reaches = |orthant: usize| {
            (0..3).all(|axis| {
                if orthant >> axis & 1 == 1 {
                    low[axis] < from[axis]
                } else {
                    high[axis] >= from[axis]
                }
            })
        };
        gap < self.nearest[K - 1].0
            || ((low != from || high != from)
                && (0..8).any(|orthant| gap < self.orthants[orthant].0 && reaches(orthant)))
    }
}

/// Inserts into a sorted list of fixed length, after its equals.
#[inline]
pub(super) fn keep_least<T: PartialOrd + Copy>(least: &mut [(T, u32)], item: (T, u32)) {
    let mut place = least.len() - 1;
    if item.0 < least[place].0 {
        while place > 0 && item.0 < least[place - 1].0 {
            least[place] = least[place - 1];
            place -= 1;
        }
        least[place] = item;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn finds_what_a_scan_finds() {
        let mut rng = crate::random::HostRng::seed_from_u64(1);
        for depth in [1, 6] {
            // A coarse grid gives ties and duplicates.
            let mut point = || [20, 20, depth].map(|side| f64::from(rng.random_range(0..side)));
            let items: Vec<_> = (0..500).map(|label| (point(), label)).collect();
            let tree = KdTree::new(items.clone());
            for (from, label) in &items {
                let mut scanned =
                    KdTree::new(vec![(*from, *label)]).around::<6>(from, *label, false);
                scanned.orthants.fill((f64::INFINITY, NO_POINT));
                items
                    .iter()
                    .filter(|item| item.1 != *label)
                    .for_each(|item| scanned.offer(from, item));
                let found = tree.around::<6>(from, *label, true);
                let squares = |list: &[Found]| {
                    list.iter()
                        .filter(|f| f.1 != NO_POINT)
                        .map(|f| f.0)
                        .collect::<Vec<_>>()
                };
                assert_eq!(squares(&found.nearest), squares(&scanned.nearest));
                assert_eq!(squares(&found.orthants), squares(&scanned.orthants));
            }
        }
    }
}
