//! Groups the cities that lie at the same spot, so that the search can visit them as one.

use crate::tsp::geometry::kdtree::LabelledPoint;
use crate::tsp::geometry::point::Point;
use crate::tsp::geometry::rule::Rule;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

pub(super) struct Spots {
    /// Each spot's location in space, labelled with the first city there.
    pub locations: Vec<LabelledPoint>,
    /// For the first city of a spot that has several, the others.
    pub duplicates: HashMap<u32, Vec<u32>>,
}

/// Cities share a spot if their keys are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SpotKey {
    coordinate_bits: [u64; 3],
    pinned_city: Option<u32>,
}

impl Spots {
    /// The `pinned` cities have fixed edges or are ends, and so keep spots of their own.
    pub fn find(points: &[Point], rule: Rule, pinned: &HashSet<usize>) -> Self {
        let key = |&city: &u32| SpotKey {
            // Adding zero turns -0 into 0.
            coordinate_bits: points[city as usize].map(|coordinate| (coordinate + 0.0).to_bits()),
            pinned_city: pinned.contains(&(city as usize)).then_some(city),
        };
        let mut cities: Vec<u32> = (0..points.len() as u32).collect();
        cities.par_sort_by_cached_key(key);

        let mut locations = Vec::new();
        let mut duplicates = HashMap::new();
        for spot in cities.chunk_by(|a, b| key(a) == key(b)) {
            let first = spot[0];
            locations.push(LabelledPoint {
                point: rule.embed(&points[first as usize]),
                label: first,
            });
            if spot.len() > 1 {
                duplicates.insert(first, spot[1..].to_vec());
            }
        }
        Self {
            locations,
            duplicates,
        }
    }
}
