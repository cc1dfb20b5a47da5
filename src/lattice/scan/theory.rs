//! The models in which a crossing of Binder cumulants cannot be a critical temperature.
//!
//! Their cumulants may cross all the same, because a lattice that is smaller than its domains looks
//! ordered. The thresholds here are rounded towards the side without order, so that a model near one
//! is judged by its data.

use crate::lattice::model::values::Values;
use crate::lattice::model::{Geometry, Model};

/// In three dimensions, random fields with more than this standard deviation, in units of J, leave
/// no order even at T = 0. The threshold is 2.27 for normal fields, and less for two-valued ones.
const STRONGEST_RANDOM_FIELD_3D: f64 = 2.3;
/// An antiferromagnet on the square lattice is fully polarised by this field, in units of J.
const SATURATING_FIELD_SQUARE: f64 = 4.0;
/// Uniform fields cancel if their sum is below this part of either, which allows for rounding.
const CANCELLED: f64 = 1e-9;

/// How much disorder of its bonds a lattice's order survives, at the most favourable temperature.
struct Thresholds {
    /// The part of the bonds that must be present, which is the threshold of bond percolation.
    present: f64,
    /// The part of +-J bonds that must have the commoner sign, in two dimensions.
    commoner_sign: f64,
    /// The least mean of normal bonds, in standard deviations, in two dimensions.
    normal_mean: f64,
}

impl Thresholds {
    fn of(model: &Model) -> Self {
        match model.geometry {
            Geometry::Square => Self {
                present: if is_plane(model) { 0.5 } else { 0.2488 },
                commoner_sign: 0.89,
                normal_mean: 1.0,
            },
            Geometry::Triangular => Self {
                present: 0.3472,
                commoner_sign: 0.83,
                normal_mean: 0.79,
            },
            Geometry::Honeycomb => Self {
                present: 0.6527,
                commoner_sign: 0.93,
                normal_mean: 1.26,
            },
        }
    }
}

/// The field at a site, over all samples of the disorder.
struct Field {
    mean: f64,
    sd: f64,
}

impl Field {
    fn of(model: &Model) -> Self {
        let scale = model.disorder.field_scale;
        let fields = model.disorder.fields.as_ref();
        let mean = model.field + scale * fields.map_or(0.0, Values::mean);
        let cancels = mean.abs() <= CANCELLED * model.field.abs();
        Self {
            mean: if cancels { 0.0 } else { mean },
            sd: scale.abs() * fields.map_or(0.0, standard_deviation),
        }
    }
}

/// Why the model's cumulants mark no transition at any temperature above 0, if that is known.
pub(super) fn objection(model: &Model) -> Option<&'static str> {
    // Given arrays can have any structure.
    if !model.disorder.values().all(Values::are_drawn) {
        return None;
    }
    objection_to_bonds(model).or_else(|| objection_to_fields(model))
}

fn objection_to_bonds(model: &Model) -> Option<&'static str> {
    let bonds = model.disorder.bonds.as_ref();
    if model.coupling * bonds.map_or(1.0, Values::mean_magnitude) == 0.0 {
        return Some("spins that are not coupled have no transition");
    }
    let thresholds = Thresholds::of(model);
    let is_glass = match bonds {
        Some(&Values::Diluted(p)) if p <= thresholds.present => {
            return Some("so few bonds do not percolate, and finite clusters have no transition");
        }
        Some(&Values::Signs(p)) => p.max(1.0 - p) < thresholds.commoner_sign,
        Some(&Values::Gaussian { mean, sd }) => mean.abs() < thresholds.normal_mean * sd,
        _ => false,
    };
    if is_glass && is_plane(model) {
        return Some("a spin glass in two dimensions orders only at T = 0");
    }
    if model.geometry == Geometry::Triangular && model.ordering_coupling() == 0.0 {
        return Some("a triangular antiferromagnet has no order that these cumulants show");
    }
    None
}

