// Takes runs of the learning rule through some steps, a run to each thread. It is the twin of
// src/game/kernel/cpu.rs. In that folder, layout.rs explains a run's words and tables.rs the tables.

// The steps and runs of one dispatch.
struct Span {
    key: vec4<u32>,
    first_step: u32,
    end_step: u32,
    first_chain: u32,
    first_run: u32,
    agent_count: u32,
    purpose: u32,
}

// Where to find one agent's part of `payoff_levels` and `links`.
struct AgentRow {
    action_count: u32,
    first_payoff: u32,
    first_link: u32,
    end_link: u32,
}

// An agent in another's scope, with the stride of its action in the other's payoffs.
struct Link {
    agent: u32,
    stride: u32,
}

// A probability in units of 2^-64, with its high word in x and its low word in y. As a vector it is
// one load.
alias Threshold = vec2<u32>;

// What a step came to, once every agent has seen its payoff.
struct StepOutcome {
    // The rank of the profile that was played.
    rank: u32,
    // CONTENT if all agents are content, and otherwise 0.
    all_content: u32,
}

@group(0) @binding(0) var<uniform> span: Span;
@group(0) @binding(1) var<storage> agents: array<AgentRow>;
@group(0) @binding(2) var<storage> links: array<Link>;
@group(0) @binding(3) var<storage> payoff_levels: array<u32>;
@group(0) @binding(4) var<storage> worths: array<u32>;
// Each agent has two: its chance to experiment, and that chance given that it or a later agent must.
// Then each level has its chance of contentment.
@group(0) @binding(5) var<storage> thresholds: array<Threshold>;
@group(0) @binding(6) var<storage, read_write> words: array<u32>;

// The words of this many runs are interleaved.
const LANES = 16u;

// The words of a run's header.
const STREAM = 0u;
const STEPS = 4u;
const VISITS = 5u;
const PRIORITY = 6u;
const RECORDS = 7u;
const HEADER_WORDS = 13u;

// The kinds of best profile, and the words of the record that each has in the header.
const PLAYED = 0u;
const SETTLED = 1u;
const RECORD_RANK = 0u;
const RECORD_STEPS = 1u;
const RECORD_VISITS = 2u;
const RECORD_WORDS = 3u;

// The arrays after the header, each with a word an agent.
const STATES = 0u;
const LEVELS = 1u;
const VISITED = 2u;
const BEST_PROFILES = 3u;
const ARRAY_COUNT = 5u;

// An agent's state is its last action, with the bit CONTENT above it.
const ACTION_MASK = 0xFFu;
const CONTENT_SHIFT = 8u;
const CONTENT = 256u;

// The step whose address seeds a run's stream. No stretch is long enough to reach it.
const SEED_STEP = 0xFFFFFFFFu;

// The number by which this thread's run addresses its random words.
var<private> chain: u32;
// The index in `words` of this run's first word.
var<private> run_start: u32;

// The index in `words` of one of this run's words.
fn run_word(word: u32) -> u32 {
    return run_start + word * LANES;
}

// The index in `words` of an agent's element in one of this run's arrays.
fn agent_word(array_index: u32, agent: u32) -> u32 {
    return run_word(HEADER_WORDS + array_index * span.agent_count + agent);
}

// `decision` is twice an agent's index for its experiment, and one more for its mood.
fn addressed_words(step: u32, decision: u32) -> vec4<u32> {
    return threefry(span.key, vec4(chain, step, decision, span.purpose));
}

// Decides an event by a random word. A tie with the threshold's high word takes a second word by its
// address, so that the stream advances alike in every run.
fn happens(word: u32, threshold: Threshold, step: u32, decision: u32) -> bool {
    return word < threshold.x || (word == threshold.x && addressed_words(step, decision).x < threshold.y);
}

// Turns a random word into a number below `choices`: the high word of their product.
fn pick_below(word: u32, choices: u32) -> u32 {
    let high_product = (word >> 16u) * choices;
    let low_product = (word & 0xFFFFu) * choices;
    return (high_product + (low_product >> 16u)) >> 16u;
}

// Copies the agents' states into another array.
fn keep_profile(array_index: u32) {
    for (var agent = 0u; agent < span.agent_count; agent++) {
        words[agent_word(array_index, agent)] = words[agent_word(STATES, agent)];
    }
}

// Records the current profile if its rank beats the record by more than a tie.
fn record_best(kind: u32, rank: u32, steps: u32, visits: u32) {
    let record = RECORDS + RECORD_WORDS * kind;
    if rank > words[run_word(record + RECORD_RANK)] + span.agent_count {
        words[run_word(record + RECORD_RANK)] = rank;
        words[run_word(record + RECORD_STEPS)] = steps;
        words[run_word(record + RECORD_VISITS)] = visits;
        keep_profile(BEST_PROFILES + kind);
    }
}

