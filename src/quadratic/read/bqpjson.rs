//! bqpjson: minimise scale * (offset + linear terms + quadratic terms).

use super::Format;
use crate::quadratic::{Domain, Model};
use crate::{Error, Result};
use serde::Deserialize;
use std::path::Path;

#[derive(Deserialize)]
struct File {
    variable_ids: Vec<i64>,
    variable_domain: Kind,
    scale: f64,
    offset: f64,
    linear_terms: Vec<Linear>,
    quadratic_terms: Vec<Quadratic>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Spin,
    Boolean,
}

#[derive(Deserialize)]
struct Linear {
    id: i64,
    coeff: f64,
}

#[derive(Deserialize)]
struct Quadratic {
    id_tail: i64,
    id_head: i64,
    coeff: f64,
}

pub(super) fn read(path: &Path, text: &str) -> Result<Model> {
    let mut file: File = serde_json::from_str(text)
        .map_err(|error| Error::at_line(path, error.line(), format!("is not bqpjson: {error}")))?;
    file.variable_ids.sort_unstable();
    if let Some(pair) = file.variable_ids.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(Error::in_file(
            path,
            format!("variable_ids repeats {}", pair[0]),
        ));
    }
    if let Some(term) = file
        .quadratic_terms
        .iter()
        .find(|term| term.id_tail == term.id_head)
    {
        return Err(Error::in_file(
            path,
            format!("a quadratic term joins {} to itself", term.id_tail),
        ));
    }
    let index = |id: i64| {
        file.variable_ids.binary_search(&id).map_err(|_| {
            Error::in_file(path, format!("a term names {id}, which variable_ids lacks"))
        })
    };
    let linear = file
        .linear_terms
        .iter()
        .map(|term| (term.id, term.id, term.coeff));
    let terms = linear.chain(
        file.quadratic_terms
            .iter()
            .map(|term| (term.id_tail, term.id_head, term.coeff)),
    );
    let terms: Vec<_> = terms
        .map(|(i, j, weight)| Ok((index(i)?, index(j)?, file.scale * weight)))
        .collect::<Result<_>>()?;
    let domain = if matches!(file.variable_domain, Kind::Spin) {
        Domain::Spin
    } else {
        Domain::Binary
    };
    Ok(Model {
        format: Some(Format::BqpJson),
        ..Model::new(domain, file.variable_ids, file.scale * file.offset, terms)?
    })
}
