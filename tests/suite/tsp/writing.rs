//! The files that a run writes, and tours that are read back.

use super::common::*;
use crate::support::*;
use heatbath::Context;
use heatbath::files::Request;
use heatbath::files::tsp::ReadOptions;
use heatbath::tsp::Instance;
use serde_json::Value;

/// Places on both sides of the antimeridian, whose names a spreadsheet or XML could take for code.
const PLACES: &str = "Name;Note;Lat;Lon
=1+1;a;-17,5;178
Apia;b;-13,8;-171,75
<Suva>;c;-18;178,5
Nuku'alofa;d;-21,1;-175,2
";

#[test]
fn written_tours_are_read_back_and_names_stay_text() {
    let folder = Folder::new();
    let path = folder.write("<b>.csv", PLACES);
    let instance = Instance::read(&path, &ReadOptions::default()).unwrap();
    let mut request = Request::new(file_source(path), search());
    request.job.from = Some("Apia".into());
    request.outputs.plot = Some(folder.path("t.svg"));
    for name in ["t.tour", "t.csv"] {
        request.outputs.output = Some(folder.path(name));
        let report = request.clone().run(&Context::new(&CPU)).unwrap().report;
        assert_eq!(
            instance.read_tour(&folder.path(name)).unwrap(),
            report.order
        );
    }

    let rows = csv_rows(&folder.path("t.csv"));
    assert_eq!(rows[0], ["Apia", "b", "-13.8", "-171.75"]);
    assert_eq!(rows[1], ["'=1+1", "a", "-17.5", "178"]);
    let picture = String::from_utf8(folder.read("t.svg")).unwrap();
    assert!(picture.contains("&lt;b&gt;: 4 cities"));
}

#[test]
fn a_written_table_is_read_back_by_its_own_ids() {
    let ranked = "rank,id,x,y\n2,1,0,0\n1,2,5,5\n3,3,0,5\n4,4,5,0\n5,5,9,9";
    let folder = Folder::new();
    let source = file_source(folder.write("ranked.csv", ranked));
    let report = solve_to(source, search(), folder.path("r.csv"));
    let order = read(ranked).unwrap().read_tour(&folder.path("r.csv"));
    assert_eq!(order.unwrap(), report.order);
}

#[test]
fn a_list_of_ids_must_name_each_city_once() {
    let folder = Folder::new();
    let instance = read(PLACES).unwrap();
    let read_list = |text: &str| instance.read_tour(&folder.write("list.txt", text));
    let closed = read_list("Apia\n\n<Suva>\n=1+1\nNuku'alofa\nApia");
    assert_eq!(closed.unwrap(), [1, 2, 0, 3]);
    for (text, expected) in [
        ("Apia\n<Suva>", "never visits"),
        ("Apia\nApia", "line 2: city 'Apia' is visited twice"),
        ("Oslo", "not in the instance"),
    ] {
        let message = read_list(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
}

#[test]
fn geojson_is_cut_at_the_antimeridian() {
    let folder = Folder::new();
    let source = file_source(folder.write("places.csv", PLACES));
    solve_to(source, search(), folder.path("t.geojson"));

    let map: Value = serde_json::from_slice(&folder.read("t.geojson")).unwrap();
    let features = map["features"].as_array().unwrap();
    assert_eq!(features.len(), 5);
    let route = features[0]["geometry"]["coordinates"].clone();
    let lines: Vec<Vec<[f64; 2]>> = serde_json::from_value(route).unwrap();
    assert_eq!(lines.len(), 3);
    assert_eq!(lines[0][0], [178.0, -17.5]);
    for leg in lines.iter().flat_map(|line| line.windows(2)) {
        assert!((leg[0][0] - leg[1][0]).abs() < 10.0);
    }
}

#[test]
fn options_that_do_not_suit_the_input_are_refused() {
    let folder = Folder::new();
    folder.write("square.csv", "x,y\n0,0\n0,1\n1,1\n1,0\n");
    folder.write("times.csv", "0,1,2\n3,0,4\n5,6,0\n");
    folder.write("tour.csv", "1 2 3 4\n");
    for (arguments, cause) in [
        ("square.csv --output a.geojson", "--output: GeoJSON needs"),
        (
            "times.csv --plot a.svg",
            "--plot: a picture needs coordinates",
        ),
        (
            "square.csv --start tour.csv --output tour.csv",
            "is an input",
        ),
        ("square.csv --to 9", "--to: there is no city '9'"),
        ("square.csv --open --from 1 --to 1", "--open and --to"),
        (
            "square.csv --evaluate tour.csv --trace a.csv",
            "--evaluate and --trace",
        ),
        (
            "square.csv --evaluate tour.csv --chains 2",
            "--evaluate and --chains",
        ),
        (
            "square.csv --open --from 2 --start tour.csv",
            "--start: this tour lacks",
        ),
        (
            "square.csv --plan [] --time-limit 1",
            "--plan and --time-limit",
        ),
        ("square.csv --columns a,b", "--columns must be"),
        ("square.csv --columns x,y,z", "change --columns"),
        (
            "square.csv --columns x,y --format matrix",
            "--columns and --format",
        ),
    ] {
        assert_refused(&folder, &format!("tsp {arguments}"), cause);
    }
}
