// A Swendsen-Wang sweep in three dispatches. Twin of src/lattice/sites/cpu/cluster.rs, which explains labels.
// Labels only ever fall, so the order in which threads join them does not matter.

fn label_at(chain: u32, label: u32) -> u32 {
    return chain * (32u * shape.words + 1u) + label / 2u;
}

fn label_of(chain: u32, site: u32) -> u32 {
    return atomicLoad(&labels[label_at(chain, 2u * site + 2u)]);
}

// Halves the path as it goes.
fn root_of(chain: u32, start: u32) -> u32 {
    var label = start;
    var parent = atomicLoad(&labels[label_at(chain, label)]);
    while parent != label {
        let grandparent = atomicLoad(&labels[label_at(chain, parent)]);
        if grandparent != parent {
            atomicMin(&labels[label_at(chain, label)], grandparent);
        }
        label = parent;
        parent = grandparent;
    }
    return label;
}

fn join(chain: u32, first: u32, second: u32) {
    var pair = vec2(root_of(chain, first), root_of(chain, second));
    while pair.x != pair.y {
        let low = min(pair.x, pair.y);
        let high = max(pair.x, pair.y);
        // If another thread has hung `high` elsewhere meanwhile, that tree is joined next.
        let before = atomicMin(&labels[label_at(chain, high)], low);
        pair = vec2(root_of(chain, low), root_of(chain, select(before, low, before == high)));
    }
}

// Whether a bond (kind 0) or field (kind 1) is satisfied and holds. `product` is that of its two ends.
fn holds(place: Place, kind: u32, way: u32, product: i32, word: u32) -> bool {
    if WEIGHTED {
        return lowered(2 * product * weight(place, way, 0)) > i32(allowance(scale(), word));
    }
    return (product < 0) == (shape.is_negative[kind] == 1u) && word >= this_step.thresholds[kind];
}

@compute @workgroup_size(THREADS)
fn label_clusters(@builtin(global_invocation_id) thread: vec3<u32>) {
    var place = place_of(thread.x);
    var stream = stream_of(place);
    let coins = draw(&stream);
    for (; place.site < place.end; place.site += 32u) {
        let label = 2u * place.site + 2u;
        atomicStore(&labels[label_at(place.chain, label)], label | ((coins >> (place.site / 32u % TILE)) & 1u));
    }
    finish(place);
}

@compute @workgroup_size(THREADS)
fn join_clusters(@builtin(global_invocation_id) thread: vec3<u32>) {
    var place = place_of(thread.x);
    var stream = stream_of(place);
    // The coins.
    draw(&stream);
    let first = place.site;
    for (var index = 0u; index < shape.link_count; index++) {
        // A bond belongs to its later site. All 32 sites of a word draw for a link that any of them has.
        let link = shape.links[index];
        for (place.site = first; place.site < place.end && link.x < 0; place.site += 32u) {
            if masks[index * shape.words + place.site / 32u] != 0u {
                let word = draw(&stream);
                let other = place.site + u32(link.x);
                if is_in(index, place.site) && holds(place, 0u, u32(link.y), spin(place.chain, place.site) * spin(place.chain, other), word) {
                    join(place.chain, label_of(place.chain, place.site), label_of(place.chain, other));
                }
            }
        }
    }
    for (place.site = first; place.site < place.end; place.site += 32u) {
        if shape.has_field == 1u && holds(place, 1u, shape.ways, spin(place.chain, place.site), draw(&stream)) {
            join(place.chain, label_of(place.chain, place.site), 0u);
        }
    }
    finish(place);
}

@compute @workgroup_size(THREADS)
fn flip_clusters(@builtin(global_invocation_id) thread: vec3<u32>) {
    var place = place_of(thread.x);
    for (; place.site < place.end; place.site += 32u) {
        if is_site(place.site) && root_of(place.chain, label_of(place.chain, place.site)) % 2u == 1u {
            flip(place);
        }
    }
    finish(place);
}
