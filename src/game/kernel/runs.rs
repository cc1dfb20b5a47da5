//! Holds the state of many runs on the host, and advances it on either backend.

use super::cpu;
use super::gpu::{Shader, WORKGROUP_SIZE};
use super::layout::{BestKind, LANES, RunView, STATES, VISITED};
use super::tables::{Chances, Stretch, Tables};
use crate::game::model::Game;
use crate::gpu::Gpu;
use crate::random::Key;
use crate::run::expect_fit;
use crate::{Device, Engine, Result, memory};
use std::ops::Range;
use std::sync::Arc;

/// The memory to allow for a word of state: four bytes, and copies for the device and checkpoints.
const BYTES_PER_WORD: u128 = 16;
/// The memory to allow for the statistics of one run.
const BYTES_PER_RUN: u128 = 128;

/// Independent runs, in which all agents are discontent at first.
pub(in crate::game) struct Runs<'a> {
    tables: Tables,
    chains: Range<u32>,
    /// The exponent of epsilon in the chance to experiment.
    c: f64,
    engine: &'a Engine,
    /// None where the CPU does the work.
    shader: Option<Shader>,
    pub device: Device,
    /// The chances of the latest stretch.
    chances: Option<Chances>,
    /// The runs' words. On either backend they are padded to whole workgroups.
    words: Vec<u32>,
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
        let word_count = tables.words_per_run() * chains.len().next_multiple_of(WORKGROUP_SIZE);
        let bytes = BYTES_PER_WORD * word_count as u128 + BYTES_PER_RUN * chains.len() as u128;
        memory::ensure_fits(bytes, "the runs")?;
        let (shader, device) = engine.place(
            gpu,
            |gpu| Shader::new(&tables, word_count, gpu).map(Some),
            || Ok(None),
        )?;
        Ok(Self {
            tables,
            chains,
            c,
            engine,
            shader,
            device,
            chances: None,
            words: vec![0; word_count],
        })
    }

    /// Takes every run through one stretch. Returns the chance that someone experiments when all
    /// are content, which may round to 0.
    pub fn advance(&mut self, key: Key, epsilon: f64, steps: u32) -> Result<f64> {
        let chances = match &mut self.chances {
            Some(chances) if chances.epsilon == epsilon => chances,
            stale => stale.insert(Chances::new(&self.tables, epsilon, self.c)),
        };
        let stretch = Stretch {
            tables: &self.tables,
            thresholds: &chances.thresholds,
            key,
            first_chain: self.chains.start,
            steps,
        };
        if let Some(shader) = &self.shader {
            shader.run(&stretch, &mut self.words)?;
        } else {
            let used = self.tables.words_per_run() * self.chains.len().next_multiple_of(LANES);
            cpu::run(&stretch, &mut self.words[..used], self.engine.simd);
        }
        Ok(chances.leaving)
    }

    pub fn views(&self) -> impl ExactSizeIterator<Item = RunView<'_>> {
        (0..self.chains.len()).map(|run| self.view(run))
    }

    fn view(&self, run: usize) -> RunView<'_> {
        RunView::new(&self.words, run, self.tables.agents.len())
    }

    /// Takes every run back to its start.
    pub fn reset(&mut self) {
        self.words.fill(0);
    }

    pub fn save(&self) -> Vec<u32> {
        self.words.clone()
    }

    /// Adopts saved words, and refuses any that do not fit these runs.
    pub fn restore(&mut self, words: Vec<u32>) -> Result<()> {
        expect_fit(words.len() == self.words.len())?;
        self.words = words;
        // The kernels step the padding too, so it must be valid as well.
        let padded_runs = self.words.len() / self.tables.words_per_run();
        expect_fit((0..padded_runs).all(|run| self.has_valid_actions(self.view(run))))
    }

    fn has_valid_actions(&self, run: RunView) -> bool {
        let arrays = [
            STATES,
            VISITED,
            BestKind::Played.array(),
            BestKind::Settled.array(),
        ];
        arrays.into_iter().all(|array| {
            run.actions(array)
                .zip(&self.tables.agents)
                .all(|(action, agent)| u32::from(action) < agent.action_count)
        })
    }
}
