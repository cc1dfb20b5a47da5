//! The words that hold a run's state. learn.wgsl has the same constants, and checkpoints store the
//! words as they are.
//!
//! Runs are stored in groups of [`LANES`], interleaved so that one word of all of them is a vector.
//! A run has a header of [`HEADER_WORDS`], and then [`ARRAY_COUNT`] arrays with a word an agent.

pub(super) const LANES: usize = 16;

// These words of the header begin anew with each stretch.

/// The first of the four words of the random stream.
pub(super) const STREAM: usize = 0;
/// The number of steps taken.
pub(super) const STEPS: usize = 4;
/// The number of visits.
pub(super) const VISITS: usize = 5;
/// The greatest random word drawn at a visit. Keeping that visit's profile samples them uniformly.
pub(super) const PRIORITY: usize = 6;

// The rest of the header is a record for each `BestKind`, with the words of a `BestRecord`.

const RECORDS: usize = 7;
pub(super) const RECORD_RANK: usize = 0;
pub(super) const RECORD_STEPS: usize = 1;
pub(super) const RECORD_VISITS: usize = 2;
const RECORD_WORDS: usize = 3;
const HEADER_WORDS: usize = 13;

/// The array of the agents' states: the last action, with the bit [`CONTENT`] above it.
pub(super) const STATES: usize = 0;
/// The array of the levels of the agents' last payoffs.
pub(super) const LEVELS: usize = 1;
/// The array that keeps a copy of the states at the sampled visit.
pub(super) const VISITED: usize = 2;
/// The first of the arrays that keep a copy of the states for each [`BestKind`].
const BEST_PROFILES: usize = 3;
const ARRAY_COUNT: usize = 5;

pub(super) const ACTION_MASK: u32 = 0xFF;
/// A state shifted down by this is 1 if the agent is content, and otherwise 0.
pub(super) const CONTENT_SHIFT: u32 = 8;
pub(super) const CONTENT: u32 = 1 << CONTENT_SHIFT;

pub(super) fn words_per_run(agent_count: usize) -> usize {
    HEADER_WORDS + ARRAY_COUNT * agent_count
}

/// The word of a run that holds this agent's element of an array.
#[inline(always)]
pub(super) fn agent_word(array: usize, agent: usize, agent_count: usize) -> usize {
    HEADER_WORDS + array * agent_count + agent
}

/// The two profiles of greatest welfare that a run keeps.
#[derive(Clone, Copy)]
pub(in crate::game) enum BestKind {
    /// The best of all profiles played.
    Played,
    /// The best of the profiles with which all agents were content.
    Settled,
}

impl BestKind {
    pub const ALL: [Self; 2] = [Self::Played, Self::Settled];

    #[inline(always)]
    pub(super) fn first_word(self) -> usize {
        RECORDS + RECORD_WORDS * self as usize
    }

    #[inline(always)]
    pub(super) fn array(self) -> usize {
        BEST_PROFILES + self as usize
    }
}

/// How good a run's best profile is, and when it was reached.
#[derive(Clone, Copy)]
pub(in crate::game) struct BestRecord {
    /// The welfare in fixed point plus a constant, or 0 if there is no such profile yet. Each
    /// agent's part is rounded, so ranks within the number of agents are ties.
    pub rank: u32,
    /// The steps until the profile, from the start of the stretch in which it was reached.
    pub steps: u32,
    /// The visits among those steps.
    pub visits: u32,
}

/// The two profiles by which a stretch samples a run.
#[derive(Clone, Copy)]
pub(in crate::game) enum Sample {
    /// The profile of the last step.
    LastStep,
    /// The profile at one of the visits, each as likely. It is stale if there was no visit.
    Visit,
}

/// Reads one run's words after a stretch.
#[derive(Clone, Copy)]
pub(in crate::game) struct RunView<'a> {
    /// The words of all runs, from this run's first word on.
    words: &'a [u32],
    agent_count: usize,
}

impl<'a> RunView<'a> {
    /// Finds a run among the words of all runs.
    pub(super) fn new(words: &'a [u32], run: usize, agent_count: usize) -> Self {
        let group_start = run / LANES * LANES * words_per_run(agent_count);
        Self {
            words: &words[group_start + run % LANES..],
            agent_count,
        }
    }

    fn word(self, word: usize) -> u32 {
        self.words[word * LANES]
    }

    pub(super) fn steps(self) -> u32 {
        self.word(STEPS)
    }

    pub fn visits(self) -> u32 {
        self.word(VISITS)
    }

    pub fn best(self, kind: BestKind) -> BestRecord {
        let first = kind.first_word();
        BestRecord {
            rank: self.word(first + RECORD_RANK),
            steps: self.word(first + RECORD_STEPS),
            visits: self.word(first + RECORD_VISITS),
        }
    }

    pub fn best_profile(self, kind: BestKind) -> Vec<u8> {
        self.actions(kind.array()).collect()
    }

    pub fn sampled_profile(self, sample: Sample) -> impl Iterator<Item = u8> + 'a {
        self.actions(match sample {
            Sample::LastStep => STATES,
            Sample::Visit => VISITED,
        })
    }

    /// The actions in an array of states.
    pub(super) fn actions(self, array: usize) -> impl Iterator<Item = u8> + 'a {
        let first = agent_word(array, 0, self.agent_count);
        self.words[first * LANES..]
            .iter()
            .step_by(LANES)
            .take(self.agent_count)
            .map(|&state| (state & ACTION_MASK) as u8)
    }
}
