//! The form of a request to the kernel's network code, as in `linux/netlink.h`.

use std::io;

use rustix::net::{AddressFamily, Protocol, RecvFlags, SendFlags, SocketFlags, SocketType};

const NLM_F_REQUEST: u16 = 0x1;
pub const NLM_F_ACK: u16 = 0x4;
pub const NLM_F_CREATE: u16 = 0x400;
pub const NLM_F_APPEND: u16 = 0x800;
const NLA_F_NESTED: u16 = 0x8000;
const MESSAGE_HEADER_BYTES: usize = 16;
const ATTRIBUTE_HEADER_BYTES: usize = 4;
const ALIGNMENT: usize = 4;

pub type Bytes = Vec<u8>;

pub fn attribute(kind: u16, value: &[u8]) -> Bytes {
    let length = (ATTRIBUTE_HEADER_BYTES + value.len()) as u16;
    let mut bytes = [&length.to_ne_bytes(), &kind.to_ne_bytes(), value].concat();
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    bytes
}

pub fn nested(kind: u16, attributes: &[Bytes]) -> Bytes {
    attribute(kind | NLA_F_NESTED, &attributes.concat())
}

pub fn message(kind: u16, flags: u16, parts: &[Bytes]) -> Bytes {
    let body = parts.concat();
    let length = (MESSAGE_HEADER_BYTES + body.len()) as u32;
    let (flags, sequence_and_port) = (flags | NLM_F_REQUEST, [0; 8]);
    [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &sequence_and_port, &body].concat()
}

/// Sends the messages at once. `acknowledged` is how many of them have [`NLM_F_ACK`].
pub fn request(protocol: Option<Protocol>, messages: &[Bytes], acknowledged: usize) -> io::Result<()> {
    let socket = rustix::net::socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, protocol)?;
    rustix::net::send(&socket, &messages.concat(), SendFlags::empty())?;
    for _ in 0..acknowledged {
        // The kernel has answered by the time that `send` returns. Only the error number is of interest.
        let mut reply = [0; MESSAGE_HEADER_BYTES + size_of::<i32>()];
        rustix::net::recv(&socket, &mut reply[..], RecvFlags::DONTWAIT)?;
        let [.., a, b, c, d] = reply;
        let code = i32::from_ne_bytes([a, b, c, d]);
        if code != 0 {
            return Err(io::Error::from_raw_os_error(-code));
        }
    }
    Ok(())
}
