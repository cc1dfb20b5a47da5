//! Each format's conventions, and files that are wrong.

use crate::support::Folder;
use heatbath::Result;
use heatbath::exact;
use heatbath::quadratic::{Domain, Meaning, Model, ReadOptions};
use std::io::Write;

fn read(name: &str, text: &str, meaning: Option<Meaning>) -> Result<Model> {
    Model::read(
        &Folder::new().write(name, text),
        &ReadOptions {
            meaning,
            ..Default::default()
        },
    )
}

const MTX: &str = "%%MatrixMarket matrix";

#[test]
fn each_format_has_its_own_objective() {
    // Energies of 00, 10, 01 and 11.
    let (qubo, cut, ising) = (
        [0.0, 1.5, 0.0, 7.5],
        [0.0, -3.0, -3.0, 0.0],
        [1.5, -1.5, -4.5, 4.5],
    );
    let json = r#"{"variable_ids": [9, 4], "variable_domain": "spin", "scale": 2, "offset": 0, "linear_terms": [{"id": 4, "coeff": 0.75}],
        "quadratic_terms": [{"id_tail": 4, "id_head": 9, "coeff": 1.5}]}"#;
    for (name, text, meaning, ids, expected) in [
        ("g", "2 1\n1 2 3\n", None, [1, 2], cut),
        (
            "g.csv",
            "\u{feff}My graph\r\n\r\n2;1;\r\n1;2;3,0\r\n;;\r\n",
            None,
            [1, 2],
            cut,
        ),
        ("q", "2 2\n1 1 1.5\n1 2 3\n", None, [1, 2], qubo),
        (
            "q.sparse",
            "2 1\n1 2 3\n",
            None,
            [1, 2],
            [0.0, 0.0, 0.0, 6.0],
        ),
        (
            "q.txt",
            " 1\n 2 2\n 1 1 -1.5\n 1 2 -3\n",
            None,
            [1, 2],
            qubo,
        ),
        (
            "q.qubo",
            "c remark\np qubo 0 9 1 1\nc nodes\n3 3 1.5\n3 8 6\n",
            None,
            [3, 8],
            qubo,
        ),
        (
            "q.coo",
            "# vartype=BINARY\n0 0 15e-1\n0 5 2\n5 0 4\n",
            None,
            [0, 5],
            qubo,
        ),
        (
            "s.csv",
            "i,j,weight\n0,0,1.5\n0,1,3\n",
            Some(Meaning::Ising),
            [0, 1],
            ising,
        ),
        (
            "q.mtx",
            &format!("{MTX} coordinate real symmetric\n% remark\n2 2 2\n1 1 1.5\n2 1 3\n"),
            None,
            [1, 2],
            qubo,
        ),
        (
            "q.mtx",
            &format!("{MTX} array real general\n2 2\n1.5\n2\n4\n0\n"),
            None,
            [1, 2],
            qubo,
        ),
        (
            "g.mtx",
            &format!("{MTX} coordinate integer general\n2 2 2\n1 2 3\n2 1 3\n"),
            Some(Meaning::MaxCut),
            [1, 2],
            cut,
        ),
        (
            "g.mtx",
            &format!("{MTX} coordinate pattern symmetric\n2 2 1\n2 1\n"),
            None,
            [1, 2],
            [0.0, -1.0, -1.0, 0.0],
        ),
        ("s.json", json, None, [4, 9], ising),
    ] {
        let model = read(name, text, meaning).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(
            (model.ids(), exact::energies(&model).unwrap()),
            (&ids[..], expected.into()),
            "{text}"
        );
    }
}

#[test]
fn wrong_or_doubtful_files_are_refused_with_line_and_cause() {
    for (text, expected) in [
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
        ("2\n2 0\n2 0\n", "--problem"),
        ("# vartype=SPIN\nO 1 -5\n0 1 1\n", "line 2: 'O'"),
        ("0 1 1\n", "an Ising model or a QUBO"),
        ("p qubo 0 4 1 1\n0 0 1\n", "line 1: announces 2"),
        (
            &format!("{MTX} coordinate real symmetric\n2 2 1\n2 1 3\n"),
            "--as maxcut, --as ising or --as qubo",
        ),
        ("{\n\"variable_ids\": [1", "line 2: is not bqpjson"),
    ] {
        let error = read("model", text, None)
            .err()
            .unwrap_or_else(|| panic!("{text} was read"));
        assert!(
            error.is_bad_input() && error.to_string().contains(expected),
            "{text}: {error}"
        );
    }
}

#[test]
fn a_restricted_boltzmann_machine_is_read_from_its_arrays() {
    let folder = Folder::new();
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.path("rbm.npz")).unwrap());
    for (name, shape, values) in [
        ("W.npy", &[2, 1][..], &[1.0f32, 2.0][..]),
        ("a.npy", &[2], &[10.0, 20.0]),
        ("b.npy", &[1], &[100.0]),
    ] {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive
            .write_all(
                &std::fs::read(folder.write_npy(name, shape, npyz::Order::C, values)).unwrap(),
            )
            .unwrap();
    }
    archive.finish().unwrap();
    let model = Model::read(&folder.path("rbm.npz"), &ReadOptions::default()).unwrap();
    assert_eq!(
        exact::energies(&model).unwrap(),
        [0.0, -10.0, -20.0, -30.0, -100.0, -111.0, -122.0, -133.0]
    );
}

#[test]
fn clamps_and_constraints_go_by_the_files_ids() {
    let (folder, mut model) = (
        Folder::new(),
        Model::new(Domain::Spin, (1..=9).collect(), 0.0, []).unwrap(),
    );
    model
        .read_clamps(&folder.write("c.csv", "Value;Variable\n-1;9\n1;8\n"))
        .unwrap();
    model
        .read_constraints(&folder.write("g.txt", "# groups\nOne-Hot 1, 3\npermutation 4..7\n"))
        .unwrap();
    let restrictions = model.restrictions.clone();
    assert_eq!(restrictions.clamps, [(8, false), (7, true)]);
    assert_eq!(
        (restrictions.one_hot, restrictions.permutations),
        (vec![vec![0, 2]], vec![vec![3, 4, 5, 6]])
    );
    for text in ["10 1", "1 0"] {
        assert!(
            model
                .read_clamps(&folder.write("c.csv", text))
                .unwrap_err()
                .to_string()
                .contains("line 1")
        );
    }
    for text in [
        "one-hot 1 10",
        "permutation 1..3",
        "at-most 1 2",
        "one-hot 1 5..3",
    ] {
        assert!(
            model
                .read_constraints(&folder.write("g.txt", text))
                .unwrap_err()
                .to_string()
                .contains("line 1")
        );
    }
}
