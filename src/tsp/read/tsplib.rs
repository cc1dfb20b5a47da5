//! TSPLIB95 files: coordinates under any of its rules, every matrix layout, and fixed edges.

use super::check_unique;
use crate::text::excerpt;
use crate::tsp::Instance;
use crate::tsp::geometry::rule::{Rule, geo_degrees, geo_point};
use crate::tsp::instance::{Distances, Id, MAX_CITIES, MAX_MATRIX_CITIES, MAX_ROUNDED_COORDINATE};
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

const SECTIONS: [&str; 5] = [
    "NODE_COORD_SECTION",
    "EDGE_WEIGHT_SECTION",
    "DISPLAY_DATA_SECTION",
    "FIXED_EDGES_SECTION",
    "TOUR_SECTION",
];

/// A line's number and text.
type Line<'a> = (usize, &'a str);

/// A file cut into its `KEY : value` entries and its sections, by upper-case name.
pub(super) struct File<'a> {
    path: &'a Path,
    entries: HashMap<String, Line<'a>>,
    sections: HashMap<String, (usize, Vec<Line<'a>>)>,
}

/// Whether some line opens a TSPLIB section.
pub(super) fn has_section(text: &str) -> bool {
    let opens = |line: &str| {
        SECTIONS.iter().any(|name| {
            line.get(..name.len())
                .is_some_and(|head| head.eq_ignore_ascii_case(name))
        })
    };
    text.lines().any(|line| opens(line.trim_start()))
}

