//! Steps of the learning rule in integers, with the same bits on both backends.
//!
//! After any step each benchmark is the action just played with its payoff. So a run's state is its
//! last profile and its moods. In a step that begins with all content, someone is made to experiment,
//! and the host accounts for the quiet steps that would have come first.

mod cpu;
mod gpu;

pub(crate) use gpu::kernel;

use super::Game;
use crate::gpu::Gpu;
use crate::random::Key;
use crate::run::expect_fit;
use crate::{Device, Engine, Result, memory};
use std::ops::Range;
use std::sync::Arc;

/// Runs whose words lie side by side.
const LANES: usize = 16;

/// A run's first words, mirrored in learn.wgsl. Those before `BESTS` begin anew with each stretch of steps.
const STREAM: usize = 0;
const STEPS: usize = 4;
/// Steps that began with all content, and the greatest random word drawn at one, which picks the profile that is kept.
const VISITS: usize = 5;
const PRIORITY: usize = 6;
/// For the best profile played, and the best with all content: its rank, and the steps and visits until then.
const BESTS: usize = 7;
/// Then come arrays with a word for each agent: its action and mood, its payoff's level, and the three profiles that are kept.
const ARRAYS: usize = 13;
const ACTIONS: usize = 0;
const LEVELS: usize = 1;
const VISITED: usize = 2;
const KEPT: usize = 3;
const CONTENT: u32 = 256;

/// A payoff of 1, as a part of the welfare.
const UNIT: f64 = (1 << 23) as f64;

/// The game as whole numbers.
struct Tables {
    /// For each agent: its actions, its first entry, and its first and end links.
    agents: Vec<[u32; 4]>,
    /// An agent in a scope, and its stride.
    links: Vec<[u32; 2]>,
    /// The level of each payoff. Equal payoffs have one level.
    entries: Vec<u32>,
    /// Each level's part of the welfare, and its exponent.
    worths: Vec<u32>,
    shortfalls: Vec<f64>,
}

impl Tables {
    fn new(game: &Game) -> Self {
        let payoffs = || game.agents().iter().flat_map(|agent| &agent.payoffs);
        let mut levels = Vec::from_iter(payoffs().copied());
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup();
        let (mut agents, mut links, mut first_entry) = (Vec::new(), Vec::new(), 0);
        for (index, agent) in game.agents().iter().enumerate() {
            let first_link = links.len();
            links.extend(
                game.strides(index)
                    .map(|(other, stride)| [other as u32, stride as u32]),
            );
            agents.push(
                [agent.actions.len(), first_entry, first_link, links.len()].map(|word| word as u32),
            );
            first_entry += agent.payoffs.len();
        }
        let entries = payoffs()
            .map(|payoff| levels.partition_point(|level| level < payoff) as u32)
            .collect();
        let shortfalls = Vec::from_iter(levels.into_iter().map(|level| game.shortfall(level)));
        Self {
            agents,
            links,
            entries,
            worths: shortfalls
                .iter()
                .map(|short| ((1.0 - short) * UNIT) as u32)
                .collect(),
            shortfalls,
        }
    }

    fn words(&self) -> usize {
        ARRAYS + 5 * self.agents.len()
    }
}

/// The probabilities at one epsilon.
#[derive(Default)]
pub(super) struct Odds {
    epsilon: f64,
    /// As the high and low words of 64 bits: for each agent, its chance to experiment, and that chance given
    /// that it or a later one must; then each level's chance of contentment.
    chances: Vec<[u32; 2]>,
    /// That a step in which all are content is not quiet. It may round to 0.
    pub leaving: f64,
}

impl Odds {
    fn new(tables: &Tables, epsilon: f64, c: f64) -> Self {
        let (chance, mut chances) = (libm::pow(epsilon, c), Vec::new());
        let any_of = |agents: usize| -libm::expm1(agents as f64 * libm::log1p(-chance));
        let all = tables.agents.iter().filter(|agent| agent[0] > 1).count();
        tables.agents.iter().fold(all, |left, agent| {
            let first = if chance < 1e-100 {
                1.0 / left as f64
            } else {
                chance / any_of(left)
            };
            chances.extend(if agent[0] > 1 {
                [chance, if left == 1 { 1.0 } else { first }]
            } else {
                [0.0; 2]
            });
            left - usize::from(agent[0] > 1)
        });
        chances.extend(
            tables
                .shortfalls
                .iter()
                .map(|&shortfall| libm::pow(epsilon, shortfall)),
        );
        let words = |chance: f64| (chance * 2f64.powi(64)) as u64;
        Self {
            epsilon,
            chances: chances
                .into_iter()
                .map(words)
                .map(|bits| [(bits >> 32) as u32, bits as u32])
                .collect(),
            leaving: any_of(all),
        }
    }
}

