//! The numbers by which TSPLIB's .tour files know cities, since they can hold no names.

use crate::tsp::{Id, Instance};

/// Each city's number: its id, if a file gave all the cities whole numbers from 0 up, and otherwise
/// its row from 1.
pub(super) fn tour_numbers(instance: &Instance) -> Vec<Id> {
    let are_numbers = instance
        .ids()
        .iter()
        .all(|id| matches!(id, Id::Number(0..)));
    if are_numbers && !instance.has_indices_as_ids() {
        return instance.ids().to_vec();
    }
    (1..=instance.cities() as i64).map(Id::Number).collect()
}
