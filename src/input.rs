//! Options whose values are too large to write out, such as a start state or an array of bonds.

use crate::error::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::sync::Arc;

/// Stands in reported settings for a value that has no name.
const UNNAMED: &str = "(in memory)";

/// A large value with the name by which reported settings show it, such as the path that it was read from.
///
/// Text and JSON give the name alone. A job refuses such an input until a reader has loaded its value.
/// Checkpoints and digests hold the value too.
#[derive(PartialEq)]
pub struct Input<T> {
    name: Option<String>,
    value: Option<Arc<T>>,
}

impl<T> Input<T> {
    /// A value with no name.
    pub fn new(value: T) -> Self {
        Self {
            name: None,
            value: Some(Arc::new(value)),
        }
    }

    /// A name whose value is yet to be loaded.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            value: None,
        }
    }

    /// The name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The same value with no name, for a digest that does not depend on where it came from.
    pub(crate) fn without_name(&self) -> Self {
        Self {
            name: None,
            value: self.value.clone(),
        }
    }

    /// The value, if it has been loaded.
    pub fn value(&self) -> Option<&T> {
        self.value.as_deref()
    }

    /// The value, or an error that blames `option`.
    pub fn require(&self, option: &str) -> Result<&T> {
        self.value()
            .ok_or_else(|| Error::unusable(option, format!("{self} has not been read")))
    }

    /// Gets the value for the name from `read`, unless there is one already.
    pub fn load(&mut self, read: impl FnOnce(&str) -> Result<T>) -> Result<()> {
        if let (None, Some(name)) = (&self.value, &self.name) {
            self.value = Some(Arc::new(read(name)?));
        }
        Ok(())
    }
}

impl<T> Clone for Input<T> {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            value: self.value.clone(),
        }
    }
}

impl<T> fmt::Display for Input<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name().unwrap_or(UNNAMED))
    }
}

impl<T> fmt::Debug for Input<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Input({self})")
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored<T> {
    Name(String),
    Loaded { name: Option<String>, value: T },
}

impl<T: Serialize> Serialize for Input<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let stored = match self.value() {
            Some(value) if !serializer.is_human_readable() => Stored::Loaded {
                name: self.name.clone(),
                value,
            },
            _ => Stored::Name(self.to_string()),
        };
        stored.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Input<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Ok(match Stored::deserialize(deserializer)? {
            // No reader can load this, so the caller must give the value again.
            Stored::Name(name) if name == UNNAMED => Self {
                name: None,
                value: None,
            },
            Stored::Name(name) => Self::named(name),
            Stored::Loaded { name, value } => Self {
                name,
                value: Some(Arc::new(value)),
            },
        })
    }
}