/// One run's words after a stretch of steps.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    words: &'a [u32],
    agents: usize,
}

impl<'a> View<'a> {
    pub fn visits(self) -> u32 {
        self.words[VISITS * LANES]
    }

    /// Of the best profile played (0), or with all content (1): its rank, 0 if there is none, and the steps and visits
    /// until it in the stretch in which it was reached. Ranks within the number of agents are ties.
    pub fn best(self, kind: usize) -> [u32; 3] {
        [0, 1, 2].map(|word| self.words[(BESTS + 3 * kind + word) * LANES])
    }

    fn profile(self, array: usize) -> impl Iterator<Item = u8> + 'a {
        self.words[(ARRAYS + array * self.agents) * LANES..]
            .iter()
            .step_by(LANES)
            .take(self.agents)
            .map(|&word| word as u8)
    }

    /// The last profile, or one of the visits', each as likely.
    pub fn sampled(self, is_visit: bool) -> impl Iterator<Item = u8> + 'a {
        self.profile(if is_visit { VISITED } else { ACTIONS })
    }

    pub fn best_profile(self, kind: usize) -> Vec<u8> {
        self.profile(KEPT + kind).collect()
    }
}

/// Independent runs, all discontent at first.
pub(super) struct Runs<'a> {
    tables: Tables,
    chains: Range<u32>,
    c: f64,
    engine: &'a Engine,
    shader: Option<gpu::Shader>,
    pub device: Device,
    pub odds: Odds,
    /// By group of runs, word, and run.
    pub words: Vec<u32>,
}

impl<'a> Runs<'a> {
    pub fn new(
        game: &Game,
        chains: Range<u32>,
        c: f64,
        engine: &'a Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        let tables = Tables::new(game);
        let size = tables.words() * chains.len().next_multiple_of(4 * LANES);
        memory::reserve(16 * size as u128 + 128 * chains.len() as u128, "the runs")?;
        let (shader, device) = engine.place(
            gpu,
            |gpu| gpu::Shader::new(&tables, size, gpu).map(Some),
            || Ok(None),
        )?;
        Ok(Self {
            tables,
            chains,
            c,
            engine,
            shader,
            device,
            odds: Odds::default(),
            words: vec![0; size],
        })
    }

    pub fn advance(&mut self, key: Key, epsilon: f64, steps: u32) -> Result<()> {
        if self.odds.epsilon != epsilon || self.odds.chances.is_empty() {
            self.odds = Odds::new(&self.tables, epsilon, self.c);
        }
        let stretch = Stretch {
            tables: &self.tables,
            chances: &self.odds.chances,
            key,
            first_chain: self.chains.start,
            steps,
        };
        match &self.shader {
            Some(shader) => shader.run(&stretch, &mut self.words)?,
            None => {
                let used = self.tables.words() * self.chains.len().next_multiple_of(LANES);
                cpu::run(&stretch, &mut self.words[..used], self.engine.simd)
            }
        }
        Ok(())
    }

    pub fn views(&self) -> impl ExactSizeIterator<Item = View<'_>> {
        let (size, agents) = (self.tables.words() * LANES, self.tables.agents.len());
        (0..self.chains.len()).map(move |run| View {
            words: &self.words[run / LANES * size + run % LANES..],
            agents,
        })
    }

    pub fn restore(&mut self, words: Vec<u32>) -> Result<()> {
        expect_fit(words.len() == self.words.len())?;
        self.words = words;
        let is_sound = |view: View, array: usize| {
            view.profile(array)
                .zip(&self.tables.agents)
                .all(|(action, agent)| u32::from(action) < agent[0])
        };
        let all = self
            .words
            .chunks(self.tables.words() * LANES)
            .flat_map(|group| (0..LANES).map(|lane| &group[lane..]));
        let mut views = all.map(|words| View {
            words,
            agents: self.tables.agents.len(),
        });
        expect_fit(views.all(|view| {
            [ACTIONS, VISITED, KEPT, KEPT + 1]
                .iter()
                .all(|&array| is_sound(view, array))
        }))
    }
}

/// Steps at one epsilon, from one seeding of the streams.
#[derive(Clone, Copy)]
struct Stretch<'a> {
    tables: &'a Tables,
    chances: &'a [[u32; 2]],
    key: Key,
    first_chain: u32,
    steps: u32,
}
