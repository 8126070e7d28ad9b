//! The rules: pure functions from a declaration, a reply or a finished run to findings.
//!
//! A rule is one file in the folder of its family, and `registry.rs` lists it. The other files here are shared.

mod breaking;
mod calls;
mod cover;
mod expect;
mod host;
mod ignore;
mod input;
mod leak;
mod port;
mod request;
mod schema;
mod shape;
mod upstream;
mod wire;

mod call;
mod departure;
pub mod environment;
pub mod manual;
mod property;
pub mod refusal;
mod registry;
pub mod rejection;
mod rule;
mod subject;

pub use breaking::stopped_working;
pub use call::{Answer, Call};
pub use calls::{absent_arguments, programming_error};
pub use cover::unchecked_tool;
pub use departure::{Departure, Unplayed};
pub use port::big_integer;
pub use property::Property;
pub use registry::{ALL, adjustable, find, has};
pub use request::unescaped_segment;
pub use rule::{Check, Rule};
pub use schema::output_schema;
pub use subject::{Subject, judge};
pub use upstream::{made_up_reply, stale_recording};
