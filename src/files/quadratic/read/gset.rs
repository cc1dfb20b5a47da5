//! Gset, Biq Mac and OR-Library files, whose problems are an `n m` header over m terms with ids from 1.

use super::lines::{Line, TERM_COUNTS, VARIABLE_COUNTS};
use super::terms::{Term, double_off_diagonal, model_with_ids_from_one};
use crate::quadratic::{Format, Meaning, Model};
use crate::{Remedy, Result};
use std::path::Path;

struct Problem {
    variables: i64,
    terms: Vec<Term>,
}

impl Problem {
    fn read<'a>(header: Line<'a>, rest: &mut impl Iterator<Item = Line<'a>>) -> Result<Self> {
        let [variables, entries] =
            header.expect_words("a number of variables and a number of entries")?;
        let variables = header.parse_whole(variables, &VARIABLE_COUNTS, "a number of variables")?;
        let entries = header.parse_whole(entries, &TERM_COUNTS, "a number of entries")?;
        let ids = 1..variables + 1;
        let terms = header.read_entries(entries, rest, |line| line.parse_term(&ids))?;
        Ok(Self { variables, terms })
    }

    /// Takes the terms as the edges of a graph to cut.
    fn into_max_cut(self) -> Result<Model> {
        model_with_ids_from_one(Format::Gset, Meaning::MaxCut, self.variables, self.terms)
    }

    /// Takes the terms as one triangle of the symmetric matrix Q in x'Qx.
    fn into_qubo(mut self, format: Format) -> Result<Model> {
        double_off_diagonal(&mut self.terms);
        model_with_ids_from_one(format, Meaning::Qubo, self.variables, self.terms)
    }
}

/// Unless a format is given, a file is Biq Mac's if it is named `.sparse` or has a diagonal entry.
pub(super) fn read_gset_or_biq_mac<'a>(
    path: &Path,
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
    given_format: Option<Format>,
) -> Result<Model> {
    let problem = Problem::read(header, rest)?;
    let is_named_sparse = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("sparse"));
    let is_biq_mac = match given_format {
        Some(format) => format == Format::BiqMac,
        None => is_named_sparse || problem.terms.iter().any(Term::is_diagonal),
    };
    if is_biq_mac {
        problem.into_qubo(Format::BiqMac)
    } else {
        problem.into_max_cut()
    }
}

/// Reads problem number `wanted` of those that the header counts. The others are checked too.
pub(super) fn read_or_library<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
    wanted: Option<usize>,
) -> Result<Model> {
    let [count] = header.expect_words("a number of problems")?;
    let count = header.parse_whole(count, &(1..TERM_COUNTS.end), "a number of problems")? as usize;
    let wanted = match wanted {
        Some(wanted) if (1..=count).contains(&wanted) => wanted,
        None if count == 1 => 1,
        _ => {
            let error = header.error(format!("the file holds {count} problems"));
            return Err(error.with_remedy(Remedy::set("problem", format!("1 to {count}"))));
        }
    };

    let mut read_next = || match rest.next() {
        Some(problem_header) => Problem::read(problem_header, rest),
        None => Err(header.error(format!(
            "announces {count} problems, but the file ends before the last"
        ))),
    };
    for _ in 1..wanted {
        read_next()?;
    }
    let problem = read_next()?;
    for _ in wanted..count {
        read_next()?;
    }

    let mut model = problem.into_qubo(Format::OrLibrary)?;
    model.maximize = true;
    Ok(model)
}
