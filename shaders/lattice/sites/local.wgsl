// Updates the sites of one colour. Twin of src/lattice/sites/cpu/local.rs.

// Under Metropolis one attempt in so many is passed over, so that no flip is certain.
const LAZINESS = 16u;

fn update(thread: u32, is_metropolis: bool) {
    var place = place_of(thread);
    var stream = stream_of(place);
    for (; place.site < place.end; place.site += 32u) {
        // A site has the same word whichever colour's turn it is.
        let word = draw(&stream);
        if is_in(shape.link_count + 2u + colour.x, place.site) {
            let field = pull(place, shape.coupling) + weight(place, shape.ways, shape.field);
            let cost = lowered(2 * spin(place.chain, place.site) * field);
            if is_metropolis {
                if cost <= i32(allowance(scale(), word)) && word % LAZINESS != 0u {
                    flip(place);
                }
            } else if cost <= logistic(scale(), word) {
                flip(place);
            }
        }
    }
    finish(place);
}

@compute @workgroup_size(THREADS)
fn gibbs_sites(@builtin(global_invocation_id) thread: vec3<u32>) {
    update(thread.x, false);
}

@compute @workgroup_size(THREADS)
fn metropolis_sites(@builtin(global_invocation_id) thread: vec3<u32>) {
    update(thread.x, true);
}
