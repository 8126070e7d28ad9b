//! One difference between two snapshots of a tool.

use crate::model::{Side, Witness};

#[derive(Clone, Debug)]
pub struct ContractChange {
    /// `None` for the summary of the harmless changes.
    pub tool: Option<String>,
    pub side: Side,
    pub kind: ChangeKind,
    pub pointer: Option<String>,
    pub message: String,
    pub old: Option<String>,
    pub new: Option<String>,
    pub witness: Option<Witness>,
    /// The place in the old and in the new schema.
    pub schema_pointers: [Option<String>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    ToolRemoved,
    ToolRenamed,
    SchemaRemoved,
    FieldRemoved,
    FieldRenamed,
    MadeOptional,
    MadeNullable,
    OutputWidened,
    MadeRequired,
    InputNarrowed,
    NoLongerReadOnly,
    MadeDestructive,
    TitleChanged,
    DescriptionChanged,
    DefaultChanged,
    KeyGone,
    KeyRenamed,
    Retyped,
    NoJson,
    StoppedWorking,
    NoNetwork,
    NoCredentials,
    Undecided,
    Harmless,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ToolRemoved => "tool-removed",
            Self::ToolRenamed => "tool-renamed",
            Self::SchemaRemoved => "schema-removed",
            Self::FieldRemoved => "field-removed",
            Self::FieldRenamed => "field-renamed",
            Self::MadeOptional => "made-optional",
            Self::MadeNullable => "made-nullable",
            Self::OutputWidened => "output-widened",
            Self::MadeRequired => "made-required",
            Self::InputNarrowed => "input-narrowed",
            Self::NoLongerReadOnly => "no-longer-read-only",
            Self::MadeDestructive => "made-destructive",
            Self::TitleChanged => "title-changed",
            Self::DescriptionChanged => "description-changed",
            Self::DefaultChanged => "default-changed",
            Self::KeyGone => "key-gone",
            Self::KeyRenamed => "key-renamed",
            Self::Retyped => "retyped",
            Self::NoJson => "no-json",
            Self::StoppedWorking => "observed",
            Self::NoNetwork | Self::NoCredentials => "obstructed",
            Self::Undecided => "undecided",
            Self::Harmless => "harmless",
        }
    }
}
