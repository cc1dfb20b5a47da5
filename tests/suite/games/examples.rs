//! The games and jobs that the tests share.

use crate::support::*;
use heatbath::game::learn::{Job, Report};
use heatbath::game::{Agent, Game};
use heatbath::{Context, Job as _, RunOptions};
use rand::RngExt;

pub const DILEMMA: &str = include_str!("../../../examples/games/dilemma.nfg");
pub const WIFI: &str = include_str!("../../../examples/games/wifi.toml");
/// Two pairs of agents, neither of which influences the other.
pub const TWO_PAIRS: &str =
    "actions = 2\npayoff = 'sum(neighbours == action) / 2'\nedges = [[0, 1], [2, 3]]";

pub fn dilemma() -> Game {
    DILEMMA.parse().unwrap()
}

pub fn wifi() -> Game {
    WIFI.parse().unwrap()
}

/// A game whose agents have so many actions. Its payoffs are twentieths, so that some are equal.
pub fn random_game(action_counts: &[usize], seed: u64) -> Game {
    let mut rng = rng(seed);
    let profile_count = action_counts.iter().product();
    let mut agents = Vec::new();
    for &count in action_counts {
        let actions = vec![String::new(); count];
        let scope = (0..action_counts.len()).collect();
        let payoffs = (0..profile_count)
            .map(|_| f64::from(rng.random_range(0..20)) / 20.0)
            .collect();
        agents.push(Agent::new(String::new(), actions, scope, payoffs));
    }
    Game::new(agents).unwrap()
}

pub fn job(epsilons: &[f64], c: f64, run: RunOptions) -> Job {
    let mut job = Job::default();
    job.epsilon = Some(epsilons.into());
    job.c = Some(c);
    job.run = run;
    job
}

pub fn learn(job: &Job, game: &Game) -> Report {
    job.run(game, &Context::new(&CPU)).unwrap()
}
