//! Each format's conventions, files that are wrong, and the files that a search writes.

use super::models::energies;
use crate::support::{Folder, assert_refused, command, csv_rows, run_json};
use heatbath::Result;
use heatbath::files::quadratic::ReadOptions;
use heatbath::quadratic::{Clamp, Domain, Meaning, Model};
use std::io::Write;

const MTX: &str = "%%MatrixMarket matrix";

/// The energies of the states 00, 10, 01 and 11 of two variables, in three models.
const QUBO: [f64; 4] = [0.0, 1.5, 0.0, 7.5];
const CUT: [f64; 4] = [0.0, -3.0, -3.0, 0.0];
const ISING: [f64; 4] = [1.5, -1.5, -4.5, 4.5];

fn read_as(name: &str, text: &str, meaning: Option<Meaning>) -> Result<Model> {
    let mut options = ReadOptions::default();
    options.meaning = meaning;
    Model::read(&Folder::new().write(name, text), &options)
}

fn read(name: &str, text: &str) -> Result<Model> {
    read_as(name, text, None)
}

#[track_caller]
fn assert_model(model: Result<Model>, ids: [i64; 2], expected: [f64; 4]) {
    let model = model.unwrap();
    assert_eq!(model.ids(), ids);
    assert_eq!(energies(&model), expected);
}

#[test]
fn gset_is_a_cut_and_its_lookalikes_are_qubos() {
    assert_model(read("g", "2 1\n1 2 3\n"), [1, 2], CUT);
    let spreadsheet = "\u{feff}My graph\r\n\r\n2;1;\r\n1;2;3,0\r\n;;\r\n";
    assert_model(read("g.csv", spreadsheet), [1, 2], CUT);
    assert_model(read("q", "2 2\n1 1 1.5\n1 2 3\n"), [1, 2], QUBO);
    let no_diagonal = read("q.sparse", "2 1\n1 2 3\n");
    assert_model(no_diagonal, [1, 2], [0.0, 0.0, 0.0, 6.0]);
    let or_library = " 1\n 2 2\n 1 1 -1.5\n 1 2 -3\n";
    assert_model(read("q.txt", or_library), [1, 2], QUBO);
}

#[test]
fn lists_of_terms_have_the_ids_that_occur() {
    let qbsolv = "c remark\np qubo 0 9 1 1\nc nodes\n3 3 1.5\n3 8 6\n";
    assert_model(read("q.qubo", qbsolv), [3, 8], QUBO);
    let coo = "# vartype=BINARY\n0 0 15e-1\n0 5 2\n5 0 4\n";
    assert_model(read("q.coo", coo), [0, 5], QUBO);
    let table = "i,j,weight\n0,0,1.5\n0,1,3\n";
    assert_model(read_as("s.csv", table, Some(Meaning::Ising)), [0, 1], ISING);
    let bqpjson = r#"{"variable_ids": [9, 4], "variable_domain": "spin", "scale": 2, "offset": 0,
        "linear_terms": [{"id": 4, "coeff": 0.75}],
        "quadratic_terms": [{"id_tail": 4, "id_head": 9, "coeff": 1.5}]}"#;
    assert_model(read("s.json", bqpjson), [4, 9], ISING);
}

#[test]
fn matrix_market_is_a_qubo_or_a_graph() {
    let triangle = format!("{MTX} coordinate real symmetric\n% remark\n2 2 2\n1 1 1.5\n2 1 3\n");
    assert_model(read("q.mtx", &triangle), [1, 2], QUBO);
    let array = format!("{MTX} array real general\n2 2\n1.5\n2\n4\n0\n");
    assert_model(read("q.mtx", &array), [1, 2], QUBO);
    let both_ways = format!("{MTX} coordinate integer general\n2 2 2\n1 2 3\n2 1 3\n");
    let graph = read_as("g.mtx", &both_ways, Some(Meaning::MaxCut));
    assert_model(graph, [1, 2], CUT);
    let pattern = format!("{MTX} coordinate pattern symmetric\n2 2 1\n2 1\n");
    assert_model(read("g.mtx", &pattern), [1, 2], [0.0, -1.0, -1.0, 0.0]);
}

#[test]
fn wrong_files_are_refused_with_line_and_cause() {
    for (text, cause) in [
        ("", "no model"),
        (
            "3 2\n1 2 1\n",
            "line 1: announces 2 entries, but the file ends after 1",
        ),
        ("3 1\n1 2 1\n2 3 1\n", "line 3: there are more entries"),
        ("3 1\n1 4 1\n", "line 2: '4' is not an index from 1 to 3"),
        ("3 1\n0 1 1\n", "line 2: '0' is not an index"),
        ("3 1\n1 2 nan\n", "line 2: 'nan' is not a finite number"),
        ("3 1\n1 2 1,234\n", "line 2: '1,234'"),
        (
            "3 1\n1 2\n",
            "line 2: '1 2' is not two indices and a weight",
        ),
        ("3000000000 1\n1 2 1\n", "line 1"),
        ("# vartype=SPIN\nO 1 -5\n0 1 1\n", "line 2: 'O'"),
        ("p qubo 0 4 1 1\n0 0 1\n", "line 1: announces 2"),
        ("{\n\"variable_ids\": [1", "line 2: is not bqpjson"),
    ] {
        let error = read("model", text).expect_err(text);
        assert!(error.is_bad_input(), "{text}: {error}");
        assert!(error.to_string().contains(cause), "{text}: {error}");
    }
}

