//! Finds the closed communicating classes of a chain.

/// The sets of states that reach each other and nothing else. Each is sorted, and so is the list.
pub(super) fn closed_classes(
    size: usize,
    is_edge: impl Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let is_reversed_edge = |from, to| is_edge(to, from);

    // Walk backward from every state that no earlier walk has come to.
    let mut is_seen = vec![false; size];
    let mut starts = Vec::new();
    for state in 0..size {
        if !is_seen[state] {
            reach(state, &mut is_seen, is_reversed_edge);
            starts.push(state);
        }
    }

    // Taken from the last, a start that leads to no class found so far lies in a new one.
    let mut leads_to_class = vec![false; size];
    let mut classes = Vec::new();
    for &start in starts.iter().rev() {
        if !leads_to_class[start] {
            reach(start, &mut leads_to_class, is_reversed_edge);
            let mut class = reach(start, &mut vec![false; size], &is_edge);
            class.sort_unstable();
            classes.push(class);
        }
    }
    classes.sort();
    classes
}

/// Marks and returns the states that a breadth-first search reaches through unmarked ones.
fn reach(
    start: usize,
    is_marked: &mut [bool],
    is_edge: impl Fn(usize, usize) -> bool,
) -> Vec<usize> {
    is_marked[start] = true;
    let mut found = vec![start];
    let mut expanded = 0;
    while let Some(&state) = found.get(expanded) {
        for (next, is_marked) in is_marked.iter_mut().enumerate() {
            if !*is_marked && is_edge(state, next) {
                *is_marked = true;
                found.push(next);
            }
        }
        expanded += 1;
    }
    found
}
