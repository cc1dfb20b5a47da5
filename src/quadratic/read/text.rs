//! The formats that list a term a line: Gset, Biq Mac, OR-Library, qbsolv, COO and Matrix Market.

use super::lines::{Line, Term, expect_end, lines};
use super::{Format, Meaning, ReadOptions};
use crate::quadratic::model::{MAX_TERMS, MAX_VARIABLES};
use crate::quadratic::{Domain, Model};
use crate::{Error, Result};
use std::ops::Range;
use std::path::Path;

const VARIABLES: Range<i64> = 0..MAX_VARIABLES as i64 + 1;
const TERMS: Range<i64> = 0..MAX_TERMS as i64 + 1;

pub(super) fn read(path: &Path, text: &str, options: &ReadOptions) -> Result<Model> {
    let is_program = |line: &Line| {
        line.words()
            .next()
            .is_some_and(|word| word.eq_ignore_ascii_case("p"))
    };
    let mut rest = lines(path, text)
        .skip_while(|line| !line.is_numeric() && !is_program(line))
        .peekable();
    let remarks = || {
        text.lines()
            .map(str::trim)
            .filter(|line| line.starts_with(['#', '%']))
            .map(str::to_ascii_lowercase)
    };
    let banner = text
        .contains('%')
        .then(|| remarks().find(|line| line.starts_with("%%matrixmarket")))
        .flatten();
    let vartype = text
        .contains('#')
        .then(|| remarks().find(|line| line.contains("vartype")))
        .flatten();
    let format = options.format.unwrap_or(match rest.peek() {
        _ if banner.is_some() => Format::MatrixMarket,
        Some(first) if is_program(first) => Format::Qbsolv,
        Some(first) if first.words().count() == 1 => Format::OrLibrary,
        Some(first) if first.words().count() == 2 => Format::Gset,
        _ => Format::Coo,
    });
    if format == Format::Coo {
        return coo(path, rest, vartype, options.meaning);
    }
    let header = rest
        .next()
        .ok_or_else(|| Error::in_file(path, "holds no model"))?;
    let model = match format {
        Format::Qbsolv => qbsolv(header, &mut rest),
        Format::OrLibrary => or_library(header, &mut rest, options.problem),
        Format::MatrixMarket => matrix_market(
            header,
            &mut rest,
            &banner.unwrap_or_default(),
            options.meaning,
        ),
        _ => {
            let (variables, terms) = sized_terms(header, &mut rest)?;
            let is_named = path
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("sparse"));
            let is_biq_mac = options.format.map_or(
                is_named || terms.iter().any(|term| term.0 == term.1),
                |format| format == Format::BiqMac,
            );
            if is_biq_mac {
                numbered(Format::BiqMac, Meaning::Qubo, variables, mirrored(terms))
            } else {
                numbered(Format::Gset, Meaning::MaxCut, variables, terms)
            }
        }
    }?;
    expect_end(rest)?;
    Ok(model)
}

/// An `n m` header over m terms, indexed from 1.
fn sized_terms<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
) -> Result<(i64, Vec<Term>)> {
    let [variables, terms] = header.exactly("a number of variables and a number of entries")?;
    let variables = header.whole(variables, &VARIABLES, "a number of variables")?;
    Ok((
        variables,
        header.announced(
            header.whole(terms, &TERMS, "a number of entries")?,
            rest,
            |line| line.term(&(1..variables + 1)),
        )?,
    ))
}

/// One triangle of a symmetric matrix stands for both.
fn mirrored(terms: Vec<Term>) -> Vec<Term> {
    terms
        .into_iter()
        .map(|(i, j, weight)| (i, j, if i == j { weight } else { 2.0 * weight }))
        .collect()
}

/// Variables 1 to `count`.
fn numbered(format: Format, meaning: Meaning, count: i64, terms: Vec<Term>) -> Result<Model> {
    let terms = terms
        .into_iter()
        .map(|(i, j, weight)| (i as usize - 1, j as usize - 1, weight));
    build(format, meaning, (1..=count).collect(), terms)
}

