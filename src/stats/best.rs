//! Picks the best of several results.

/// The index of the best of `items`, which must not be empty. `beats` says whether one item is
/// strictly better than another, so a tie goes to the first.
pub(crate) fn index_of_best<T>(items: &[T], beats: impl Fn(&T, &T) -> bool) -> usize {
    let mut best = 0;
    for (index, item) in items.iter().enumerate() {
        if beats(item, &items[best]) {
            best = index;
        }
    }
    best
}
