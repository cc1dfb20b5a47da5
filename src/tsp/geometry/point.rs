//! Points in three dimensions, and boxes around them.

/// The coordinates x, y and z. In two dimensions z is 0.
pub(crate) type Point = [f64; 3];

/// The vector `a - b`.
#[inline(always)]
pub(in crate::tsp) fn difference(a: &Point, b: &Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub(super) fn squared_length([x, y, z]: Point) -> f64 {
    x * x + y * y + z * z
}

#[inline(always)]
pub(in crate::tsp) fn squared_distance(a: &Point, b: &Point) -> f64 {
    squared_length(difference(a, b))
}

/// A box whose sides follow the axes.
#[derive(Clone, Copy, Default)]
pub(in crate::tsp) struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    /// The smallest box that holds all the points.
    pub fn around<'a>(points: impl IntoIterator<Item = &'a Point>) -> Self {
        let mut low = [f64::INFINITY; 3];
        let mut high = [f64::NEG_INFINITY; 3];
        for point in points {
            for axis in 0..3 {
                low[axis] = low[axis].min(point[axis]);
                high[axis] = high[axis].max(point[axis]);
            }
        }
        Self { low, high }
    }

    pub fn diagonal(&self) -> f64 {
        squared_distance(&self.low, &self.high).sqrt()
    }

    /// The axis along which the box is widest. A tie goes to the later axis.
    pub fn widest_axis(&self) -> usize {
        let widths = difference(&self.high, &self.low);
        (0..3)
            .max_by(|&a, &b| widths[a].total_cmp(&widths[b]))
            .unwrap_or(0)
    }

    /// The squared distance from a point to the nearest part of the box, which is 0 inside it.
    pub fn squared_distance_to(&self, point: &Point) -> f64 {
        let positive_part = |value: f64| if value > 0.0 { value } else { 0.0 };
        let gaps = std::array::from_fn(|axis| {
            let below = positive_part(self.low[axis] - point[axis]);
            let above = positive_part(point[axis] - self.high[axis]);
            below + above
        });
        squared_length(gaps)
    }
}
