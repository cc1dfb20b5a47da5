//! Takes runs through a stretch on the CPU, a run to each lane. It is the twin of learn.wgsl.

use super::layout::{
    ACTION_MASK, BestKind, CONTENT, CONTENT_SHIFT, LANES, LEVELS, PRIORITY, RECORD_RANK,
    RECORD_STEPS, RECORD_VISITS, STATES, STEPS, STREAM, VISITED, VISITS, agent_word,
};
use super::tables::{AgentRow, Stretch};
use crate::SimdLevel;
use crate::random::{Purpose, Xoshiro, threefry};
use fearless_simd::{dispatch, mask32x16, prelude::*, u32x16};
use rayon::prelude::*;

/// The step whose address seeds a run's stream. No stretch is long enough to reach it.
const SEED_STEP: u32 = u32::MAX;

pub(super) fn run(stretch: &Stretch, words: &mut [u32], simd: SimdLevel) {
    words
        .par_chunks_mut(stretch.tables.words_per_run() * LANES)
        .enumerate()
        .for_each(|(group, words)| {
            let first_chain = stretch.first_chain + (group * LANES) as u32;
            let (words, _) = words.as_chunks_mut();
            dispatch!(simd.level, simd => Group { simd, stretch, words, first_chain }.learn());
        });
}

/// The address of a random word that breaks a tie with a threshold's high word.
#[derive(Clone, Copy)]
struct Address {
    step: u32,
    /// Twice the agent's index for its experiment, and one more for its mood.
    decision: u32,
}

/// What a step came to, once every agent has seen its payoff.
struct StepOutcome<S: Simd> {
    /// The rank of the profile that was played.
    rank: u32x16<S>,
    /// [`CONTENT`] if all agents are content, and otherwise 0.
    all_content: u32x16<S>,
}

/// The runs that share vectors.
struct Group<'a, S> {
    simd: S,
    stretch: &'a Stretch<'a>,
    words: &'a mut [[u32; LANES]],
    first_chain: u32,
}

