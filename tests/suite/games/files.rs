//! The forms in which a game is given.

use super::examples::*;
use crate::support::*;
use heatbath::files::Paths;
use heatbath::files::game::Source;
use heatbath::game::learn::Job;
use heatbath::game::{Game, GraphicalGame, Interdependence};
use heatbath::{Array, Context, Job as _, Saved};
use serde_json::json;

/// The source of one game in every form.
fn sources() -> Vec<Source> {
    let texts = [
        r#"nfg 1 D "a \"b\" = c" {"A" "B"} {2 2} "comment" 3 3 5 -1 -1 5 0 0"#,
        r#"NFG 1 R "" { "A" "B" } { { "c" "d" } { "c" "d" } } ""
           { { "" -1, 10/2 } { "x" 3,3 } { "" 5e0, -1 } } 2 3 1 0"#,
        "actions = 2\npayoff = [3, 5, -1, 0]\nedges = [['A', 'B']]",
        "actions = ['c', 'd']
         payoff = 'T[action][neighbours[0]]'
         define.T = [[3, -1], [5, 0]]
         agents = { A.neighbours = ['B'], B.neighbours = ['A'] }",
    ];
    let mut sources: Vec<Source> = texts.map(|text| Source::Text(text.into())).into();

    let description = json!({
        "actions": 2,
        "define": {"T": [[3, -1], [5, 0]]},
        "agents": {"0": {"payoff": [3, 5, -1, 0]}, "1": {"payoff": "T[action][neighbours[0]]"}},
        "edges": [[0, "1", 0.5]],
    });
    sources.push(Source::Graphical(
        serde_json::from_value(description).unwrap(),
    ));
    let formula = "3 + 2 * action - 4 * neighbours[0] - action * neighbours[0]";
    let uniform = GraphicalGame::uniform(2, formula, [[0, 1]]);
    sources.push(Source::Graphical(uniform.into()));
    sources.push(Source::Payoffs(vec![
        Array::new(vec![2, 2], vec![3.0, -1.0, 5.0, 0.0]).unwrap(),
        Array::new(vec![2, 2], vec![3.0, 5.0, -1.0, 0.0]).unwrap(),
    ]));
    sources
}

#[test]
fn every_form_gives_the_same_game_after_a_checkpoint_has_held_it() {
    for source in sources() {
        let stored: Source = Saved::new(&source).unwrap().decode().unwrap();
        let game = stored.read(&mut Paths::default()).unwrap();
        let payoffs = [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|profile| [game.payoff(0, &profile), game.payoff(1, &profile)]);
        let expected = [[3.0, 3.0], [5.0, -1.0], [-1.0, 5.0], [0.0, 0.0]];
        assert_eq!(payoffs, expected, "{source:?}");
        let map = game.payoff_map();
        assert!(map.shift == map.scale && 6.0 * map.scale < 1.0);
    }
}

#[test]
fn each_axis_of_an_array_is_one_agents_action() {
    let counting = |shape: &[usize]| {
        let values = (0..shape.iter().product()).map(|place: usize| place as f64);
        Array::new(shape.into(), values.collect()).unwrap()
    };
    let game = Game::from_payoffs(&vec![counting(&[2, 3, 4]); 3]).unwrap();
    assert_eq!(game.payoff(2, &[1, 0, 3]), 15.0);
    assert_eq!(game.payoff(0, &[0, 2, 1]), 9.0);

    for arrays in [
        vec![],
        vec![counting(&[2, 2])],
        vec![counting(&[2, 3]), counting(&[3, 2])],
        vec![counting(&[0])],
    ] {
        assert!(Game::from_payoffs(&arrays).unwrap_err().is_bad_input());
    }
}

#[test]
fn mistakes_are_named() {
    for (text, message) in [
        (
            "NFG 1 R \"\" { \"A\" } { 2 }\n0.5",
            "line 2: expected a payoff",
        ),
        (r#"NFG 1 R "" { "A" } { 2 } 1 2 3"#, "expected the end"),
        (
            r#"NFG 1 R "" { "A" } { 2 } { { "" 1 } } 1 2"#,
            "the number of an outcome",
        ),
        (
            r#"NFG 1 R "" { "A" "B" "C" "D" } { 250 250 250 250 }"#,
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
}

#[test]
fn a_group_without_influence_is_found() {
    let game: Game = TWO_PAIRS.parse().unwrap();
    let expected = Interdependence::Fails {
        profile: vec![0; 4],
        group: vec![0, 1],
    };
    assert_eq!(game.interdependence(), expected);
}

#[test]
fn damaged_games_are_refused_or_played() {
    let outcomes = br#"NFG 1 R "t" { "A" "B" } { 2 1 } "" { { "" 1, 2 } { "b" 3/2 -4 } } 2 0"#;
    let graphical = b"actions = 2
payoff = 'weights @ (neighbours == action)'
edges = [['a', 'b', 0.5]]
agents.c = { payoff = [1, 2] }";
    let samples: [(_, &[u8]); 3] = [
        ("a.nfg", DILEMMA.as_bytes()),
        ("a.nfg", outcomes),
        ("a.toml", graphical),
    ];
    let mut job = Job::default();
    job.run = run_options(1, 2, 9);
    fuzz(&samples, |path| {
        let game = Game::read(path)?;
        job.run(&game, &Context::new(&CPU))?;
        if game.agents().iter().all(|agent| agent.actions.len() < 4) {
            heatbath::exact::game(&game, 0.1, None, &CPU)?;
        }
        Ok(())
    });
}
