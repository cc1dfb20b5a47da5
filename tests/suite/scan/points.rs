//! The averages of single points against exact ones, and their table.

use super::{ferromagnet, precise_job, scanned};
use crate::support::*;

const PRECISION: f64 = 0.02;

/// The largest error that meets the precision, for an average that lies near `exact`.
fn max_error(exact: f64) -> f64 {
    (1.0 + SIGMAS * PRECISION) * PRECISION * exact.abs().max(1.0)
}

#[test]
fn points_meet_their_precision_and_match_kaufman() {
    let Some(data) = public_data() else { return };
    for row in csv_rows(&data.join("ising-torus.csv")) {
        let numbers: Vec<f64> = row.iter().map(|cell| cell.parse().unwrap()).collect();
        let [width, height, temperature, energy, specific_heat] = numbers[..] else {
            panic!("{row:?} has not five cells");
        };
        if width >= 100.0 {
            continue;
        }
        let job = precise_job(&[&format!("{width}x{height}")], &[temperature], PRECISION);
        let report = scanned(&job, &ferromagnet(&job));
        let found = &report.points[0].observables;

        let what = format!("energy of {row:?}");
        assert_agrees(found.energy, energy, max_error(energy), &what);
        let what = format!("specific heat of {row:?}");
        assert_agrees(
            found.specific_heat,
            specific_heat,
            max_error(specific_heat),
            &what,
        );
        for (name, estimate) in found.named() {
            let wanted = PRECISION * estimate.mean.abs().max(1.0);
            assert!(estimate.error.unwrap() <= wanted, "{name} of {row:?}");
        }
    }
}

#[test]
fn a_glass_is_tempered_and_gets_samples_until_it_is_precise() {
    let nishimori_temperature = 2.0 / (0.75f64 / 0.25).ln();
    let job = precise_job(&["4x4x4"], &[1.0, 1.3, nishimori_temperature], PRECISION);
    let mut model = ferromagnet(&job);
    model.disorder.bonds = "pm:p=0.75".parse().ok();
    let report = scanned(&job, &model);

    assert_eq!(report.warnings, []);
    assert!(report.points[0].swap_rate.is_some());
    assert!(report.points[0].chains > 256, "one batch was not enough");
    let energy = report.points[2].observables.energy;
    assert_agrees(energy, -1.5, max_error(-1.5), "the Nishimori energy");
}

#[test]
fn the_table_has_a_row_for_each_point() {
    let folder = Folder::new();
    let scan = "scan --sizes 6,4 --temperatures 3,2 --sweeps 500 --refine false --seed 1";
    let report = run_json(&folder, &format!("{scan} --output a.csv --plot a.svg"));
    let rows = csv_rows(&folder.path("a.csv"));
    assert_eq!(rows.len(), 4);
    for (row, point) in rows.iter().zip(report["points"].as_array().unwrap()) {
        assert_eq!(point["size"], row[0].parse::<u64>().unwrap());
        assert_eq!(point["temperature"], row[1].parse::<f64>().unwrap());
        assert_eq!(point["energy"]["mean"], row[2].parse::<f64>().unwrap());
    }
    assert!(folder.read("a.svg").starts_with(b"<svg"));
}
