// A thread takes one run through some steps. Twin of src/game/kernel/cpu.rs; mod.rs there explains the words.

// Mirrors `gpu::Span`.
struct Span {
    key: vec4<u32>,
    first_step: u32,
    end_step: u32,
    first_chain: u32,
    first_run: u32,
    agents: u32,
    purpose: u32,
}

@group(0) @binding(0) var<uniform> span: Span;
// Actions, first entry, first link, end link.
@group(0) @binding(1) var<storage> agents: array<vec4<u32>>;
@group(0) @binding(2) var<storage> links: array<vec2<u32>>;
@group(0) @binding(3) var<storage> entries: array<u32>;
@group(0) @binding(4) var<storage> worths: array<u32>;
@group(0) @binding(5) var<storage> chances: array<vec2<u32>>;
@group(0) @binding(6) var<storage, read_write> words: array<u32>;

const LANES = 16u;
const STEPS = 4u;
const VISITS = 5u;
const PRIORITY = 6u;
const BESTS = 7u;
const ARRAYS = 13u;
const ACTIONS = 0u;
const LEVELS = 1u;
const VISITED = 2u;
const KEPT = 3u;
const CONTENT = 256u;

var<private> chain: u32;
var<private> own: u32;

fn at(word: u32) -> u32 {
    return own + word * LANES;
}

fn agents_at(kind: u32, agent: u32) -> u32 {
    return at(ARRAYS + kind * span.agents + agent);
}

fn addressed(step: u32, place: u32) -> vec4<u32> {
    return threefry(span.key, vec4(chain, step, place, span.purpose));
}

fn happens(word: u32, chance: vec2<u32>, step: u32, place: u32) -> bool {
    return word < chance.x || (word == chance.x && addressed(step, place).x < chance.y);
}

fn keep_profile(kind: u32) {
    for (var agent = 0u; agent < span.agents; agent++) {
        words[agents_at(kind, agent)] = words[agents_at(ACTIONS, agent)];
    }
}

fn note_best(kind: u32, rank: u32, steps: u32, visits: u32) {
    let first = BESTS + 3u * kind;
    if rank > words[at(first)] + span.agents {
        words[at(first)] = rank;
        words[at(first + 1u)] = steps;
        words[at(first + 2u)] = visits;
        keep_profile(KEPT + kind);
    }
}

@compute @workgroup_size(64)
fn learn(@builtin(global_invocation_id) id: vec3<u32>) {
    let run = span.first_run + id.x;
    chain = span.first_chain + run;
    own = run / LANES * LANES * (ARRAYS + 5u * span.agents) + run % LANES;
    var stream = addressed(0xFFFFFFFFu, 0u);
    var counts = vec3(0u);
    if span.first_step > 0u {
        stream = vec4(words[at(0u)], words[at(1u)], words[at(2u)], words[at(3u)]);
        counts = vec3(words[at(STEPS)], words[at(VISITS)], words[at(PRIORITY)]);
    }
    var moods = CONTENT;
    for (var agent = 0u; agent < span.agents; agent++) {
        moods &= words[agents_at(ACTIONS, agent)];
    }

    for (var step = span.first_step; step < span.end_step; step++) {
        var must_move = moods == CONTENT;
        let priority = draw(&stream);
        counts += vec3(1u, moods >> 8u, 0u);
        if must_move && priority >= counts.z {
            counts.z = priority;
            keep_profile(VISITED);
        }

        for (var agent = 0u; agent < span.agents; agent++) {
            let held = words[agents_at(ACTIONS, agent)];
            let experiments = happens(draw(&stream), chances[2u * agent + u32(must_move)], step, 2u * agent);
            let word = draw(&stream);
            let choices = agents[agent].x - (held >> 8u);
            let pick = ((word >> 16u) * choices + (((word & 0xFFFFu) * choices) >> 16u)) >> 16u;
            if held < CONTENT || experiments {
                words[agents_at(ACTIONS, agent)] = pick + u32(held >= CONTENT && pick >= (held & 255u));
            }
            must_move = must_move && !experiments;
        }

        var rank = span.agents + 1u;
        moods = CONTENT;
        for (var agent = 0u; agent < span.agents; agent++) {
            var entry = agents[agent].y;
            for (var link = agents[agent].z; link < agents[agent].w; link++) {
                entry += (words[agents_at(ACTIONS, links[link].x)] & 255u) * links[link].y;
            }
            let level = entries[entry];
            let held = words[agents_at(ACTIONS, agent)];
            let settles = happens(draw(&stream), chances[2u * span.agents + level], step, 2u * agent + 1u);
            let stays = held >= CONTENT && level == words[agents_at(LEVELS, agent)];
            let next = select(held & 255u, held | CONTENT, stays || settles);
            words[agents_at(ACTIONS, agent)] = next;
            words[agents_at(LEVELS, agent)] = level;
            rank += worths[level];
            moods &= next;
        }
        note_best(0u, rank, step + 1u, counts.y);
        note_best(1u, rank * (moods >> 8u), step + 1u, counts.y);
    }

    words[at(0u)] = stream.x;
    words[at(1u)] = stream.y;
    words[at(2u)] = stream.z;
    words[at(3u)] = stream.w;
    words[at(STEPS)] = counts.x;
    words[at(VISITS)] = counts.y;
    words[at(PRIORITY)] = counts.z;
}