impl<'a> File<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self> {
        let mut file = Self {
            path,
            entries: HashMap::new(),
            sections: HashMap::new(),
        };
        let mut section: Option<&mut Vec<Line>> = None;
        for (number, line) in (1..)
            .zip(text.lines().map(str::trim))
            .filter(|line| !line.1.is_empty() && !line.1.starts_with('#'))
        {
            let (key, value) = line.split_at(
                line.find(|c: char| c == ':' || c.is_whitespace())
                    .unwrap_or(line.len()),
            );
            let is_keyword =
                key.starts_with(|c: char| c.is_ascii_alphabetic()) && key.parse::<f64>().is_err();
            if let Some(lines) = section.as_mut().filter(|_| !is_keyword) {
                lines.push((number, line));
                continue;
            }
            let (key, value) = (
                key.to_ascii_uppercase(),
                value.trim_start().trim_start_matches(':').trim_start(),
            );
            if key == "EOF" {
                break;
            } else if key.ends_with("_SECTION") {
                if !SECTIONS.contains(&key.as_str()) || file.sections.contains_key(&key) {
                    return Err(Error::at_line(
                        path,
                        number,
                        format!("{} is unsupported or repeated", excerpt(&key)),
                    ));
                }
                let lines = Vec::from_iter((!value.is_empty()).then_some((number, value)));
                section = Some(&mut file.sections.entry(key).or_insert((number, lines)).1);
            } else if section.is_some() && !line.contains(':') {
                return Err(Error::at_line(
                    path,
                    number,
                    format!("{} is not a row of numbers", excerpt(line)),
                ));
            } else {
                section = None;
                file.entries.entry(key).or_insert((number, value));
            }
        }
        Ok(file)
    }

    /// The first word of an entry, in upper case.
    fn word(&self, key: &str) -> Option<(usize, String)> {
        let &(line, value) = self.entries.get(key)?;
        Some((line, value.split_whitespace().next()?.to_ascii_uppercase()))
    }

    fn section(&self, name: &str) -> Result<&(usize, Vec<Line<'a>>)> {
        self.sections
            .get(name)
            .ok_or_else(|| Error::in_file(self.path, format!("has no {name}")))
    }

    /// A section's words, each with its line.
    pub fn words(&self, name: &str) -> Result<impl Iterator<Item = Line<'a>>> {
        Ok(self
            .section(name)?
            .1
            .iter()
            .flat_map(|&(line, text)| text.split_whitespace().map(move |word| (line, word))))
    }

    fn number(&self, (line, word): Line) -> Result<f64> {
        let number = word.parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| {
            Error::at_line(
                self.path,
                line,
                format!("{} is not a finite number", excerpt(word)),
            )
        })
    }

    pub fn id(&self, (line, word): Line) -> Result<Id> {
        let id = word.parse().map(Id::Number);
        id.map_err(|_| {
            Error::at_line(
                self.path,
                line,
                format!("{} is not a city's number", excerpt(word)),
            )
        })
    }

    /// DIMENSION with its line, if the file gives one.
    fn dimension(&self, most: usize) -> Result<Option<(usize, usize)>> {
        let Some((line, word)) = self.word("DIMENSION") else {
            return Ok(None);
        };
        let cities = word
            .parse()
            .ok()
            .filter(|cities| (1..=most).contains(cities));
        let cause = || {
            format!(
                "DIMENSION is {}; this kind of instance can have 1 to {most} cities",
                excerpt(&word)
            )
        };
        cities
            .map(|cities| Some((line, cities)))
            .ok_or_else(|| Error::at_line(self.path, line, cause()))
    }

    /// The ids and points of a section with a row for each city.
    fn points(&self, name: &str, axes: usize) -> Result<(Vec<Id>, Vec<[f64; 3]>)> {
        let (dimension, (start, lines)) = (self.dimension(MAX_CITIES)?, self.section(name)?);
        let (mut ids, mut points) = (Vec::new(), Vec::new());
        for &(line, text) in lines {
            let words: Vec<_> = text.split_whitespace().collect();
            if words.len() != axes + 1 {
                let cause = format!(
                    "has {} values where a city's number and {axes} coordinates belong",
                    words.len()
                );
                return Err(Error::at_line(self.path, line, cause));
            }
            let mut point = [0.0; 3];
            for (coordinate, word) in point.iter_mut().zip(&words[1..]) {
                *coordinate = self.number((line, word))?;
                if coordinate.abs() > MAX_ROUNDED_COORDINATE {
                    return Err(Error::at_line(
                        self.path,
                        line,
                        format!("coordinates must lie within +-{MAX_ROUNDED_COORDINATE:e}"),
                    ));
                }
            }
            ids.push(self.id((line, words[0]))?);
            points.push(point);
        }
        let count = ids.len();
        if let Some((line, cities)) = dimension.filter(|&(_, cities)| cities != count) {
            return Err(Error::at_line(
                self.path,
                line,
                format!("DIMENSION is {cities}, but {name} has {count} cities"),
            ));
        }
        if !(1..=MAX_CITIES).contains(&count) {
            return Err(Error::at_line(
                self.path,
                *start,
                format!("{name} has {count} cities, not 1 to {MAX_CITIES}"),
            ));
        }
        check_unique(self.path, &ids, |city| lines[city].0)?;
        Ok((ids, points))
    }

    pub fn instance(&self) -> Result<Instance> {
        if let Some((line, kind)) = self
            .word("TYPE")
            .filter(|(_, kind)| kind != "TSP" && kind != "ATSP")
        {
            return Err(Error::at_line(
                self.path,
                line,
                format!("TYPE is {}, not TSP or ATSP", excerpt(&kind)),
            ));
        }
        let missing = || {
            Error::in_file(
                self.path,
                "has no EDGE_WEIGHT_TYPE, such as EUC_2D, to say how distances are measured",
            )
        };
        let (line, kind) = self.word("EDGE_WEIGHT_TYPE").ok_or_else(missing)?;
        let rule = match kind.as_str() {
            "EXPLICIT" => None,
            "EUC_2D" | "EUC_3D" => Some(Rule::Rounded),
            "MAN_2D" | "MAN_3D" => Some(Rule::Manhattan),
            "MAX_2D" | "MAX_3D" => Some(Rule::Maximum),
            "CEIL_2D" => Some(Rule::Ceiling),
            "ATT" => Some(Rule::Pseudo),
            "GEO" => Some(Rule::Geo),
            _ => {
                return Err(Error::at_line(
                    self.path,
                    line,
                    format!("EDGE_WEIGHT_TYPE {} is not supported", excerpt(&kind)),
                ));
            }
        };
        let mut instance = match rule {
            Some(rule) => self.of_points(rule, if kind.ends_with("3D") { 3 } else { 2 })?,
            None => self.of_matrix()?,
        };
        instance.description = if rule.is_some() {
            format!("TSPLIB {kind}")
        } else {
            format!("TSPLIB {}", instance.description)
        };
        instance.name = self.entries.get("NAME").map_or("", |name| name.1).into();
        instance.fixed = self.fixed_edges(&instance.ids)?;
        Ok(instance)
    }

    fn of_points(&self, rule: Rule, axes: usize) -> Result<Instance> {
        let (ids, mut points) = self.points("NODE_COORD_SECTION", axes)?;
        let geographic = rule == Rule::Geo;
        let map = points
            .iter()
            .map(|&[x, y, _]| {
                if geographic {
                    [geo_degrees(y), geo_degrees(x)]
                } else {
                    [x, y]
                }
            })
            .collect();
        if geographic {
            points
                .iter_mut()
                .for_each(|point| *point = geo_point(point[0], point[1]));
        }
        Ok(Instance {
            ids,
            map,
            geographic,
            ..Instance::new(0, Distances::Points { points, rule }, String::new())
        })
    }

    fn of_matrix(&self) -> Result<Instance> {
        let missing = |key: &str| Error::in_file(self.path, format!("has a matrix but no {key}"));
        let (dimension_line, n) = self
            .dimension(MAX_MATRIX_CITIES)?
            .ok_or_else(|| missing("DIMENSION"))?;
        let (line, layout) = self
            .word("EDGE_WEIGHT_FORMAT")
            .ok_or_else(|| missing("EDGE_WEIGHT_FORMAT"))?;
        // A triangle by columns is the other triangle by rows.
        let columns: fn(usize, usize) -> std::ops::Range<usize> = match layout.as_str() {
            "FULL_MATRIX" => |_, n| 0..n,
            "UPPER_ROW" | "LOWER_COL" => |row, n| row + 1..n,
            "UPPER_DIAG_ROW" | "LOWER_DIAG_COL" => |row, n| row..n,
            "LOWER_ROW" | "UPPER_COL" => |row, _| 0..row,
            "LOWER_DIAG_ROW" | "UPPER_DIAG_COL" => |row, _| 0..row + 1,
            _ => {
                return Err(Error::at_line(
                    self.path,
                    line,
                    format!("EDGE_WEIGHT_FORMAT {} is not supported", excerpt(&layout)),
                ));
            }
        };
        let (needed, given) = (
            (0..n).map(|row| columns(row, n).len()).sum::<usize>(),
            self.words("EDGE_WEIGHT_SECTION")?.count(),
        );
        if given != needed {
            let cause = format!(
                "DIMENSION {n} calls for {needed} weights as {layout}, but there are {given}"
            );
            return Err(Error::at_line(self.path, dimension_line, cause));
        }
        let (mut matrix, is_triangle) = (vec![0.0; n * n], layout != "FULL_MATRIX");
        let cells = (0..n).flat_map(|row| columns(row, n).map(move |column| (row, column)));
        for ((row, column), word) in cells
            .zip(self.words("EDGE_WEIGHT_SECTION")?)
            .filter(|((row, column), _)| row != column)
        {
            matrix[row * n + column] = self.number(word)?;
            if is_triangle {
                matrix[column * n + row] = matrix[row * n + column];
            }
        }
        let mut instance =
            Instance::from_matrix(n, matrix).map_err(|error| Error::in_file(self.path, error))?;
        if let Some(name) = ["DISPLAY_DATA_SECTION", "NODE_COORD_SECTION"]
            .into_iter()
            .find(|name| self.sections.contains_key(*name))
        {
            instance.map = self
                .points(name, 2)?
                .1
                .iter()
                .map(|&[x, y, _]| [x, y])
                .collect();
        }
        Ok(instance)
    }

    fn fixed_edges(&self, ids: &[Id]) -> Result<Vec<[usize; 2]>> {
        let Ok(words) = self.words("FIXED_EDGES_SECTION") else {
            return Ok(Vec::new());
        };
        let cities: HashMap<_, _> = ids.iter().zip(0..).collect();
        let city = |word: Line| {
            let unknown = || {
                Error::at_line(
                    self.path,
                    word.0,
                    format!("there is no city {}", excerpt(word.1)),
                )
            };
            cities.get(&self.id(word)?).copied().ok_or_else(unknown)
        };
        let ends: Vec<usize> = words
            .take_while(|word| word.1 != "-1")
            .map(city)
            .collect::<Result<_>>()?;
        match ends.as_chunks() {
            (edges, []) => Ok(edges.into()),
            _ => Err(Error::at_line(
                self.path,
                self.section("FIXED_EDGES_SECTION")?.0,
                "a fixed edge has only one end",
            )),
        }
    }
}