/// The variables that the terms name.
fn named(format: Format, meaning: Meaning, terms: Vec<Term>) -> Result<Model> {
    let ends = || terms.iter().flat_map(|term| [term.0, term.1]);
    // Where ids have few gaps, a table takes the place of sorting and searching.
    let mut places = vec![
        u32::MAX;
        ends()
            .max()
            .filter(|&most| most < 8 * terms.len() as i64)
            .map_or(0, |most| most as usize + 1)
    ];
    let ids: Vec<i64> = if places.is_empty() {
        std::collections::BTreeSet::from_iter(ends())
            .into_iter()
            .collect()
    } else {
        ends().for_each(|id| places[id as usize] = 0);
        let used = (0..).zip(&mut places).filter(|place| *place.1 == 0);
        used.zip(0..)
            .map(|((id, place), rank)| {
                *place = rank;
                id
            })
            .collect()
    };
    let index = |id: i64| {
        places.get(id as usize).map_or_else(
            || ids.partition_point(|&other| other < id),
            |&place| place as usize,
        )
    };
    build(
        format,
        meaning,
        ids.clone(),
        terms
            .into_iter()
            .map(|(i, j, weight)| (index(i), index(j), weight)),
    )
}

fn build(
    format: Format,
    meaning: Meaning,
    ids: Vec<i64>,
    terms: impl Iterator<Item = (usize, usize, f64)>,
) -> Result<Model> {
    let model = match meaning {
        Meaning::MaxCut => Model::max_cut(ids, terms),
        Meaning::Qubo => Model::new(Domain::Binary, ids, 0.0, terms),
        Meaning::Ising => Model::new(Domain::Spin, ids, 0.0, terms),
    };
    Ok(Model {
        format: Some(format),
        ..model?
    })
}

fn or_library<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
    wanted: Option<usize>,
) -> Result<Model> {
    let [count] = header.exactly("a number of problems")?;
    let count = header.whole(count, &(1..TERMS.end), "a number of problems")? as usize;
    let wanted = wanted
        .or((count == 1).then_some(1))
        .filter(|wanted| (1..=count).contains(wanted));
    let wanted = wanted.ok_or_else(|| {
        header.error(format!(
            "the file holds {count} problems; choose one with --problem 1 to {count}"
        ))
    })?;
    let mut next = || {
        sized_terms(
            rest.next().ok_or_else(|| {
                header.error(format!(
                    "announces {count} problems, but the file ends before the last"
                ))
            })?,
            rest,
        )
    };
    (1..wanted).try_for_each(|_| next().map(drop))?;
    let (variables, terms) = next()?;
    (wanted..count).try_for_each(|_| next().map(drop))?;
    Ok(Model {
        maximize: true,
        ..numbered(Format::OrLibrary, Meaning::Qubo, variables, mirrored(terms))?
    })
}

fn qbsolv<'a>(header: Line<'a>, rest: &mut impl Iterator<Item = Line<'a>>) -> Result<Model> {
    let [_, _, _, most, nodes, couplers] =
        header.exactly("'p qubo 0 maxNodes nNodes nCouplers'")?;
    let ids = 0..header.whole(most, &(0..i64::MAX), "a number of nodes")?;
    let count = header.whole(nodes, &TERMS, "a number of nodes")?
        + header.whole(couplers, &TERMS, "a number of couplers")?;
    named(
        Format::Qbsolv,
        Meaning::Qubo,
        header.announced(count, rest, |line| line.term(&ids))?,
    )
}