impl<S: Simd> Group<'_, S> {
    #[inline(always)]
    fn learn(&mut self) {
        let stretch = *self.stretch;
        let seed_address = Address {
            step: SEED_STEP,
            decision: 0,
        };
        let mut stream = Xoshiro(self.addressed_words(seed_address));
        let mut visits = self.splat(0);
        let mut top_priority = self.splat(0);
        let mut all_content = self.splat(CONTENT);
        for agent in 0..self.agent_count() {
            all_content &= self.load(self.agent_word(STATES, agent));
        }

        for step in 0..stretch.steps {
            let is_visit = all_content.simd_eq(CONTENT);
            let priority = stream.draw();
            let is_sampled = is_visit & priority.simd_ge(top_priority);
            visits += all_content >> CONTENT_SHIFT;
            top_priority = is_sampled.select(priority, top_priority);
            self.keep_profile(VISITED, is_sampled);

            self.choose_actions(stretch, &mut stream, step, is_visit);
            let outcome = self.update_moods(stretch, &mut stream, step);
            all_content = outcome.all_content;

            let settled_rank = outcome.rank * (all_content >> CONTENT_SHIFT);
            self.record_best(BestKind::Played, outcome.rank, step + 1, visits);
            self.record_best(BestKind::Settled, settled_rank, step + 1, visits);
        }

        let Xoshiro(stream_words) = stream;
        for (index, word) in stream_words.into_iter().enumerate() {
            self.store(STREAM + index, word);
        }
        self.store(STEPS, self.splat(stretch.steps));
        self.store(VISITS, visits);
        self.store(PRIORITY, top_priority);
    }

    /// Lets each agent choose its action. At a visit, at least one of them experiments.
    ///
    /// Afterwards an agent has the bit [`CONTENT`] only if it was content and kept its action.
    #[inline(always)]
    fn choose_actions(
        &mut self,
        stretch: Stretch,
        stream: &mut Xoshiro<u32x16<S>>,
        step: u32,
        is_visit: mask32x16<S>,
    ) {
        let mut needs_experiment = is_visit;
        for (agent, row) in stretch.tables.agents.iter().enumerate() {
            let state_word = self.agent_word(STATES, agent);
            let state = self.load(state_word);

            let free = 2 * agent;
            let forced = free + 1;
            let threshold =
                needs_experiment.select(self.splat(forced as u32), self.splat(free as u32));
            let high = needs_experiment.select(
                self.splat(stretch.thresholds[forced].high),
                self.splat(stretch.thresholds[free].high),
            );
            let address = Address {
                step,
                decision: 2 * agent as u32,
            };
            let experiments = self.happens(stream.draw(), threshold, high, address);

            // A content agent picks among its other actions, and a discontent one among all.
            let is_content = state.simd_ge(CONTENT);
            let choices = self.splat(row.action_count) - (state >> CONTENT_SHIFT);
            let pick = pick_below(stream.draw(), choices);
            let skips_own = is_content & pick.simd_ge(state & ACTION_MASK);
            let new_action = pick + skips_own.select(self.splat(1), self.splat(0));

            self.store(
                state_word,
                (is_content & !experiments).select(state, new_action),
            );
            needs_experiment &= !experiments;
        }
    }

    /// Shows each agent its payoff, and decides its mood.
    #[inline(always)]
    fn update_moods(
        &mut self,
        stretch: Stretch,
        stream: &mut Xoshiro<u32x16<S>>,
        step: u32,
    ) -> StepOutcome<S> {
        let Stretch {
            tables, thresholds, ..
        } = stretch;
        let agent_count = tables.agents.len() as u32;
        // From this start, even a welfare of 0 beats an empty record by more than a tie.
        let mut rank = self.splat(agent_count + 1);
        let mut all_content = self.splat(CONTENT);
        for (agent, row) in tables.agents.iter().enumerate() {
            let level = self.payoff_level(stretch, row);
            let state_word = self.agent_word(STATES, agent);
            let level_word = self.agent_word(LEVELS, agent);
            let state = self.load(state_word);

            let threshold = level + 2 * agent_count;
            let word = stream.draw();
            let high = self.gather(threshold, |index| thresholds[index].high);
            let address = Address {
                step,
                decision: 2 * agent as u32 + 1,
            };
            let becomes_content = self.happens(word, threshold, high, address);
            let stays_content = state.simd_ge(CONTENT) & level.simd_eq(self.load(level_word));
            let new_state =
                (stays_content | becomes_content).select(state | CONTENT, state & ACTION_MASK);

            self.store(state_word, new_state);
            self.store(level_word, level);
            rank += self.gather(level, |level| tables.worths[level]);
            all_content &= new_state;
        }
        StepOutcome { rank, all_content }
    }

    /// The level of an agent's payoff at the current profile.
    #[inline(always)]
    fn payoff_level(&self, stretch: Stretch, row: &AgentRow) -> u32x16<S> {
        let tables = stretch.tables;
        let mut index = self.splat(row.first_payoff);
        for link in &tables.links[row.first_link as usize..row.end_link as usize] {
            let state = self.load(self.agent_word(STATES, link.agent as usize));
            index += (state & ACTION_MASK) * link.stride;
        }
        self.gather(index, |index| tables.payoff_levels[index])
    }

    /// Records the current profile in the runs where its rank beats the record by more than a tie.
    #[inline(always)]
    fn record_best(&mut self, kind: BestKind, rank: u32x16<S>, steps: u32, visits: u32x16<S>) {
        let record = kind.first_word();
        let is_better = rank.simd_gt(self.load(record + RECORD_RANK) + self.agent_count() as u32);
        if is_better.any_true() {
            self.store_where(record + RECORD_RANK, is_better, rank);
            self.store_where(record + RECORD_STEPS, is_better, self.splat(steps));
            self.store_where(record + RECORD_VISITS, is_better, visits);
            self.keep_profile(kind.array(), is_better);
        }
    }

    /// Copies the agents' states into another array, in these lanes.
    #[inline(always)]
    fn keep_profile(&mut self, array: usize, lanes: mask32x16<S>) {
        if lanes.any_true() {
            for agent in 0..self.agent_count() {
                let state = self.load(self.agent_word(STATES, agent));
                self.store_where(self.agent_word(array, agent), lanes, state);
            }
        }
    }

    /// Decides an event by comparing a random word with `high`, the high word of the threshold at
    /// the index `threshold`. A tie takes a second word by its address, so that the stream advances
    /// alike in every lane.
    #[inline(always)]
    fn happens(
        &self,
        word: u32x16<S>,
        threshold: u32x16<S>,
        high: u32x16<S>,
        address: Address,
    ) -> mask32x16<S> {
        let is_tie = word.simd_eq(high);
        if is_tie.all_false() {
            return word.simd_lt(high);
        }
        let low = self.gather(threshold, |index| self.stretch.thresholds[index].low);
        let [second_word, ..] = self.addressed_words(address);
        word.simd_lt(high) | (is_tie & second_word.simd_lt(low))
    }

    #[inline(always)]
    fn addressed_words(&self, address: Address) -> [u32x16<S>; 4] {
        let chains = u32x16::from_fn(self.simd, |lane| self.first_chain.wrapping_add(lane as u32));
        let counter = [
            chains,
            self.splat(address.step),
            self.splat(address.decision),
            self.splat(Purpose::Learning as u32),
        ];
        threefry(self.simd, self.stretch.key, counter)
    }

    #[inline(always)]
    fn agent_count(&self) -> usize {
        self.stretch.tables.agents.len()
    }

    #[inline(always)]
    fn agent_word(&self, array: usize, agent: usize) -> usize {
        agent_word(array, agent, self.agent_count())
    }

    #[inline(always)]
    fn splat(&self, value: u32) -> u32x16<S> {
        u32x16::splat(self.simd, value)
    }

    #[inline(always)]
    fn load(&self, word: usize) -> u32x16<S> {
        u32x16::load_array(self.simd, self.words[word])
    }

    #[inline(always)]
    fn store(&mut self, word: usize, value: u32x16<S>) {
        self.words[word] = value.to_array();
    }

    #[inline(always)]
    fn store_where(&mut self, word: usize, lanes: mask32x16<S>, value: u32x16<S>) {
        self.store(word, lanes.select(value, self.load(word)));
    }

    #[inline(always)]
    fn gather(&self, indices: u32x16<S>, look_up: impl Fn(usize) -> u32) -> u32x16<S> {
        let mut lanes = indices.to_array();
        for lane in &mut lanes {
            *lane = look_up(*lane as usize);
        }
        u32x16::load_array(self.simd, lanes)
    }
}

/// Turns a random word into a number below `choices`: the high word of their product. It is formed
/// from the word's halves, since WGSL has no wide multiplication.
#[inline(always)]
fn pick_below<S: Simd>(word: u32x16<S>, choices: u32x16<S>) -> u32x16<S> {
    let high_product = (word >> 16) * choices;
    let low_product = (word & 0xFFFF) * choices;
    (high_product + (low_product >> 16)) >> 16
}
