//! How fast chains mix.

use super::models::*;
use crate::support::*;
use heatbath::exact::{self, Chain, Mixing};
use heatbath::quadratic::Domain;
use heatbath::{Array, Rule, Scan};
use std::convert::identity;
use std::f64::consts::{PI, TAU};

fn mixing(chain: &Chain) -> Mixing {
    chain.mixing(0.01, &CPU).unwrap()
}

#[test]
fn two_states_match_their_closed_form() {
    let found = mixing(&Chain::new(&[0.9, 0.1, 0.3, 0.7]).unwrap());
    assert_near(found.stationary[0], 0.75);
    assert_near(found.spectral_gap, 0.4);
    assert_near(found.conductance.unwrap(), 0.3);
    // 0.75 * 0.6^n falls below 0.01 at n = 9.
    assert_eq!(found.mixing_time, Some(9));
    assert!(found.detailed_balance);
    assert_near(found.mixing_bound.unwrap(), 2.0 / 0.09 * 400f64.ln());
}

#[test]
fn a_periodic_walk_never_mixes() {
    let found = mixing(&circular_walk(40, 0.5));
    assert_near(found.spectral_gap, 1.0 - (TAU / 40.0).cos());
    assert_eq!(found.absolute_spectral_gap, 0.0);
    assert_eq!(found.mixing_time, None);
    assert_eq!(found.mixing_bound, None);
    assert_eq!(found.conductance, None);
    let [lower, upper] = found.conductance_bounds;
    assert!(lower < 0.05);
    assert_near(upper, 0.05);
}

#[test]
fn a_walk_that_goes_one_way_has_no_detailed_balance() {
    let found = mixing(&circular_walk(5, 1.0).lazy());
    assert_near(found.spectral_gap, 1.0 - (PI / 5.0).cos());
    assert!(!found.detailed_balance);
    assert_eq!(found.mixing_bound, None);
}

#[test]
fn a_drifting_walk_keeps_its_gap() {
    const SIZE: usize = 60;
    let mut chances = vec![0.0; SIZE * SIZE];
    for from in 0..SIZE {
        chances[from * SIZE + (from + 1).min(SIZE - 1)] += 0.95;
        chances[from * SIZE + from.saturating_sub(1)] += 0.05;
    }
    let found = mixing(&Chain::new(&chances).unwrap());
    let second_eigenvalue = 2.0 * 0.0475f64.sqrt() * (PI / SIZE as f64).cos();
    assert_near(found.absolute_spectral_gap, 1.0 - second_eigenvalue);
}

#[test]
fn a_table_may_have_labels_and_a_title() {
    let folder = Folder::new();
    for text in [
        ",0,1\n0,0.9,0.1\n1,0.3,0.7\n",
        "Weather\n\nfrom;a;b\na;0,9;0,1\nb;0,3;0,7\n",
        "0.9 0.1\n0.3 0.7",
    ] {
        let chain = Chain::read(&folder.write("a.csv", text)).unwrap();
        assert_near(mixing(&chain).stationary[0], 0.75);
    }
    let reordered = folder.write("a.csv", ",a,b\nb,0.9,0.1\na,0.3,0.7\n");
    let error = Chain::read(&reordered).unwrap_err();
    assert!(error.to_string().contains("different orders"));
}

#[test]
fn mistakes_are_named() {
    let reducible = Chain::new(&[1.0, 0.0, 0.0, 1.0]).unwrap();
    let error = reducible.mixing(0.01, &CPU).unwrap_err();
    assert!(error.to_string().contains("never reach"));

    let error = Chain::new(&[0.9, 0.3, 0.1, 0.7]).unwrap_err();
    assert!(error.to_string().contains("transpose"));

    let row = Array::new(vec![1, 4], vec![0.5; 4]).unwrap();
    assert!(
        Chain::from_array(&row)
            .unwrap_err()
            .to_string()
            .contains("square")
    );

    let error = Chain::of(&ring(4), 1.0, Rule::Cluster, Scan::Random, &CPU).unwrap_err();
    assert!(error.to_string().contains("`rule`"));
}

#[test]
fn damaged_matrices_are_refused_or_analysed() {
    let samples: [(_, &[u8]); 2] = [
        ("a.csv", b"from,a,b\na,0.9,0.1\nb,0.5,0.5\n"),
        ("a.npy", &npy_matrix()),
    ];
    fuzz(&samples, |path| {
        Chain::read(path)?.mixing(0.01, &CPU).map(drop)
    });
}

#[test]
fn a_models_chain_has_its_distribution_and_keeps_the_bound() {
    for seed in 0..60 {
        let variables = 1 + seed as usize % 6;
        let temperature = 0.3 + 0.02 * seed as f64;
        let model = random_model(Domain::Spin, variables, 3 * variables, seed, identity);
        let rule = [Rule::Gibbs, Rule::Metropolis][seed as usize / 6 % 2];
        let chain = |rule, scan| Chain::of(&model, temperature, rule, scan, &CPU).unwrap();

        let random = mixing(&chain(rule, Scan::Random).lazy());
        assert!(random.detailed_balance);
        assert!(random.mixing_time.unwrap() as f64 <= random.mixing_bound.unwrap());
        assert!(random.mixing_time <= random.total_variation_time);
        // Cheeger's inequalities.
        let [lower, upper] = random.conductance_bounds;
        assert!(lower * lower / 2.0 <= random.spectral_gap);
        assert!(random.spectral_gap <= 2.0 * upper + 1e-12);

        let swept = mixing(&chain(Rule::Gibbs, Scan::Systematic));
        let chances = exact::probabilities(&exact::energies(&model).unwrap(), temperature);
        for (state, chance) in chances.into_iter().enumerate() {
            assert_near(random.stationary[state] / chance, 1.0);
            assert_near(swept.stationary[state] / chance, 1.0);
        }
    }
}
