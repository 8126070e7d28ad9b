//! The file, the environment and the flags, combined into one `Settings`. Whatever is wrong with them shows before a
//! server starts.

mod advice;
pub mod changed_reply;
mod flags;
mod format;
mod host_list;
mod imports;
mod isolation;
mod jsonc;
mod options;
mod policy;
mod select;
mod server;
mod server_options;
mod service;
mod settings;
mod shape;
mod suite;
mod test;
mod toml;
mod variables;
pub mod write;
pub mod yaml;

pub use flags::{Filter, Flags, Purpose};
pub use format::{RestartPolicy, SandboxMode, Vary, json_schema};
pub use isolation::is_baseline_folder;
pub use options::{ExploreOptions, Options};
pub use select::Selection;
pub use server::Server;
pub use server_options::ServerOptions;
pub use service::Service;
pub use settings::{ExploreSettings, Settings};
pub use suite::{DEFAULT_FILES, Suite, Target, UNNAMED_SERVER};
pub use test::{Need, Test};
pub use variables::VariableOptions;
