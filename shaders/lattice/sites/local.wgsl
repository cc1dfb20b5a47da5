// Gibbs and Metropolis updates of the sites of one colour. Twin of src/lattice/sites/cpu/local.rs.

// Under Metropolis one attempt in so many is passed over, so that no flip is certain.
const LAZINESS = 16u;

// The rules of a local update.
const GIBBS = 0u;
const METROPOLIS = 1u;

// The energy that flipping a site would add, in the units of the scaled variates.
fn flip_cost(place: Place) -> i32 {
    let from_neighbours = neighbour_field(place, shape.coupling);
    let local_field = from_neighbours + weight(place, field_slot(), shape.field);
    return shifted_cost(2 * spin(place.chain, place.site) * local_field);
}

fn update_colour(thread: u32, rule: u32) {
    var place = place_of(thread);
    var stream = seed_stream(place);
    for (; place.site < place.end; place.site += 32u) {
        // Every site draws in every pass, so its random word does not depend on the colouring.
        let random = draw(&stream);
        if has_colour(place.site, this_pass.colour) {
            let cost = flip_cost(place);
            if rule == METROPOLIS {
                if cost <= i32(threshold(step_scale(), random)) && random % LAZINESS != 0u {
                    flip(place);
                }
            } else if cost <= logistic(step_scale(), random) {
                flip(place);
            }
        }
    }
    finish_tile(place);
}

@compute @workgroup_size(THREADS)
fn gibbs_sites(@builtin(global_invocation_id) thread: vec3<u32>) {
    update_colour(thread.x, GIBBS);
}

@compute @workgroup_size(THREADS)
fn metropolis_sites(@builtin(global_invocation_id) thread: vec3<u32>) {
    update_colour(thread.x, METROPOLIS);
}
