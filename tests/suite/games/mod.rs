//! Learning against its exact chain, and that chain against the theory.

use crate::support::*;
use heatbath::game::learn::{self, Job, Report};
use heatbath::game::{Agent, Game, Interdependence};
use heatbath::{Control, Engine, RunOptions, exact};
use rand::RngExt;

fn dilemma() -> Game {
    include_str!("../../examples/games/dilemma.nfg")
        .parse()
        .unwrap()
}

fn random_game(actions: &[usize], seed: u64) -> Game {
    let mut rng = rng(seed);
    let agent = |&count: &usize| Agent {
        name: String::new(),
        actions: vec![String::new(); count],
        scope: (0..actions.len()).collect(),
        payoffs: (0..actions.iter().product())
            .map(|_| f64::from(rng.random_range(0..20)) / 20.0)
            .collect(),
    };
    Game::new(actions.iter().map(agent).collect()).unwrap()
}

fn learn(game: &Game, epsilon: f64, c: f64, run: RunOptions, engine: &Engine) -> Report {
    learn::run(
        game,
        &Job {
            run,
            epsilons: vec![epsilon],
            c: Some(c),
            ..Default::default()
        },
        engine,
        &Control::new(),
    )
    .unwrap()
}

#[test]
fn prisoners_cooperate_as_often_as_they_should() {
    for (epsilon, share) in [
        (0.1, Some(0.3819)),
        (0.01, Some(0.8392)),
        (0.001, Some(0.9741)),
        (1e-6, None),
    ] {
        let exact = exact::game(&dilemma(), epsilon, Some(2.0), &CPU).unwrap();
        assert!(
            share.is_none_or(|share| (exact.profiles[0].share - share).abs() < 5e-5)
                && exact.stable_profiles == [[0, 0]]
        );
        let report = learn(
            &dilemma(),
            epsilon,
            2.0,
            RunOptions {
                seed: Some(1),
                ..Default::default()
            },
            &CPU,
        );
        assert!(
            report.warnings.is_empty() && report.outcome.profiles[0].actions == [0, 0],
            "{report:?}"
        );
        assert_agrees(
            report.outcome.profiles[0].share,
            exact.profiles[0].share,
            "cooperation",
        );
        assert_agrees(report.outcome.welfare, exact.welfare, "welfare");
    }
}

#[test]
fn random_games_are_played_as_their_chains_say_with_the_same_bits_everywhere() {
    for (seed, actions) in [&[3, 2][..], &[2, 1, 4], &[5], &[2, 2, 2, 2]]
        .into_iter()
        .enumerate()
    {
        let (game, c) = (random_game(actions, seed as u64), actions.len() as f64);
        let (exact, report) = (
            exact::game(&game, 0.3, Some(c), &CPU).unwrap(),
            learn(&game, 0.3, c, run_options(1, 256, 50_000), &CPU),
        );
        for profile in &exact.profiles {
            let found = report
                .outcome
                .profiles
                .iter()
                .find(|found| found.actions == profile.actions)
                .unwrap();
            assert_agrees(found.share, profile.share, &format!("{actions:?}"));
        }
        let outcome = |engine: &Engine| {
            let job = Job {
                run: RunOptions {
                    first_chain: 5,
                    ..run_options(1 << 40, 70, 7001)
                },
                epsilons: vec![0.3, 0.02],
                measure_every: Some(3000),
                ..Default::default()
            };
            let report = learn::run(&game, &job, engine, &Control::new()).unwrap();
            serde_json::to_string(&(report.earlier, report.outcome)).unwrap()
        };
        cpu_engines()
            .iter()
            .for_each(|(name, engine)| assert!(outcome(engine) == outcome(&GPU), "{name}"));
    }
}

#[test]
fn the_wait_counts_the_steps_that_are_jumped_over() {
    // One agent. It tries each action evenly, and is content with the poor one with the chance epsilon^(1/2).
    let (game, epsilon) = (
        "NFG 1 R \"\" { \"A\" } { 2 } 0.5 0.9".parse().unwrap(),
        0.01f64,
    );
    let (settles, holding) = (epsilon.sqrt(), epsilon.powi(-2));
    let exact = (1.0 + 0.5 * settles * holding) / (1.0 - 0.5 * (1.0 - settles));
    assert_agrees(
        learn(&game, epsilon, 2.0, run_options(1, 20_000, 200), &CPU)
            .outcome
            .best
            .unwrap()
            .time,
        exact,
        "the wait",
    );
}

