//! Square Matrix Market files, as a graph's adjacency matrix or a model's coefficients.

use super::lines::{Line, TERM_COUNTS, VARIABLE_COUNTS};
use super::options::MEANING_OPTION;
use super::terms::{Term, double_off_diagonal, model_with_ids_from_one};
use crate::quadratic::{Format, Meaning, Model};
use crate::{Remedy, Result};
use std::ops::Range;

/// What the `%%MatrixMarket` line says of the matrix.
struct Banner {
    /// Whether every cell is listed, column by column, with no indices.
    is_array: bool,
    /// Whether entries have indices but no values.
    is_pattern: bool,
    /// Whether one triangle stands for both.
    is_symmetric: bool,
}

impl Banner {
    /// Parses a banner in lower case. Returns `None` for a kind of matrix that is no model.
    fn parse(banner: &str) -> Option<Self> {
        let has = |keyword: &str| banner.split_whitespace().any(|word| word == keyword);
        if has("complex") || has("hermitian") || has("skew-symmetric") {
            return None;
        }
        Some(Self {
            is_array: has("array"),
            is_pattern: has("pattern"),
            is_symmetric: has("symmetric"),
        })
    }
}

/// `header` is the line of sizes, and `banner` the `%%MatrixMarket` line in lower case.
pub(super) fn read<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
    banner: &str,
    given_meaning: Option<Meaning>,
) -> Result<Model> {
    let Some(banner) = Banner::parse(banner) else {
        return Err(header.error(
            "only real, integer and pattern matrices that are general or symmetric are models",
        ));
    };
    let Matrix { side, mut terms } = if banner.is_array {
        read_array(header, rest, &banner)?
    } else {
        read_coordinates(header, rest, &banner)?
    };

    let meaning = match given_meaning {
        Some(meaning) => meaning,
        None if banner.is_pattern => Meaning::MaxCut,
        None if terms.iter().any(Term::is_diagonal) => Meaning::Qubo,
        None => {
            let cause = "a matrix with no diagonal could be a graph to cut or a model's couplings";
            return Err(header
                .error(cause)
                .with_remedy(Remedy::set(MEANING_OPTION, "maxcut"))
                .with_remedy(Remedy::set(MEANING_OPTION, "ising"))
                .with_remedy(Remedy::set(MEANING_OPTION, "qubo")));
        }
    };
    match meaning {
        // A graph's edge is one edge, whether one triangle lists it or both do.
        Meaning::MaxCut if !banner.is_symmetric && lists_edges_twice(&terms) => {
            terms.retain(|term| term.i > term.j);
        }
        Meaning::Qubo | Meaning::Ising if banner.is_symmetric => double_off_diagonal(&mut terms),
        _ => {}
    }
    model_with_ids_from_one(Format::MatrixMarket, meaning, side, terms)
}

/// A square matrix. A term's `i` is its row and `j` its column, both from 1.
struct Matrix {
    side: i64,
    terms: Vec<Term>,
}

/// Parses the numbers of rows and columns, which must be equal.
fn parse_side(header: Line, rows: &str, columns: &str) -> Result<i64> {
    let side = header.parse_whole(rows, &VARIABLE_COUNTS, "a number of rows")?;
    header.parse_whole(columns, &(side..side + 1), "a number of columns")
}

/// Reads a dense matrix, and leaves out its zeros. A symmetric one lists only its lower triangle.
fn read_array<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
    banner: &Banner,
) -> Result<Matrix> {
    let [rows, columns] = header.expect_words("rows and columns")?;
    let side = parse_side(header, rows, columns)?;
    let cells = if banner.is_symmetric {
        side * (side + 1) / 2
    } else {
        side * side
    };
    let weights = header.read_entries(cells, rest, |line| {
        let [weight] = line.expect_words("one number")?;
        line.parse_weight(weight)
    })?;

    let mut weights = weights.into_iter();
    let mut terms = Vec::new();
    for j in 1..=side {
        let first_row = if banner.is_symmetric { j } else { 1 };
        for (i, weight) in (first_row..=side).zip(&mut weights) {
            if weight != 0.0 {
                terms.push(Term { i, j, weight });
            }
        }
    }
    Ok(Matrix { side, terms })
}

/// Reads a sparse matrix.
fn read_coordinates<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
    banner: &Banner,
) -> Result<Matrix> {
    let [rows, columns, entries] = header.expect_words("rows, columns and entries")?;
    let side = parse_side(header, rows, columns)?;
    let entries = header.parse_whole(entries, &TERM_COUNTS, "a number of entries")?;
    let ids = 1..side + 1;
    let terms = if banner.is_pattern {
        header.read_entries(entries, rest, |line| parse_pattern_entry(line, &ids))?
    } else {
        header.read_entries(entries, rest, |line| line.parse_term(&ids))?
    };
    Ok(Matrix { side, terms })
}

fn parse_pattern_entry(line: Line, ids: &Range<i64>) -> Result<Term> {
    let [i, j] = line.expect_words("two indices")?;
    Ok(Term {
        i: line.parse_index(i, ids)?,
        j: line.parse_index(j, ids)?,
        weight: 1.0,
    })
}

/// An entry off the diagonal, in a form that is the same for its mirror image and can be sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    lesser_id: i64,
    greater_id: i64,
    weight_bits: u64,
}

/// Whether both triangles have entries, and each is exactly the other's mirror image.
fn lists_edges_twice(terms: &[Term]) -> bool {
    let is_lower = |term: &&Term| term.i > term.j;
    let is_upper = |term: &&Term| term.i < term.j;
    let mut lower = terms.iter().filter(is_lower).peekable();
    let mut upper = terms.iter().filter(is_upper).peekable();
    lower.peek().is_some() && upper.peek().is_some() && sorted_edges(lower) == sorted_edges(upper)
}

fn sorted_edges<'a>(terms: impl Iterator<Item = &'a Term>) -> Vec<Edge> {
    let mut edges: Vec<Edge> = terms
        .map(|term| Edge {
            lesser_id: term.i.min(term.j),
            greater_id: term.i.max(term.j),
            weight_bits: term.weight.to_bits(),
        })
        .collect();
    edges.sort_unstable();
    edges
}
