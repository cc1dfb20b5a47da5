//! What a caller can do about an error or a warning, in terms of the job's options.
//!
//! The library knows an option only by its field's name. Each front end has a [`Spelling`] that turns that name
//! into its own, such as a flag or a keyword.

/// How a front end writes the names of options.
#[derive(Clone, Copy)]
pub struct Spelling {
    /// Writes an option's name, given its field's name.
    pub option: fn(&str) -> String,
    /// Writes an option with a value, given its field's name and the value as text.
    pub setting: fn(&str, &str) -> String,
}

impl Spelling {
    /// The fields' own names, which `Display` uses.
    pub const FIELDS: Self = Self {
        option: |option| format!("`{option}`"),
        setting: |option, value| format!("`{option}` = {value}"),
    };
}

/// A change of one option that may help.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Give the option a greater value.
    Raise(&'static str),
    /// Give the option another value.
    Change(&'static str),
    /// Give the option, which was left out.
    Give(&'static str),
    /// Leave the option out.
    Omit(&'static str),
    /// Give the option this value.
    Set {
        /// The field's name.
        option: &'static str,
        /// The value, as text.
        value: String,
    },
}

impl Remedy {
    pub(crate) fn set(option: &'static str, value: impl ToString) -> Self {
        Self::Set {
            option,
            value: value.to_string(),
        }
    }

    fn verb(&self) -> &'static str {
        match self {
            Self::Raise(_) => "raise",
            Self::Change(_) => "change",
            Self::Give(_) | Self::Set { .. } => "give",
            Self::Omit(_) => "leave out",
        }
    }

    fn object(&self, spelling: Spelling) -> String {
        match self {
            Self::Raise(option)
            | Self::Change(option)
            | Self::Give(option)
            | Self::Omit(option) => (spelling.option)(option),
            Self::Set { option, value } => (spelling.setting)(option, value),
        }
    }
}

/// Appends alternatives to a message, as in "the chains disagree; raise A or B or change C".
pub(crate) fn append(message: &mut String, remedies: &[Remedy], spelling: Spelling) {
    let mut previous_verb = None;
    for remedy in remedies {
        let separator = match previous_verb {
            None => "; ",
            Some(_) => " or ",
        };
        message.push_str(separator);
        if previous_verb != Some(remedy.verb()) {
            message.push_str(remedy.verb());
            message.push(' ');
        }
        message.push_str(&remedy.object(spelling));
        previous_verb = Some(remedy.verb());
    }
}