fn coo<'a>(
    path: &Path,
    rest: impl Iterator<Item = Line<'a>>,
    vartype: Option<String>,
    meaning: Option<Meaning>,
) -> Result<Model> {
    let terms: Vec<Term> = rest
        .map(|line| line.term(&(0..i64::MAX)))
        .collect::<Result<_>>()?;
    let declared = [("spin", Meaning::Ising), ("binary", Meaning::Qubo)]
        .into_iter()
        .find(|kind| vartype.as_ref().is_some_and(|line| line.contains(kind.0)));
    let doubt = if terms.is_empty() {
        "holds no model"
    } else {
        "could be an Ising model or a QUBO: add a '# vartype=SPIN' or '# vartype=BINARY' line, or give --as ising or --as qubo"
    };
    named(
        Format::Coo,
        meaning
            .or(declared.map(|kind| kind.1))
            .ok_or_else(|| Error::in_file(path, doubt))?,
        terms,
    )
}

fn matrix_market<'a>(
    header: Line<'a>,
    rest: &mut impl Iterator<Item = Line<'a>>,
    banner: &str,
    meaning: Option<Meaning>,
) -> Result<Model> {
    let says = |word: &str| banner.split_whitespace().any(|other| other == word);
    if says("complex") || says("hermitian") || says("skew-symmetric") {
        return Err(header.error(
            "only real, integer and pattern matrices that are general or symmetric are models",
        ));
    }
    let [rows, columns, count] = if says("array") {
        header
            .exactly("rows and columns")
            .map(|[rows, columns]| [rows, columns, "0"])?
    } else {
        header.exactly("rows, columns and entries")?
    };
    let (side, is_symmetric) = (
        header.whole(rows, &VARIABLES, "a number of rows")?,
        says("symmetric"),
    );
    header.whole(columns, &(side..side + 1), "a number of columns")?;
    let (ids, count) = (
        1..side + 1,
        header.whole(count, &TERMS, "a number of entries")?,
    );
    let terms: Vec<Term> = if says("array") {
        let cells = ids.clone().flat_map(|column| {
            (if is_symmetric { column } else { 1 }..=side).map(move |row| (row, column))
        });
        let count = if is_symmetric {
            side * (side + 1) / 2
        } else {
            side * side
        };
        let weights = header.announced(count, rest, |line| {
            line.weight(line.exactly::<1>("one number")?[0])
        })?;
        cells
            .zip(weights)
            .map(|((row, column), weight)| (row, column, weight))
            .filter(|term| term.2 != 0.0)
            .collect()
    } else if says("pattern") {
        header.announced(count, rest, |line| {
            line.exactly("two indices").and_then(|[i, j]| {
                Ok((
                    line.whole(i, &ids, "an index")?,
                    line.whole(j, &ids, "an index")?,
                    1.0,
                ))
            })
        })?
    } else {
        header.announced(count, rest, |line| line.term(&ids))?
    };
    let has_diagonal = terms.iter().any(|term| term.0 == term.1);
    let meaning = meaning
        .or(says("pattern").then_some(Meaning::MaxCut))
        .or(has_diagonal.then_some(Meaning::Qubo));
    let meaning = meaning.ok_or_else(|| header.error("a matrix with no diagonal could be a graph to cut or a model's couplings: give --as maxcut, --as ising or --as qubo"))?;
    // A graph's edge is one edge, whether one triangle lists it or both do.
    let lists_both = !is_symmetric
        && terms.iter().any(|term| term.0 < term.1)
        && terms.iter().any(|term| term.0 > term.1);
    let terms = match meaning {
        Meaning::MaxCut if lists_both && is_mirrored(&terms) => {
            terms.into_iter().filter(|term| term.0 > term.1).collect()
        }
        Meaning::Qubo | Meaning::Ising if is_symmetric => mirrored(terms),
        _ => terms,
    };
    numbered(Format::MatrixMarket, meaning, side, terms)
}

fn is_mirrored(terms: &[Term]) -> bool {
    let triangle = |is_lower: bool| {
        let mut entries: Vec<_> = terms
            .iter()
            .filter(|term| term.0 != term.1 && (term.0 > term.1) == is_lower)
            .map(|&(i, j, weight)| (i.min(j), i.max(j), weight.to_bits()))
            .collect();
        entries.sort_unstable();
        entries
    };
    triangle(true) == triangle(false)
}