// Lets each agent choose its action. At a visit, at least one of them experiments. Afterwards an
// agent has the bit CONTENT only if it was content and kept its action.
fn choose_actions(stream: ptr<function, vec4<u32>>, step: u32, is_visit: bool) {
    var needs_experiment = is_visit;
    for (var agent = 0u; agent < span.agent_count; agent++) {
        let state = words[agent_word(STATES, agent)];
        let threshold = thresholds[2u * agent + u32(needs_experiment)];
        let experiments = happens(draw(stream), threshold, step, 2u * agent);

        // A content agent picks among its other actions, and a discontent one among all.
        let choices = agents[agent].action_count - (state >> CONTENT_SHIFT);
        let pick = pick_below(draw(stream), choices);
        if state < CONTENT || experiments {
            let skips_own = state >= CONTENT && pick >= (state & ACTION_MASK);
            words[agent_word(STATES, agent)] = pick + u32(skips_own);
        }
        needs_experiment = needs_experiment && !experiments;
    }
}

// The level of an agent's payoff at the current profile.
fn payoff_level(agent: u32) -> u32 {
    var index = agents[agent].first_payoff;
    for (var link = agents[agent].first_link; link < agents[agent].end_link; link++) {
        let state = words[agent_word(STATES, links[link].agent)];
        index += (state & ACTION_MASK) * links[link].stride;
    }
    return payoff_levels[index];
}

// Shows each agent its payoff, and decides its mood.
fn update_moods(stream: ptr<function, vec4<u32>>, step: u32) -> StepOutcome {
    // From this start, even a welfare of 0 beats an empty record by more than a tie.
    var rank = span.agent_count + 1u;
    var all_content = CONTENT;
    for (var agent = 0u; agent < span.agent_count; agent++) {
        let level = payoff_level(agent);
        let state = words[agent_word(STATES, agent)];

        let threshold = thresholds[2u * span.agent_count + level];
        let becomes_content = happens(draw(stream), threshold, step, 2u * agent + 1u);
        let stays_content = state >= CONTENT && level == words[agent_word(LEVELS, agent)];
        let new_state = select(state & ACTION_MASK, state | CONTENT, stays_content || becomes_content);

        words[agent_word(STATES, agent)] = new_state;
        words[agent_word(LEVELS, agent)] = level;
        rank += worths[level];
        all_content &= new_state;
    }
    return StepOutcome(rank, all_content);
}

@compute @workgroup_size(64)
fn learn(@builtin(global_invocation_id) id: vec3<u32>) {
    let run = span.first_run + id.x;
    let words_per_run = HEADER_WORDS + ARRAY_COUNT * span.agent_count;
    chain = span.first_chain + run;
    run_start = run / LANES * LANES * words_per_run + run % LANES;

    var stream = addressed_words(SEED_STEP, 0u);
    var steps = 0u;
    var visits = 0u;
    var top_priority = 0u;
    // A later dispatch of a stretch goes on where the one before it stopped.
    if span.first_step > 0u {
        stream = vec4(
            words[run_word(STREAM)],
            words[run_word(STREAM + 1u)],
            words[run_word(STREAM + 2u)],
            words[run_word(STREAM + 3u)],
        );
        steps = words[run_word(STEPS)];
        visits = words[run_word(VISITS)];
        top_priority = words[run_word(PRIORITY)];
    }
    var all_content = CONTENT;
    for (var agent = 0u; agent < span.agent_count; agent++) {
        all_content &= words[agent_word(STATES, agent)];
    }

    for (var step = span.first_step; step < span.end_step; step++) {
        let is_visit = all_content == CONTENT;
        let priority = draw(&stream);
        steps += 1u;
        visits += all_content >> CONTENT_SHIFT;
        if is_visit && priority >= top_priority {
            top_priority = priority;
            keep_profile(VISITED);
        }

        choose_actions(&stream, step, is_visit);
        let outcome = update_moods(&stream, step);
        all_content = outcome.all_content;

        let settled_rank = outcome.rank * (all_content >> CONTENT_SHIFT);
        record_best(PLAYED, outcome.rank, step + 1u, visits);
        record_best(SETTLED, settled_rank, step + 1u, visits);
    }

    words[run_word(STREAM)] = stream.x;
    words[run_word(STREAM + 1u)] = stream.y;
    words[run_word(STREAM + 2u)] = stream.z;
    words[run_word(STREAM + 3u)] = stream.w;
    words[run_word(STEPS)] = steps;
    words[run_word(VISITS)] = visits;
    words[run_word(PRIORITY)] = top_priority;
}
