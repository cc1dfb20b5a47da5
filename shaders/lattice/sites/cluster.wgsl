// A Swendsen-Wang sweep in three dispatches: label the sites, join them into clusters by
// union-find, and flip the clusters. Twin of src/lattice/sites/cpu/cluster/.
//
// A label is twice an index into a chain's labels, plus the coin of the site there. Index 0 is the
// field's, and site s has index s + 1. Labels only ever fall, so a cluster takes the coin of its
// first site, in whatever order the threads join it.

// A cluster that is bonded to the field takes this label, whose coin never flips it.
const FIELD_LABEL = 0u;

// How the bonds of one kind decide if there is no disorder.
struct UniformBond {
    // This is 1 if unlike spins satisfy the bond, and otherwise 0.
    is_negative: u32,
    // A satisfied bond holds if its random word is at least this.
    threshold: u32,
}

// A site's own label, without its coin.
fn coinless_label(site: u32) -> u32 {
    return 2u * site + 2u;
}

// The index in `labels` of a label's parent. A root is its own parent.
fn parent_index(chain: u32, label: u32) -> u32 {
    let chain_labels = 32u * shape.words + 1u;
    return chain * chain_labels + label / 2u;
}

fn parent_of(chain: u32, label: u32) -> u32 {
    return atomicLoad(&labels[parent_index(chain, label)]);
}

// The label that a site holds at present.
fn label_of(chain: u32, site: u32) -> u32 {
    return parent_of(chain, coinless_label(site));
}

// Finds the root of a label's cluster, and points each label on the way at its grandparent.
fn root_of(chain: u32, start: u32) -> u32 {
    var label = start;
    var parent = parent_of(chain, label);
    while parent != label {
        let grandparent = parent_of(chain, parent);
        if grandparent != parent {
            atomicMin(&labels[parent_index(chain, label)], grandparent);
        }
        label = parent;
        parent = grandparent;
    }
    return label;
}

// Merges the clusters of two labels under the earlier root.
fn join(chain: u32, a: u32, b: u32) {
    var root_a = root_of(chain, a);
    var root_b = root_of(chain, b);
    while root_a != root_b {
        let low = min(root_a, root_b);
        let high = max(root_a, root_b);
        let old_parent = atomicMin(&labels[parent_index(chain, high)], low);
        // If another thread has hung `high` elsewhere meanwhile, that tree is joined next.
        let still_to_join = select(old_parent, low, old_parent == high);
        root_a = root_of(chain, low);
        root_b = root_of(chain, still_to_join);
    }
}

// Whether the bond in one slot of a site is satisfied and holds. `product` is that of the spins at
// its two ends.
fn bond_holds(place: Place, slot: u32, bond: UniformBond, product: i32, random: u32) -> bool {
    if WEIGHTED {
        // Breaking an unsatisfied bond has a negative cost, so such a bond never holds.
        let cost = shifted_cost(2 * product * weight(place, slot, 0));
        return cost > i32(threshold(step_scale(), random));
    }
    let is_satisfied = (product < 0) == (bond.is_negative == 1u);
    return is_satisfied && random >= bond.threshold;
}

// Joins a site to its neighbour across a link, if their bond holds.
fn try_link(place: Place, link: Link, random: u32) {
    let neighbour = place.site + u32(link.offset);
    let product = spin(place.chain, place.site) * spin(place.chain, neighbour);
    let bond = UniformBond(shape.coupling_is_negative, this_step.bond_threshold);
    if bond_holds(place, link.slot, bond, product, random) {
        join(place.chain, label_of(place.chain, place.site), label_of(place.chain, neighbour));
    }
}

// Joins a site to the field, which acts as a spin that is always up, if their bond holds.
fn try_field(place: Place, random: u32) {
    let bond = UniformBond(shape.field_is_negative, this_step.field_threshold);
    if bond_holds(place, field_slot(), bond, spin(place.chain, place.site), random) {
        join(place.chain, label_of(place.chain, place.site), FIELD_LABEL);
    }
}

// Makes every site a cluster of its own, and tosses its coin.
@compute @workgroup_size(THREADS)
fn label_clusters(@builtin(global_invocation_id) thread: vec3<u32>) {
    var place = place_of(thread.x);
    var stream = seed_stream(place);
    let coins = draw(&stream);
    for (; place.site < place.end; place.site += 32u) {
        let word_in_tile = place.site / 32u % TILE;
        let coin = (coins >> word_in_tile) & 1u;
        let label = coinless_label(place.site);
        atomicStore(&labels[parent_index(place.chain, label)], label | coin);
    }
    finish_tile(place);
}

// Draws the bonds, and joins the ends of those that hold.
@compute @workgroup_size(THREADS)
fn join_clusters(@builtin(global_invocation_id) thread: vec3<u32>) {
    var place = place_of(thread.x);
    var stream = seed_stream(place);
    // The stream's first word went to the coins.
    draw(&stream);

    let first_site = place.site;
    for (var index = 0u; index < shape.link_count; index++) {
        let link = shape.links[index];
        // A bond belongs to the later of its two sites.
        let is_backward = link.offset < 0;
        for (place.site = first_site; place.site < place.end && is_backward; place.site += 32u) {
            // All 32 sites of a word draw for a link that any of them has.
            if mask_word(index, place.site) != 0u {
                let random = draw(&stream);
                if has_link(place.site, index) {
                    try_link(place, link, random);
                }
            }
        }
    }

    // This loop runs even with no field, because `finish_tile` needs it to reach the end.
    for (place.site = first_site; place.site < place.end; place.site += 32u) {
        if shape.has_field == 1u {
            try_field(place, draw(&stream));
        }
    }
    finish_tile(place);
}

// Flips every site whose cluster has the coin 1.
@compute @workgroup_size(THREADS)
fn flip_clusters(@builtin(global_invocation_id) thread: vec3<u32>) {
    var place = place_of(thread.x);
    for (; place.site < place.end; place.site += 32u) {
        if is_site(place.site) {
            let root = root_of(place.chain, label_of(place.chain, place.site));
            if root % 2u == 1u {
                flip(place);
            }
        }
    }
    finish_tile(place);
}
