//! Files of this family.
