//! A finished tour, as its writers see it.

use crate::tsp::Instance;

pub(super) struct Route<'a> {
    pub instance: &'a Instance,
    /// The cities' indices in visiting order.
    pub order: &'a [usize],
    pub open: bool,
    pub length: f64,
}

impl Route<'_> {
    /// The route's corners on the instance's map. A closed tour ends with its first again.
    pub fn line(&self) -> impl Iterator<Item = [f64; 2]> {
        let way_back = if self.open { &[] } else { &self.order[..1] };
        let cities = self.order.iter().chain(way_back);
        cities.map(|&city| self.instance.map[city])
    }

    /// The names of the map's two axes.
    pub fn axes(&self) -> [&'static str; 2] {
        if self.instance.geographic {
            ["longitude", "latitude"]
        } else {
            ["x", "y"]
        }
    }
}
