//! TSPLIB95 instances: coordinates under any of its rules, every matrix layout, and fixed edges.

use super::ids::Repeat;
use super::tsplib_file::{File, Keyword, Piece};
use crate::text::excerpt;
use crate::tsp::geometry::point::Point;
use crate::tsp::geometry::rule::{Rule, geo_degrees, geo_point};
use crate::tsp::id::CityIndex;
use crate::tsp::instance::{
    Distances, MAX_CITIES, MAX_MATRIX_CITIES, MAX_ROUNDED_COORDINATE, Numbering,
};
use crate::tsp::{Id, Instance};
use crate::{Error, Result};
use std::ops::Range;

pub(super) fn instance(file: &File) -> Result<Instance> {
    if let Some(kind) = file.keyword("TYPE")
        && !["TSP", "ATSP"].contains(&kind.word.as_str())
    {
        let cause = format!("TYPE is {}, not TSP or ATSP", excerpt(&kind.word));
        return Err(file.error(kind.line, cause));
    }
    let Some(weights) = file.keyword("EDGE_WEIGHT_TYPE") else {
        let cause = "has no EDGE_WEIGHT_TYPE, such as EUC_2D, to say how distances are measured";
        return Err(Error::in_file(file.path, cause));
    };
    let mut instance = if weights.word == "EXPLICIT" {
        of_matrix(file)?
    } else {
        of_points(file, weights)?
    };
    instance.description.insert_str(0, "TSPLIB ");
    instance.name = file.value("NAME").unwrap_or_default().into();
    instance.fixed = fixed_edges(file, instance.ids())?;
    Ok(instance)
}

fn unsupported(file: &File, key: &str, value: &Keyword) -> Error {
    let cause = format!("{key} {} is not supported", excerpt(&value.word));
    file.error(value.line, cause)
}

/// The number of cities that a file claims to have.
struct Dimension {
    line: usize,
    cities: usize,
}

fn dimension(file: &File, max_cities: usize) -> Result<Option<Dimension>> {
    let Some(Keyword { line, word }) = file.keyword("DIMENSION") else {
        return Ok(None);
    };
    match word.parse() {
        Ok(cities) if (1..=max_cities).contains(&cities) => Ok(Some(Dimension { line, cities })),
        _ => {
            let cause = format!(
                "DIMENSION is {}; this kind of instance can have 1 to {max_cities} cities",
                excerpt(&word)
            );
            Err(file.error(line, cause))
        }
    }
}

fn of_points(file: &File, weights: Keyword) -> Result<Instance> {
    let rule = match weights.word.as_str() {
        "EUC_2D" | "EUC_3D" => Rule::Rounded,
        "MAN_2D" | "MAN_3D" => Rule::Manhattan,
        "MAX_2D" | "MAX_3D" => Rule::Maximum,
        "CEIL_2D" => Rule::Ceiling,
        "ATT" => Rule::Pseudo,
        "GEO" => Rule::Geo,
        _ => return Err(unsupported(file, "EDGE_WEIGHT_TYPE", &weights)),
    };
    let axes = if weights.word.ends_with("3D") { 3 } else { 2 };
    let Cities { ids, mut points } = read_cities(file, "NODE_COORD_SECTION", axes)?;
    let mut map = flat_map(&points);
    if rule == Rule::Geo {
        for (point, place) in points.iter_mut().zip(&mut map) {
            let [latitude, longitude, _] = *point;
            *point = geo_point(latitude, longitude);
            *place = [geo_degrees(longitude), geo_degrees(latitude)];
        }
    }
    let mut instance = Instance::new(0, Distances::Points { points, rule }, weights.word);
    instance.set_ids(ids);
    instance.map = map;
    instance.geographic = rule == Rule::Geo;
    Ok(instance)
}

fn flat_map(points: &[Point]) -> Vec<[f64; 2]> {
    points.iter().map(|&[x, y, _]| [x, y]).collect()
}

/// The contents of a section that has a row for each city.
struct Cities {
    ids: Vec<Id>,
    points: Vec<Point>,
}

fn read_cities(file: &File, name: &str, axes: usize) -> Result<Cities> {
    let dimension = dimension(file, MAX_CITIES)?;
    let section = file.section(name)?;
    let mut ids = Vec::new();
    let mut points = Vec::new();
    let mut words = Vec::new();
    for row in &section.rows {
        words.clear();
        words.extend(row.words());
        if words.len() != axes + 1 {
            let count = words.len();
            let cause =
                format!("has {count} values where a city's number and {axes} coordinates belong");
            return Err(file.error(row.line, cause));
        }
        points.push(read_point(file, &words[1..])?);
        ids.push(file.id(words[0])?);
    }

    let count = ids.len();
    if let Some(Dimension { line, cities }) = dimension
        && cities != count
    {
        let cause = format!("DIMENSION is {cities}, but {name} has {count} cities");
        return Err(file.error(line, cause));
    }
    if !(1..=MAX_CITIES).contains(&count) {
        let cause = format!("{name} has {count} cities, not 1 to {MAX_CITIES}");
        return Err(file.error(section.line, cause));
    }
    if let Some(repeat) = Repeat::find(&ids) {
        let first_place = format!("line {}", section.rows[repeat.first].line);
        let cause = repeat.cause(&ids, &first_place);
        return Err(file.error(section.rows[repeat.second].line, cause));
    }
    Ok(Cities { ids, points })
}

