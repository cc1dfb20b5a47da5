//! Files as people save them, and files that are wrong.

use super::common::*;
use crate::support::*;
use heatbath::files::tsp::{Format, ReadOptions};
use heatbath::tsp::Instance;

#[track_caller]
fn assert_reads(text: &str, expected_distances: &[f64], expected_ids: &str) {
    let instance = read(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    assert_eq!(distances(&instance), expected_distances, "{text}");
    assert_eq!(joined(instance.ids()), expected_ids, "{text}");
}

#[test]
fn tables_of_points_give_the_clean_result() {
    let points = [
        [0.5, 1.0],
        [1200.25, -2.0],
        [3.0, 4.0],
        [7.0, 0.0],
        [9.0, 9.0],
    ];
    let clean = distances(&Instance::from_points(&points).unwrap());
    let utf16: Vec<u8> = "\u{feff}x\ty\r\n0.5\t1\r\n1200.25\t-2\r\n3\t4\r\n7\t0\r\n9\t9"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(distances(&read(utf16).unwrap()), clean);
    for (text, expected_ids) in [
        ("0.5 1\n1200.25   -2\n 3\t4\n7 0\n9 9", "1|2|3|4|5"),
        ("5\n0.5 1\n1.20025e3 -2\n3 4\n7 0\n9 9\nEOF\n", "1|2|3|4|5"),
        (
            "# x y\n0,5 1\n1200,25 -2\n# a remark\n3 4\n7 0\n9 9",
            "1|2|3|4|5",
        ),
        ("0 0.5 1\n1 1200.25 -2\n2 3 4\n3 7 0\n4 9 9", "0|1|2|3|4"),
        (
            "\u{feff}Survey of 2024;;\r\n;;\r\nID;Y (m);X (m)\r\n7;1;0,5\r\n\r\n08;-2;1.200,25\r\n9;4;3\r\n;;\r\n1;0;7\r\n2;9;9\r\n",
            "7|08|9|1|2",
        ),
        (
            "sep=,\nName,Demand,x,y,\n\"A, b\",3,0.5,1,\nB,,\"1,200.25\",\u{2212}2,\n#3,1,3,4,\nD,1,7,0,\nE,1,9,9,",
            "A, b|B|#3|D|E",
        ),
        (
            "1.0 0.5 1\n2.0 1200.25 -2\n3.0e0 3 4\n4.0 7 0\n5.0 9 9",
            "1|2|3|4|5",
        ),
        (
            "id,x,y\n1,0.5,1\n2,1200.25,-2\n3,3,4\n4,7,0\n5,9,9\nTotal,1219.75,12",
            "1|2|3|4|5",
        ),
        (
            "name,x,y,from,to\nA,0.5,1,NA,NA\n#2,1200.25,-2,,\nC,3,4,9,17\nD,7,0,9,17\nE,9,9,9,17",
            "A|#2|C|D|E",
        ),
        (
            "0,1\n0.5,1.0\n1200.25,-2.0\n3.0,4.0\n7.0,0.0\n9.0,9.0",
            "1|2|3|4|5",
        ),
        ("a|0.5|1\rb|1200.25|-2\rc|3|4\rd|7|0\re|9|9\r", "a|b|c|d|e"),
        (
            "city,x,y\nA,0.5,1\nB,1200.25,-2\nA,3,4\nD,7,0\nE,9,9",
            "1|2|3|4|5",
        ),
    ] {
        assert_reads(text, &clean, expected_ids);
    }
}

#[test]
fn matrices_are_read_with_any_labels() {
    let clean = [0.0, 1.5, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0];
    for (text, expected_ids) in [
        ("0,1.5,2\n3,0,4\n5,6,0", "1|2|3"),
        ("999,1.5,2\n3,999,4\n5,6,999", "1|2|3"),
        ("a;b;c\n-;1,5;2\n3;-;4\n5;6;-", "a|b|c"),
        ("Times\n,a,b,c\na,,1.5,2\nb,3,,4\nc,5,6,", "a|b|c"),
        (",0,1,2\n0,0,1.5,2\n1,3,0,4\n2,5,6,0", "0|1|2"),
        ("0,1,2\n0,1.5,2\n3,0,4\n5,6,0", "0|1|2"),
    ] {
        assert_reads(text, &clean, expected_ids);
    }
}

#[test]
fn a_small_array_is_read_in_either_order_once_its_format_is_given() {
    let folder = Folder::new();
    let by_columns = [0f32, 3.0, 5.0, 1.5, 0.0, 6.0, 2.0, 4.0, 0.0];
    let path = folder.write_npy("m.npy", &[3, 3], npyz::Order::Fortran, &by_columns);
    let mut options = ReadOptions::default();
    assert!(Instance::read(&path, &options).is_err());

    options.format = Some(Format::Matrix);
    let instance = Instance::read(&path, &options).unwrap();
    assert_eq!(
        distances(&instance),
        [0.0, 1.5, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0]
    );
    assert_eq!(joined(instance.ids()), "1|2|3");
}

#[test]
fn a_lone_quote_is_an_empty_row() {
    assert_eq!(read("0 0\n1 1\n2 0\n\"").unwrap().cities(), 3);
}

#[test]
fn every_tsplib_layout_is_understood() {
    for (layouts, weights) in [
        (["UPPER_ROW", "LOWER_COL"], "1 2 3\n4 5 6"),
        (["LOWER_ROW", "UPPER_COL"], "1 2 4 3 5 6"),
        (["UPPER_DIAG_ROW", "lower_diag_col"], "9 1 2 3 9 4 5 9 6 9"),
        (["LOWER_DIAG_ROW", "UPPER_DIAG_COL"], "0 1 0 2 4 0 3 5 6 0"),
    ] {
        for layout in layouts {
            let text = format!(
                "DIMENSION: 4\nEDGE_WEIGHT_TYPE : EXPLICIT\nEDGE_WEIGHT_FORMAT:{layout}\nEDGE_WEIGHT_SECTION\n{weights}"
            );
            assert_eq!(
                distances(&read(text).unwrap()),
                [0, 1, 2, 3, 1, 0, 4, 5, 2, 4, 0, 6, 3, 5, 6, 0].map(f64::from)
            );
        }
    }
}

#[test]
fn every_tsplib_rule_is_understood() {
    for (rule, far, expected) in [
        ("EUC_2D", "1.5 2", 3.0),
        ("CEIL_2D", "1 2", 3.0),
        ("MAN_2D", "1.2 2.4", 4.0),
        ("MAX_3D", "1 -7 2", 7.0),
        ("ATT", "10 0", 4.0),
    ] {
        let origin = if rule.ends_with("3D") { "0 0 0" } else { "0 0" };
        let text = format!("EDGE_WEIGHT_TYPE: {rule}\nNODE_COORD_SECTION\n1 {origin}\n2 {far}");
        assert_eq!(read(text).unwrap().distance(0, 1), expected);
    }
}

#[test]
fn wrong_files_are_refused_with_line_and_cause() {
    let tsplib = |dimension: &str, rows: &str| {
        format!(
            "TYPE: TSP\nDIMENSION: {dimension}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{rows}"
        )
    };
    for (text, expected) in [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        (
            "NaN,2\n1,2\n3,4",
            "line 1: 'NaN' in column 1 is not a finite number",
        ),
        ("#DIV/0!,2\n1,2\n3,4", "line 1: '#DIV/0!'"),
        ("name,lat,lon\nDepot,,\nA,51,8\nB,52,9\nC,50,9", "line 2"),
        (
            "name,lat,lon\nDepot,NA,NA\nA,51,8\nB,52,9\nC,50,9",
            "line 2: 'NA'",
        ),
        (
            "x,y,name\n0,0,A\n5,5,\"B\n1,1,C\n0,1,D",
            "line 3: a quote is never closed",
        ),
        ("1.5x 2\n1 2\n3 4", "line 1: '1.5x'"),
        ("x,y\n1,2\n\n3\n5,6\n7,8", "line 4: has 1 values"),
        ("x,y\n1,2\n3,4,5\n5,6\n7,8", "line 3: has 3 values"),
        (
            "id,x,y\n1,0,0\n2,1,1\n1,2,2",
            "line 4: the id '1' is repeated from line 2",
        ),
        (
            "1 0 0\n2 5 1\n2 2 2\n4 1 1\n5 0 3",
            "line 3: the id '2' is repeated",
        ),
        (
            "10 0.5 0.1\n25 1.5 1.1\n31 2.5 2.2\n47 1.5 0.5\n59 1.5 1.5",
            "ids or x",
        ),
        (
            "x\ty\n1,234\t2\n3\t4",
            "line 2: '1,234' in column 1 could be a fraction or thousands",
        ),
        (
            "lat,lon\n91,0\n0,0",
            "line 2: '91' is out of range for a latitude",
        ),
        (
            "0 1 2 3 4\n1 0 2 3 4\n1 2 0 3\n1 2 3 0 4\n1 2 3 4 0",
            "line 3: has 4 values",
        ),
        (
            "0 1 2 3 4 5\n1 0 2 3 4 5\n1 2 0 3 4 5\n1 2 3 0 4 5\n1 2 3 4 0 5",
            "no square matrix",
        ),
        (",a,b,c\nb,0,1,2\na,1,0,2\nc,1,2,0", "different orders"),
        ("0 5\n5 0", "give `format` = points or `format` = matrix"),
        (
            &tsplib("3", "1 0 0\n2 1 1"),
            "line 2: DIMENSION is 3, but NODE_COORD_SECTION has 2",
        ),
        (&tsplib("3000000000", "1 0 0"), "line 2: DIMENSION"),
        (
            &tsplib("2", "1 0 0\n1 1 1"),
            "line 6: the id '1' is repeated",
        ),
        (&tsplib("2", "1 0 0\n2 nan 1"), "line 6: 'nan'"),
        (
            &tsplib("2", "1 0 0\n2 1 1\nFIXED_EDGES_SECTION\n1 3\n-1"),
            "line 8: there is no city '3'",
        ),
    ] {
        let Err(error) = read(text) else {
            panic!("{text} was read");
        };
        let message = error.to_string();
        assert!(error.is_bad_input(), "{text}: {message}");
        assert!(message.contains("input.csv"), "{text}: {message}");
        assert!(message.contains(expected), "{text}: {message}");
    }
}
