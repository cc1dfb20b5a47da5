//! Terms as a text file lists them, and the models that they make.

use crate::Result;
use crate::quadratic::{Format, Meaning, Model};
use std::collections::BTreeSet;

/// Ids are looked up in a table if that needs at most this many places for each term.
const MAX_TABLE_PLACES_PER_TERM: i64 = 8;

/// A weight on two variables, by the file's own ids. The ids are never negative.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub i: i64,
    pub j: i64,
    pub weight: f64,
}

impl Term {
    pub fn is_diagonal(&self) -> bool {
        self.i == self.j
    }
}

/// Doubles the terms off the diagonal, where one triangle of a symmetric matrix stands for both.
pub(super) fn double_off_diagonal(terms: &mut [Term]) {
    for term in terms {
        if !term.is_diagonal() {
            term.weight *= 2.0;
        }
    }
}

/// A model whose variables have the ids 1 to `count`.
pub(super) fn model_with_ids_from_one(
    format: Format,
    meaning: Meaning,
    count: i64,
    terms: Vec<Term>,
) -> Result<Model> {
    let ids = (1..=count).collect();
    build_model(format, meaning, ids, terms, |id| id as usize - 1)
}

/// A model whose variables are those that the terms name.
pub(super) fn model_with_ids_in_use(
    format: Format,
    meaning: Meaning,
    terms: Vec<Term>,
) -> Result<Model> {
    // Where the ids have few gaps, a table takes the place of sorting and searching.
    if let Some(greatest) = named_ids(&terms).max()
        && greatest < MAX_TABLE_PLACES_PER_TERM * terms.len() as i64
    {
        let IdTable { ids, indices } = IdTable::new(&terms, greatest);
        let index_of = |id: i64| indices[id as usize] as usize;
        return build_model(format, meaning, ids, terms, index_of);
    }
    let distinct: BTreeSet<i64> = named_ids(&terms).collect();
    let ids: Vec<i64> = distinct.into_iter().collect();
    let index_of = |id: i64| ids.partition_point(|&other| other < id);
    build_model(format, meaning, ids.clone(), terms, index_of)
}

/// Both ids of every term.
fn named_ids(terms: &[Term]) -> impl Iterator<Item = i64> {
    terms.iter().flat_map(|term| [term.i, term.j])
}

/// The ids that some terms use.
struct IdTable {
    /// The ids in rising order.
    ids: Vec<i64>,
    /// For each id that is used, its index in `ids`.
    indices: Vec<u32>,
}

impl IdTable {
    fn new(terms: &[Term], greatest_id: i64) -> Self {
        let mut is_used = vec![false; greatest_id as usize + 1];
        for id in named_ids(terms) {
            is_used[id as usize] = true;
        }
        let mut ids = Vec::new();
        let mut indices = vec![0; is_used.len()];
        for (id, is_used) in is_used.into_iter().enumerate() {
            if is_used {
                indices[id] = ids.len() as u32;
                ids.push(id as i64);
            }
        }
        Self { ids, indices }
    }
}

/// `index_of` gives an id's index in `ids`.
fn build_model(
    format: Format,
    meaning: Meaning,
    ids: Vec<i64>,
    terms: Vec<Term>,
    index_of: impl Fn(i64) -> usize,
) -> Result<Model> {
    let terms = terms
        .into_iter()
        .map(|term| (index_of(term.i), index_of(term.j), term.weight));
    let mut model = meaning.model(ids, 0.0, terms)?;
    model.format = Some(format);
    Ok(model)
}
