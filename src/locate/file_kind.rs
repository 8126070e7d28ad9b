//! The kinds of file that may be a server's source.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Go,
    /// JavaScript and TypeScript.
    Script,
    Python,
    Rust,
    Java,
    CSharp,
    Kotlin,
    /// Ruby and PHP.
    Dynamic,
    Json,
    Yaml,
}

pub const EXTENSIONS: &[(&str, Language)] = &[
    ("go", Language::Go),
    ("ts", Language::Script),
    ("tsx", Language::Script),
    ("mts", Language::Script),
    ("cts", Language::Script),
    ("js", Language::Script),
    ("jsx", Language::Script),
    ("mjs", Language::Script),
    ("cjs", Language::Script),
    ("py", Language::Python),
    ("rs", Language::Rust),
    ("java", Language::Java),
    ("cs", Language::CSharp),
    ("kt", Language::Kotlin),
    ("rb", Language::Dynamic),
    ("php", Language::Dynamic),
    ("json", Language::Json),
    ("yaml", Language::Yaml),
    ("yml", Language::Yaml),
];

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        EXTENSIONS.iter().find(|(known, _)| extension == *known).map(|(_, language)| *language)
    }

    pub fn is_data(self) -> bool {
        matches!(self, Self::Json | Self::Yaml)
    }

    /// Whether a declaration reads `Type name`.
    pub fn is_type_first(self) -> bool {
        matches!(self, Self::Java | Self::CSharp)
    }
}
