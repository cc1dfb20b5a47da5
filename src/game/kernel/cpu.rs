//! Twin of learn.wgsl. A lane is a run.

use super::{
    ACTIONS, ARRAYS, BESTS, CONTENT, KEPT, LANES, LEVELS, PRIORITY, STEPS, STREAM, Stretch,
    VISITED, VISITS,
};
use crate::SimdLevel;
use crate::random::{Purpose, Xoshiro, threefry};
use fearless_simd::{dispatch, mask32x16, prelude::*, u32x16};
use rayon::prelude::*;

pub(super) fn run(stretch: &Stretch, words: &mut [u32], simd: SimdLevel) {
    words
        .par_chunks_mut(stretch.tables.words() * LANES)
        .enumerate()
        .for_each(|(group, words)| {
            let (first, words) = (
                stretch.first_chain + (group * LANES) as u32,
                words.as_chunks_mut().0,
            );
            dispatch!(simd.level, simd => Group { simd, stretch, words, first }.run());
        });
}

struct Group<'a, S> {
    simd: S,
    stretch: &'a Stretch<'a>,
    words: &'a mut [[u32; LANES]],
    first: u32,
}

impl<S: Simd> Group<'_, S> {
    #[inline(always)]
    fn splat(&self, word: u32) -> u32x16<S> {
        u32x16::splat(self.simd, word)
    }

    #[inline(always)]
    fn get(&self, word: usize) -> u32x16<S> {
        u32x16::load_array(self.simd, self.words[word])
    }

    #[inline(always)]
    fn set_where(&mut self, word: usize, lanes: mask32x16<S>, value: u32x16<S>) {
        self.words[word] = lanes.select(value, self.get(word)).to_array();
    }

    #[inline(always)]
    fn of(&self, array: usize, agent: usize) -> usize {
        ARRAYS + array * self.stretch.tables.agents.len() + agent
    }

    #[inline(always)]
    fn gather(&self, indices: u32x16<S>, at: impl Fn(usize) -> u32) -> u32x16<S> {
        let mut found = indices.to_array();
        for word in &mut found {
            *word = at(*word as usize);
        }
        u32x16::load_array(self.simd, found)
    }

    #[inline(always)]
    fn addressed(&self, step: u32, place: u32) -> [u32x16<S>; 4] {
        let chains = u32x16::from_fn(self.simd, |lane| self.first.wrapping_add(lane as u32));
        threefry(
            self.simd,
            self.stretch.key,
            [
                chains,
                self.splat(step),
                self.splat(place),
                self.splat(Purpose::Learning as u32),
            ],
        )
    }

    /// A draw against the `high` words of these chances. A tie takes a second word, by its address.
    #[inline(always)]
    fn happens(
        &self,
        word: u32x16<S>,
        high: u32x16<S>,
        chances: u32x16<S>,
        (step, place): (u32, usize),
    ) -> mask32x16<S> {
        if word.simd_eq(high).all_false() {
            return word.simd_lt(high);
        }
        let low = self.gather(chances, |chance| self.stretch.chances[chance][1]);
        word.simd_lt(high)
            | (word.simd_eq(high) & self.addressed(step, place as u32)[0].simd_lt(low))
    }

    #[inline(always)]
    fn keep_profile(&mut self, array: usize, lanes: mask32x16<S>) {
        if lanes.any_true() {
            for agent in 0..self.stretch.tables.agents.len() {
                self.set_where(
                    self.of(array, agent),
                    lanes,
                    self.get(self.of(ACTIONS, agent)),
                );
            }
        }
    }

    #[inline(always)]
    fn run(&mut self) {
        let (
            Stretch {
                tables,
                chances,
                steps,
                ..
            },
            zero,
        ) = (*self.stretch, self.splat(0));
        let (agents, mut stream) = (tables.agents.len(), Xoshiro(self.addressed(u32::MAX, 0)));
        let (mut visits, mut priority, mut moods) = (zero, zero, self.splat(CONTENT));
        for agent in 0..agents {
            moods &= self.get(self.of(ACTIONS, agent));
        }
        for step in 0..steps {
            let (mut must_move, word) = (moods.simd_eq(CONTENT), stream.draw());
            let is_kept = must_move & word.simd_ge(priority);
            (visits, priority) = (visits + (moods >> 8), is_kept.select(word, priority));
            self.keep_profile(VISITED, is_kept);

            for (agent, &[actions, ..]) in tables.agents.iter().enumerate() {
                let (held, usual) = (
                    self.get(self.of(ACTIONS, agent)),
                    self.splat(2 * agent as u32),
                );
                let high = must_move.select(
                    self.splat(chances[2 * agent + 1][0]),
                    self.splat(chances[2 * agent][0]),
                );
                let experiments = self.happens(
                    stream.draw(),
                    high,
                    must_move.select(usual + 1, usual),
                    (step, 2 * agent),
                );
                let (is_content, word) = (held.simd_ge(CONTENT), stream.draw());
                let choices = self.splat(actions) - (held >> 8);
                let pick = ((word >> 16) * choices + (((word & 0xFFFF) * choices) >> 16)) >> 16;
                let other =
                    pick + (is_content & pick.simd_ge(held & 255)).select(self.splat(1), zero);
                // From here to the payoffs, the mood says whether a content agent kept its action.
                self.words[self.of(ACTIONS, agent)] =
                    (is_content & !experiments).select(held, other).to_array();
                must_move &= !experiments;
            }

            let mut rank = self.splat(agents as u32 + 1);
            moods = self.splat(CONTENT);
            for (agent, &[_, first_entry, first_link, end_link]) in tables.agents.iter().enumerate()
            {
                let mut entry = self.splat(first_entry);
                for &[other, stride] in &tables.links[first_link as usize..end_link as usize] {
                    entry += (self.get(self.of(ACTIONS, other as usize)) & 255) * stride;
                }
                let (level, held) = (
                    self.gather(entry, |entry| tables.entries[entry]),
                    self.get(self.of(ACTIONS, agent)),
                );
                let chance = level + 2 * agents as u32;
                let settles = self.happens(
                    stream.draw(),
                    self.gather(chance, |chance| chances[chance][0]),
                    chance,
                    (step, 2 * agent + 1),
                );
                let stays = held.simd_ge(CONTENT) & level.simd_eq(self.get(self.of(LEVELS, agent)));
                let new = (stays | settles).select(held | CONTENT, held & 255);
                (
                    self.words[self.of(ACTIONS, agent)],
                    self.words[self.of(LEVELS, agent)],
                ) = (new.to_array(), level.to_array());
                rank += self.gather(level, |level| tables.worths[level]);
                moods &= new;
            }

            for (kind, rank) in [rank, rank * (moods >> 8)].into_iter().enumerate() {
                let is_better = rank.simd_gt(self.get(BESTS + 3 * kind) + agents as u32);
                if is_better.any_true() {
                    for (word, value) in
                        [rank, self.splat(step + 1), visits].into_iter().enumerate()
                    {
                        self.set_where(BESTS + 3 * kind + word, is_better, value);
                    }
                    self.keep_profile(KEPT + kind, is_better);
                }
            }
        }
        for (word, value) in (STREAM..).zip(stream.0).chain([
            (STEPS, self.splat(steps)),
            (VISITS, visits),
            (PRIORITY, priority),
        ]) {
            self.words[word] = value.to_array();
        }
    }
}
