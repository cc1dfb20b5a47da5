//! Damaged instances and tours are solved or refused, and never cause a panic.

use super::common::*;
use crate::support::*;
use heatbath::files::Request;
use heatbath::{Context, Input};

const GEO: &[u8] = b"NAME: a
TYPE: TSP
DIMENSION: 4
EDGE_WEIGHT_TYPE: GEO
NODE_COORD_SECTION
1 0 0
2 1.5 2
3 4 1
4 9 9
FIXED_EDGES_SECTION
1 2
-1
EOF
";
const TRIANGLE: &[u8] = b"TYPE: TSP
DIMENSION: 4
EDGE_WEIGHT_TYPE: EXPLICIT
EDGE_WEIGHT_FORMAT: UPPER_ROW
EDGE_WEIGHT_SECTION
1 2 3
4 5
6
";

#[test]
fn damaged_instances() {
    let samples: [(&str, &[u8]); 6] = [
        ("a.tsp", GEO),
        ("a.tsp", TRIANGLE),
        (
            "a.csv",
            b"Stops\n\nname;lat;lon\n\"a\";1,5;2\nb;3;4,25\nc;5;6\nd;-7;8\n",
        ),
        ("a.csv", b",a,b,c\na,0,1,2\nb,3,0,4\nc,5,6,0\n"),
        ("a.txt", b"# x y z\n0 0 1\n1 0.5 2\n2 3 1e2\n4 4 4\n5 1 1\n"),
        ("a.npy", &npy_matrix()),
    ];
    fuzz(&samples, |path| {
        let request = Request::new(file_source(path.into()), unmerged(1, 1));
        request.run(&Context::new(&CPU)).map(drop)
    });
}

#[test]
fn damaged_tours() {
    let samples: [(&str, &[u8]); 2] = [
        (
            "a.tour",
            b"TYPE: TOUR\nDIMENSION: 4\nTOUR_SECTION\n1 3\n2\n4\n-1\n",
        ),
        ("a.csv", b"id\n0\n1\n3\n2\n"),
    ];
    fuzz(&samples, |path| {
        let mut request = Request::new(point_source(4), search());
        request.job.evaluate = Some(Input::named(path.to_str().unwrap()));
        request.run(&Context::new(&CPU)).map(drop)
    });
}