#[test]
fn doubtful_files_are_refused_with_the_option_that_settles_them() {
    let folder = Folder::new();
    let no_diagonal = format!("{MTX} coordinate real symmetric\n2 2 1\n2 1 3\n");
    for (text, cause) in [
        ("2\n2 0\n2 0\n", "2 problems; give --problem 1 to 2"),
        ("0 1 1\n", "an Ising model or a QUBO"),
        ("0 1 1\n", "give --as ising or --as qubo"),
        (&no_diagonal, "give --as maxcut or --as ising or --as qubo"),
    ] {
        assert!(!read("model", text).unwrap_err().to_string().contains("--"));
        folder.write("model", text);
        assert_refused(&folder, "solve model", cause);
    }
    folder.write("graph", "2 1\n1 2 3\n");
    assert_refused(&folder, "solve graph --as qubo", "--as: does not apply");
}

#[test]
fn a_restricted_boltzmann_machine_is_read_from_its_arrays() {
    let folder = Folder::new();
    let path = folder.path("rbm.npz");
    let mut archive = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    let mut add = |name: &str, shape: &[u64], values: &[f32]| {
        folder.write_npy(name, shape, npyz::Order::C, values);
        let options = zip::write::SimpleFileOptions::default();
        archive.start_file(name, options).unwrap();
        archive.write_all(&folder.read(name)).unwrap();
    };
    add("W.npy", &[2, 1], &[1.0, 2.0]);
    add("a.npy", &[2], &[10.0, 20.0]);
    add("b.npy", &[1], &[100.0]);
    archive.finish().unwrap();

    let model = Model::read(&path, &ReadOptions::default()).unwrap();
    assert_eq!(
        energies(&model),
        [0.0, -10.0, -20.0, -30.0, -100.0, -111.0, -122.0, -133.0]
    );
}

#[test]
fn clamps_and_constraints_go_by_the_files_ids() {
    let folder = Folder::new();
    let mut model = Model::new(Domain::Spin, (1..=9).collect(), 0.0, []).unwrap();
    let clamps = folder.write("c.csv", "Value;Variable\n-1;9\n1;8\n");
    model.read_clamps(&clamps).unwrap();
    let groups = folder.write("g.txt", "# groups\nOne-Hot 1, 3\npermutation 4..7\n");
    model.read_constraints(&groups).unwrap();

    let expected = [(8, false), (7, true)].map(Clamp::from);
    assert_eq!(model.restrictions.clamps, expected);
    assert_eq!(model.restrictions.one_hot, [[0, 2]]);
    assert_eq!(model.restrictions.permutations, [[3, 4, 5, 6]]);

    for text in ["10 1", "1 0"] {
        let error = model.read_clamps(&folder.write("c.csv", text)).unwrap_err();
        assert!(error.to_string().contains("line 1"), "{error}");
    }
    for text in [
        "one-hot 1 10",
        "permutation 1..3",
        "at-most 1 2",
        "one-hot 1 5..3",
    ] {
        let path = folder.write("g.txt", text);
        let error = model.read_constraints(&path).unwrap_err();
        assert!(error.to_string().contains("line 1"), "{error}");
    }
}

#[test]
fn a_search_writes_its_state_trace_and_plot() {
    let folder = Folder::new();
    folder.write("a.coo", "# vartype=BINARY\n3 3 -1\n8 8 2\n");
    let outputs = "--output best.csv --trace trace.csv --plot plot.svg";
    let report = run_json(&folder, &format!("solve a.coo {outputs}"));
    assert_eq!(report["value"], -1.0);
    assert_eq!(folder.read("best.csv"), b"variable,value\n3,1\n8,0\n");
    let trace = csv_rows(&folder.path("trace.csv"));
    assert_eq!(trace.last().unwrap()[1..], ["1", "43", "0", "-1", "-1"]);
    let plot = String::from_utf8(folder.read("plot.svg")).unwrap();
    assert!(plot.contains("COO: minimise the QUBO value"));
}

#[test]
fn a_state_too_long_to_print_gets_a_hint() {
    let folder = Folder::new();
    folder.write("graph", "101 1\n1 2 1\n");
    let has_hint = |arguments| {
        let printed = command(&folder, arguments).output().unwrap().stdout;
        printed.ends_with(b"--output or --json gives the state.\n")
    };
    assert!(has_hint("solve graph"));
    assert!(!has_hint("solve graph --output best.npy"));
}