fn read_point(file: &File, words: &[Piece]) -> Result<Point> {
    let mut point = [0.0; 3];
    for (coordinate, &word) in point.iter_mut().zip(words) {
        *coordinate = file.number(word)?;
        if coordinate.abs() > MAX_ROUNDED_COORDINATE {
            let cause = format!("coordinates must lie within +-{MAX_ROUNDED_COORDINATE:e}");
            return Err(file.error(word.line, cause));
        }
    }
    Ok(point)
}

/// The part of a matrix that a file lists, row by row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Full,
    Upper,
    UpperWithDiagonal,
    Lower,
    LowerWithDiagonal,
}

impl Part {
    /// A triangle by columns is the other triangle by rows.
    fn named(layout: &str) -> Option<Self> {
        match layout {
            "FULL_MATRIX" => Some(Self::Full),
            "UPPER_ROW" | "LOWER_COL" => Some(Self::Upper),
            "UPPER_DIAG_ROW" | "LOWER_DIAG_COL" => Some(Self::UpperWithDiagonal),
            "LOWER_ROW" | "UPPER_COL" => Some(Self::Lower),
            "LOWER_DIAG_ROW" | "UPPER_DIAG_COL" => Some(Self::LowerWithDiagonal),
            _ => None,
        }
    }

    fn columns(self, row: usize, cities: usize) -> Range<usize> {
        match self {
            Self::Full => 0..cities,
            Self::Upper => row + 1..cities,
            Self::UpperWithDiagonal => row..cities,
            Self::Lower => 0..row,
            Self::LowerWithDiagonal => 0..row + 1,
        }
    }
}

fn of_matrix(file: &File) -> Result<Instance> {
    let missing = |key: &str| Error::in_file(file.path, format!("has a matrix but no {key}"));
    let dimension = dimension(file, MAX_MATRIX_CITIES)?.ok_or_else(|| missing("DIMENSION"))?;
    let layout = file
        .keyword("EDGE_WEIGHT_FORMAT")
        .ok_or_else(|| missing("EDGE_WEIGHT_FORMAT"))?;
    let matrix = read_matrix(file, &dimension, &layout)?;
    let mut instance = Instance::from_numbered_matrix(dimension.cities, matrix, Numbering::Rows)
        .map_err(|error| error.blaming(file.path))?;

    let drawings = ["DISPLAY_DATA_SECTION", "NODE_COORD_SECTION"];
    if let Some(name) = drawings.into_iter().find(|name| file.has(name)) {
        instance.map = flat_map(&read_cities(file, name, 2)?.points);
    }
    Ok(instance)
}

fn read_matrix(file: &File, dimension: &Dimension, layout: &Keyword) -> Result<Vec<f64>> {
    let cities = dimension.cities;
    let Some(part) = Part::named(&layout.word) else {
        return Err(unsupported(file, "EDGE_WEIGHT_FORMAT", layout));
    };
    let section = file.section("EDGE_WEIGHT_SECTION")?;
    // The weights are counted first, so that a short file cannot claim a large matrix's memory.
    let needed: usize = (0..cities).map(|row| part.columns(row, cities).len()).sum();
    let given = section.words().count();
    if given != needed {
        let layout = &layout.word;
        let cause = format!(
            "DIMENSION {cities} calls for {needed} weights as {layout}, but there are {given}"
        );
        return Err(file.error(dimension.line, cause));
    }

    let mut matrix = vec![0.0; cities * cities];
    let mut words = section.words();
    for row in 0..cities {
        for (column, word) in part.columns(row, cities).zip(&mut words) {
            if column == row {
                continue;
            }
            let weight = file.number(word)?;
            matrix[row * cities + column] = weight;
            if part != Part::Full {
                matrix[column * cities + row] = weight;
            }
        }
    }
    Ok(matrix)
}

fn fixed_edges(file: &File, ids: &[Id]) -> Result<Vec<[usize; 2]>> {
    let Ok(section) = file.section("FIXED_EDGES_SECTION") else {
        return Ok(Vec::new());
    };
    let index = CityIndex::new(ids);
    let mut ends = Vec::new();
    for word in section.listed_words() {
        let Some(city) = index.city(&file.id(word)?) else {
            let cause = format!("there is no city {}", excerpt(word.text));
            return Err(file.error(word.line, cause));
        };
        ends.push(city);
    }
    match ends.as_chunks() {
        (edges, []) => Ok(edges.into()),
        _ => Err(file.error(section.line, "a fixed edge has only one end")),
    }
}
