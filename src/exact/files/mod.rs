//! Reads transition matrices, and writes exact answers. Nothing else in `exact` touches a file.

mod ground_states;
mod resistance_graph;
mod transition_matrix;
