//! The UPSTREAM rules: what depends on the replies of the server's API.

pub mod bypassed_stand_in;
pub mod made_up_reply;
pub mod refused_reply;
pub mod stale_recording;