fn objection_to_fields(model: &Model) -> Option<&'static str> {
    let field = Field::of(model);
    if field.mean == 0.0 && field.sd == 0.0 {
        return None;
    }
    let coupling = model.ordering_coupling();
    if coupling == 0.0 {
        return Some("in a field, the overlap's cumulant marks no transition of a spin glass");
    }
    if coupling > 0.0 && field.mean != 0.0 {
        return Some("a field whose mean is not 0 removes the transition of a ferromagnet");
    }

    let bonds = model.disorder.bonds.as_ref();
    let has_random_bonds = bonds.is_some_and(|bonds| standard_deviation(bonds) > 0.0);
    if !is_plane(model) {
        let is_too_strong = field.sd > STRONGEST_RANDOM_FIELD_3D * coupling.abs();
        let is_symmetric = !matches!(model.disorder.fields, Some(Values::Diluted(_)));
        return (is_too_strong && is_symmetric && field.mean == 0.0 && !has_random_bonds)
            .then_some("random fields this strong leave no order at any temperature");
    }
    // This is the argument of Imry and Ma, which Aizenman and Wehr proved.
    if field.sd > 0.0 {
        return Some("in two dimensions, random fields of any strength remove the transition");
    }
    if has_random_bonds {
        return Some(
            "a field acts on an antiferromagnet with random bonds as a random field, which in two \
             dimensions removes the transition",
        );
    }
    let is_saturated = field.mean.abs() >= SATURATING_FIELD_SQUARE * coupling.abs();
    (is_saturated && model.geometry == Geometry::Square)
        .then_some("a field this strong leaves an antiferromagnet no order")
}

fn is_plane(model: &Model) -> bool {
    model.size.depth.is_none()
}

/// The standard deviation of values that are drawn at random. Given ones are the same in all samples.
fn standard_deviation(values: &Values) -> f64 {
    match *values {
        Values::Signs(p) => 2.0 * (p * (1.0 - p)).sqrt(),
        Values::Diluted(p) => (p * (1.0 - p)).sqrt(),
        Values::Gaussian { sd, .. } => sd,
        Values::Given(_) => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A model from its size, its geometry and its options, as in "8 triangular J=-1 bonds=pm".
    fn model(text: &str) -> Model {
        let mut words = text.split(' ');
        let mut model = Model::new(words.next().unwrap().parse().unwrap());
        for word in words {
            match word.split_once('=') {
                Some(("J", value)) => model.coupling = value.parse().unwrap(),
                Some(("h", value)) => model.field = value.parse().unwrap(),
                Some(("scale", value)) => model.disorder.field_scale = value.parse().unwrap(),
                Some(("bonds", value)) => model.disorder.bonds = value.parse().ok(),
                Some(("fields", value)) => model.disorder.fields = value.parse().ok(),
                _ => model.geometry = serde_json::from_value(word.into()).unwrap(),
            }
        }
        model
    }

    #[test]
    fn models_without_a_transition_are_known() {
        for text in [
            "8 J=0 bonds=pm",
            "8 h=0.1",
            "8 fields=gaussian:sd=0.3",
            "8 honeycomb J=-1 fields=pm scale=0.1",
            "8 bonds=pm",
            "8 bonds=pm:p=0.85",
            "8 bonds=gaussian:mean=0.8,sd=1",
            "8 bonds=diluted:p=0.5",
            "8 honeycomb bonds=diluted:p=0.6",
            "8 triangular J=-1 bonds=diluted:p=0.9",
            "8 J=-1 h=1 bonds=diluted:p=0.8",
            "8 J=-1 h=4",
            "4x4x4 bonds=diluted:p=0.2",
            "4x4x4 bonds=pm h=0.3",
            "4x4x4 fields=pm:p=0.6",
            "4x4x4 fields=gaussian:sd=3",
        ] {
            assert!(objection(&model(text)).is_some(), "{text}");
        }
    }

    #[test]
    fn models_with_a_transition_are_left_to_their_data() {
        for text in [
            "8",
            "8 J=-1 h=3",
            "8 fields=gaussian scale=0",
            "8 h=-1 fields=pm:p=1",
            "8 bonds=pm:p=0.9",
            "8 bonds=pm:p=0.05",
            "8 bonds=gaussian:mean=1.1,sd=1",
            "8 bonds=diluted:p=0.55",
            "8 triangular bonds=diluted:p=0.4",
            "8 triangular bonds=pm:p=0.85",
            "4x4x4 bonds=pm",
            "4x4x4 bonds=diluted:p=0.3",
            "4x4x4 fields=gaussian:sd=2",
            "4x4x4 h=-0.3 fields=gaussian:mean=0.1,sd=0.3 scale=3",
            "4x4x4 J=-1 h=1 bonds=diluted:p=0.7",
        ] {
            assert_eq!(objection(&model(text)), None, "{text}");
        }
    }
}
