//! qbsolv and dimod's COO files: lists of terms, whose variables are the ids that occur.

use super::lines::{Line, TERM_COUNTS};
use super::options::MEANING_OPTION;
use super::terms::model_with_ids_in_use;
use crate::quadratic::{Format, Meaning, Model};
use crate::{Error, Remedy, Result};
use std::ops::Range;
use std::path::Path;

const NOT_NEGATIVE: Range<i64> = 0..i64::MAX;

pub(super) fn read_qbsolv<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
) -> Result<Model> {
    let [_p, _qubo, _topology, max_nodes, nodes, couplers] =
        header.expect_words("'p qubo 0 maxNodes nNodes nCouplers'")?;
    let max_nodes = header.parse_whole(max_nodes, &NOT_NEGATIVE, "a number of nodes")?;
    let nodes = header.parse_whole(nodes, &TERM_COUNTS, "a number of nodes")?;
    let couplers = header.parse_whole(couplers, &TERM_COUNTS, "a number of couplers")?;
    let ids = 0..max_nodes;
    let terms = header.read_entries(nodes + couplers, rest, |line| line.parse_term(&ids))?;
    model_with_ids_in_use(Format::Qbsolv, Meaning::Qubo, terms)
}

/// `vartype` is the file's `# vartype=` comment in lower case. A given meaning overrules it.
pub(super) fn read_coo<'a>(
    path: &Path,
    lines: impl Iterator<Item = Line<'a>>,
    vartype: Option<&str>,
    given_meaning: Option<Meaning>,
) -> Result<Model> {
    let mut terms = Vec::new();
    for line in lines {
        terms.push(line.parse_term(&NOT_NEGATIVE)?);
    }
    match given_meaning.or(vartype.and_then(declared_meaning)) {
        Some(meaning) => model_with_ids_in_use(Format::Coo, meaning, terms),
        None if terms.is_empty() => Err(Error::in_file(path, "holds no model")),
        None => {
            let cause = "could be an Ising model or a QUBO, \
                since it has no '# vartype=SPIN' or '# vartype=BINARY' line";
            Err(Error::in_file(path, cause)
                .with_remedy(Remedy::set(MEANING_OPTION, "ising"))
                .with_remedy(Remedy::set(MEANING_OPTION, "qubo")))
        }
    }
}

fn declared_meaning(vartype: &str) -> Option<Meaning> {
    if vartype.contains("spin") {
        Some(Meaning::Ising)
    } else if vartype.contains("binary") {
        Some(Meaning::Qubo)
    } else {
        None
    }
}