#[test]
fn shares_that_unseen_contentment_would_overturn_get_no_errors() {
    let game = include_str!("../../examples/games/wifi.toml")
        .parse()
        .unwrap();
    let report = learn(&game, 1e-30, 9.0, run_options(1, 16, 200), &CPU);
    assert!(
        report.outcome.welfare.error.is_none()
            && report
                .warnings
                .iter()
                .any(|warning| warning.contains("content only"))
    );
}

#[test]
fn the_stable_classes_are_the_profiles_of_greatest_welfare() {
    let mut tried = 0;
    for seed in 0..80 {
        let actions = [&[2, 2][..], &[3, 4], &[2, 3, 2], &[2, 2, 2, 2]][seed as usize % 4];
        let (game, agents) = (random_game(actions, seed), actions.len() as f64);
        let found = exact::game(&game, 0.1, None, &CPU).unwrap();
        if found.interdependence != Interdependence::Holds {
            continue;
        }
        let most = found
            .profiles
            .iter()
            .map(|profile| profile.welfare)
            .fold(0.0, f64::max);
        let mut best = Vec::from_iter(
            found
                .profiles
                .iter()
                .filter(|profile| profile.welfare > most - 1e-9)
                .map(|profile| profile.actions.clone()),
        );
        best.sort_by_key(|actions| Vec::from_iter(actions.iter().rev().copied()));
        assert_eq!(found.stable_profiles, best);
        // The paper's potentials: c for each other profile, and the way in from discontent.
        for class in &found.classes {
            let profile: Option<Vec<u8>> = class.actions.iter().copied().collect();
            let way_in = profile.map_or(found.c, |profile| agents - game.welfare(&profile));
            assert!(
                (class.potential - found.c * (found.profiles.len() - 1) as f64 - way_in).abs()
                    < 1e-9,
                "{class:?}"
            );
        }
        tried += 1;
    }
    assert!(tried > 40);
}

#[test]
fn every_form_of_file_gives_the_same_game_and_mistakes_are_named() {
    let payoffs = |text: &str| {
        let game: Game = text.parse().unwrap();
        [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|profile| [game.payoff(0, &profile), game.payoff(1, &profile)])
    };
    for text in [
        "nfg 1 D \"a \\\"b\\\" = c\" {\"A\" \"B\"} {2 2} \"comment\" 3 3 5 -1 -1 5 0 0",
        "NFG 1 R \"\" { \"A\" \"B\" } { { \"c\" \"d\" } { \"c\" \"d\" } } \"\" { { \"\" -1, 10/2 } { \"x\" 3,3 } { \"\" 5e0, -1 } } 2 3 1 0",
        "actions = 2\npayoff = [3, 5, -1, 0]\nedges = [['A', 'B']]",
        "actions = ['c', 'd']\npayoff = 'T[action][neighbours[0]]'\ndefine.T = [[3, -1], [5, 0]]\nagents = { A.neighbours = ['B'], B.neighbours = ['A'] }",
    ] {
        assert_eq!(
            payoffs(text),
            [[3.0, 3.0], [5.0, -1.0], [-1.0, 5.0], [0.0, 0.0]],
            "{text}"
        );
        let map = text.parse::<Game>().unwrap().payoff_map();
        assert!(map.shift == map.scale && 6.0 * map.scale < 1.0);
    }
    for (text, message) in [
        (
            "NFG 1 R \"\" { \"A\" } { 2 }\n0.5",
            "line 2: expected a payoff",
        ),
        ("NFG 1 R \"\" { \"A\" } { 2 } 1 2 3", "expected the end"),
        (
            "NFG 1 R \"\" { \"A\" } { 2 } { { \"\" 1 } } 1 2",
            "the number of an outcome",
        ),
        (
            "NFG 1 R \"\" { \"A\" \"B\" \"C\" \"D\" } { 250 250 250 250 }",
            "at most 16777216 payoffs",
        ),
        (
            "actions = 2\npayoff = [1, 2]\nedges = [[0, 1]]",
            "needs 4 payoffs",
        ),
        (
            "actions = 2\npayoff = '1 / action'\nedges = [[0, 1]]",
            "not a finite number",
        ),
    ] {
        let error = text.parse::<Game>().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let apart: Game =
        "actions = 2\npayoff = 'sum(neighbours == action) / 2'\nedges = [[0, 1], [2, 3]]"
            .parse()
            .unwrap();
    assert_eq!(
        apart.interdependence(),
        Interdependence::Fails {
            profile: vec![0; 4],
            group: vec![0, 1]
        }
    );
    assert!(
        exact::game(&random_game(&[2; 7], 1), 0.1, None, &CPU)
            .unwrap_err()
            .to_string()
            .contains("at most 4096")
    );
}
