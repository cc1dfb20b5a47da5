//! Instances and tours that come as arrays, columns and lists.

use super::common::*;
use crate::support::*;
use heatbath::files::Request;
use heatbath::files::tsp::{Cells, Column, Format, ReadOptions, Source};
use heatbath::tsp::{Id, Instance, Report};
use heatbath::{Array, Context, Input, Job as _, Result};

/// The corners of a unit square, in an order that crosses itself.
const SQUARE: [f64; 8] = [0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 0.0];

fn square() -> Source {
    array_source(&[4, 2], SQUARE.into(), ReadOptions::default())
}

fn run(source: Source, job: heatbath::tsp::Job) -> Result<Report> {
    Ok(Request::new(source, job).run(&Context::new(&CPU))?.report)
}

fn tour(ids: &[i64]) -> Option<Input<Vec<Id>>> {
    Some(Input::new(ids.iter().copied().map(Id::Number).collect()))
}

fn naming(columns: &[&str]) -> ReadOptions {
    let mut options = ReadOptions::default();
    options.columns = Some(columns.iter().map(|&name| name.into()).collect());
    options
}

#[test]
fn an_arrays_cities_count_from_zero_except_in_a_tour_file() {
    let folder = Folder::new();
    let mut job = search();
    job.from = Some(Id::Number(0));
    job.to = Some(Id::Number(3));
    job.start = tour(&[0, 1, 2, 3]);
    let report = solve_to(square(), job.clone(), folder.path("t.tour"));
    assert_eq!(joined(&report.tour), "0|2|1|3");
    assert_eq!(report.order, [0, 2, 1, 3]);
    assert!(report.to_string().ends_with("Path length: 3\n0, 2, 1, 3"));
    assert!(
        folder
            .read("t.tour")
            .ends_with(b"TOUR_SECTION\n1\n3\n2\n4\n-1\nEOF\n")
    );

    solve_to(square(), job, folder.path("t.csv"));
    assert_eq!(
        folder.read("t.csv"),
        b"id,x,y\n0,0,0\n2,0,1\n1,1,1\n3,1,0\n"
    );
    for name in ["t.tour", "t.csv"] {
        let mut job = search();
        job.evaluate = Some(Input::named(folder.path(name).to_str().unwrap()));
        assert_eq!(run(square(), job).unwrap().order, [0, 2, 1, 3]);
    }
}

#[test]
fn a_tour_in_memory_must_name_each_city_once() {
    let evaluate = |ids: &[i64]| {
        let mut job = search();
        job.evaluate = tour(ids);
        run(square(), job)
    };
    assert_eq!(evaluate(&[0, 2, 1, 3, 0]).unwrap().length, 4.0);
    for (ids, expected) in [
        (
            &[1, 2, 3, 4][..],
            "`evaluate`: city '4' is not in the instance",
        ),
        (&[0, 1, 1, 2], "`evaluate`: city '1' is visited twice"),
        (&[], "`evaluate`: never visits city '0'"),
    ] {
        assert_eq!(evaluate(ids).unwrap_err().to_string(), expected);
    }

    let mut unread = search();
    unread.start = Some(Input::named("best.tour"));
    let error = unread.run(&points(20), &Context::new(&CPU)).unwrap_err();
    assert_eq!(error.to_string(), "`start`: best.tour has not been read");
}

