//! The WIRE rules: breaches of the protocol.

pub mod malformed_handshake;
pub mod malformed_list;
pub mod malformed_result;
pub mod reply_to_notification;
mod shapes;
pub mod stdout_noise;
pub mod unreachable_tool;
pub mod unreadable_reply;
pub mod wrong_id;