#[test]
fn an_array_is_points_or_a_matrix_with_any_diagonal() {
    let make = |shape: [usize; 2], values: Vec<f64>, options: &ReadOptions| {
        Instance::from_array(Array::new(shape.into(), values).unwrap(), options)
    };
    let unsaid = ReadOptions::default();
    let mut as_matrix = ReadOptions::default();
    as_matrix.format = Some(Format::Matrix);
    let matrix = |filler: f64| vec![filler, 1.0, 2.0, 3.0, filler, 4.0, 5.0, 6.0, filler];
    for (filler, options) in [
        (f64::NAN, &unsaid),
        (f64::INFINITY, &unsaid),
        (0.0, &as_matrix),
        (99.0, &as_matrix),
    ] {
        let instance = make([3, 3], matrix(filler), options).unwrap();
        assert_eq!(distances(&instance), matrix(0.0));
        assert_eq!(joined(instance.ids()), "0|1|2");
    }
    let in_space = make([2, 3], vec![0.0, 0.0, 0.0, 1.0, 2.0, 2.0], &unsaid);
    assert_eq!(in_space.unwrap().distance(0, 1), 3.0);

    let mut forbidding = vec![1.0; 16];
    forbidding[1] = f64::INFINITY;
    for (shape, values, options, expected) in [
        ([3, 3], matrix(0.0), &unsaid, "give `format` = points"),
        ([5, 4], vec![1.0; 20], &unsaid, "has shape [5, 4]"),
        ([4, 4], forbidding, &unsaid, "row 0, column 1 is inf"),
        ([0, 2], vec![], &unsaid, "1 to 20000000 cities"),
        ([0, 2], vec![], &naming(&["x", "y"]), "no rows"),
        (
            [1, 2],
            vec![91.0, 0.0],
            &naming(&["lat", "lon"]),
            "row 0: '91.0' is out of range",
        ),
    ] {
        let message = make(shape, values, options).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn named_columns_make_an_arrays_points_places() {
    let equator = vec![0.0, 0.0, 0.0, 90.0, 0.0, 45.0, 0.0, 10.0];
    let source = array_source(&[4, 2], equator, naming(&["lat", "lon"]));
    let mut job = search();
    job.open = true;
    let folder = Folder::new();
    let report = solve_to(source, job, folder.path("t.geojson"));
    assert_eq!(joined(&report.tour), "0|3|2|1");
    assert!((report.length - std::f64::consts::FRAC_PI_2 * 6371.0088).abs() < 1e-6);
}

/// The columns of plain CSV, each of the type that a data frame would give it.
fn data_frame(text: &str) -> Vec<Column> {
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    let mut columns = Vec::new();
    for (index, &heading) in rows[0].iter().enumerate() {
        let texts = || rows[1..].iter().map(|row| row[index]);
        let number = |text: &str| {
            if text.is_empty() {
                Ok(f64::NAN)
            } else {
                text.parse()
            }
        };
        let cells = if let Ok(integers) = texts().map(str::parse).collect() {
            Cells::Integers(integers)
        } else if let Ok(numbers) = texts().map(number).collect() {
            Cells::Numbers(numbers)
        } else {
            Cells::Text(texts().map(String::from).collect())
        };
        columns.push(Column::new(heading, cells));
    }
    columns
}

fn table_source(text: &str) -> Source {
    Source::Table {
        columns: data_frame(text),
        options: ReadOptions::default(),
    }
}

#[test]
fn columns_are_understood_and_written_as_the_same_table_in_a_file() {
    let places = "Name,Load,Lat,Lon\n=a,1.5,-17.5,178.0\nb,,-13.8,-171.75\nc,2.0,-18.0,178.5\nd,7.0,-21.1,-175.2";
    let folder = Folder::new();
    for (text, extension) in [
        (places, "csv"),
        (places, "geojson"),
        ("y,x\n0,0\n5,5\n0,5\n5,0", "csv"),
        ("a,b\n0.5,0.0\n5.0,5.5\n0.0,5.0\n5.0,0.0", "csv"),
        (
            "id,x,y,z\n7.0,0,0,1\n3.0,5,5,1\n0.0,0,5,2\n9.0,5,0,3",
            "tour",
        ),
        ("id,x,y\n9007199254740993,0,0\n2,5,5\n3,0,5\n4,5,0", "csv"),
        ("who,a,b\np,0,0\nq,5,5\nr,0,5\ns,5,0", "csv"),
        ("city,x,y\nA,0,0\nB,5,5\nA,0,5\nD,5,0", "csv"),
        ("name,x,y\nA,0,0\nB,5,5\nC,0,5\nD,5,0\nTotal,10,10", "csv"),
        ("a,b,c,d\n,1,2,9\n3,,4,1\n5,6,,2\n1,8,3,", "csv"),
        ("from,a,b,c\na,0,1,2\nb,3,0,4\nc,5,6,0", "csv"),
    ] {
        let from_file = format!("file.{extension}");
        let from_values = format!("values.{extension}");
        let file = file_source(folder.write("cities.csv", text));
        let expected = solve_to(file, search(), folder.path(&from_file));
        let report = solve_to(table_source(text), search(), folder.path(&from_values));
        assert_eq!(repeatable(&report), repeatable(&expected), "{text}");
        assert_eq!(report.warnings.len(), expected.warnings.len(), "{text}");
        assert_eq!(folder.read(&from_values), folder.read(&from_file), "{text}");
    }
}

#[test]
fn wrong_columns_are_refused_with_row_and_cause() {
    for (text, expected) in [
        ("x,y", "no rows"),
        (
            "x,y\n1,2\n3,\n4,5",
            "row 2: NaN in column 2 is not a finite number",
        ),
        (
            "x,y\n1,2\n3,far\n4,5",
            "row 2: 'far' in column 2 is not a number",
        ),
        (
            "id,x,y\n1,0,0\n2,1,1\n1,2,2",
            "row 3: the id '1' is repeated from row 1",
        ),
        ("a,b,c\n1.5,2,3\n4,5,6\n7,8,9\n1,1,1", "give `columns`"),
    ] {
        let message = run(table_source(text), search()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let ragged = vec![
        Column::new("x", Cells::Integers(vec![1, 2])),
        Column::new("y", Cells::Integers(vec![1])),
    ];
    assert!(Instance::from_columns(ragged, &ReadOptions::default()).is_err());
}
