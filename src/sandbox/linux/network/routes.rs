//! Brings up the loopback device, and routes every address to it. The names are those of `linux/rtnetlink.h`.

use std::io;
use std::net::Ipv4Addr;

use super::netlink::{Bytes, NLM_F_ACK, NLM_F_CREATE, attribute, message, request};

/// With no address but 127.0.0.1, a look-up with `AI_ADDRCONFIG` finds nothing.
pub const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 1);
const LOOPBACK_INDEX: u32 = 1;

const AF_UNSPEC: u8 = 0;
const AF_INET: u8 = 2;
const AF_INET6: u8 = 10;
const RTM_NEWLINK: u16 = 16;
const RTM_NEWADDR: u16 = 20;
const RTM_NEWROUTE: u16 = 24;
const IFF_UP: u32 = 1;
const IFA_LOCAL: u16 = 2;
const RTA_OIF: u16 = 4;
const RT_TABLE_LOCAL: u8 = 255;
const RTPROT_BOOT: u8 = 3;
const RT_SCOPE_UNIVERSE: u8 = 0;
const RT_SCOPE_HOST: u8 = 254;
const RTN_LOCAL: u8 = 2;

pub fn make_ipv4_local() -> io::Result<()> {
    let messages = [link_up(), own_address(), everything_local(AF_INET)];
    request(None, &messages, messages.len())
}

pub fn make_ipv6_local() -> io::Result<()> {
    request(None, &[everything_local(AF_INET6)], 1)
}

fn link_up() -> Bytes {
    let (flags, changed_flags) = (IFF_UP, IFF_UP);
    let link = [LOOPBACK_INDEX, flags, changed_flags].map(u32::to_ne_bytes).concat();
    message(RTM_NEWLINK, NLM_F_ACK, &[vec![AF_UNSPEC, 0, 0, 0], link])
}

fn own_address() -> Bytes {
    let (prefix_length, flags) = (32, 0);
    let header = [[AF_INET, prefix_length, flags, RT_SCOPE_UNIVERSE], LOOPBACK_INDEX.to_ne_bytes()].concat();
    message(RTM_NEWADDR, NLM_F_ACK | NLM_F_CREATE, &[header, attribute(IFA_LOCAL, &OWN_ADDRESS.octets())])
}

/// `ip route add local default dev lo`
fn everything_local(family: u8) -> Bytes {
    let (any_route, no_flags) = ([family, 0, 0, 0], [0; 4]);
    let header = [any_route, [RT_TABLE_LOCAL, RTPROT_BOOT, RT_SCOPE_HOST, RTN_LOCAL], no_flags].concat();
    message(RTM_NEWROUTE, NLM_F_ACK | NLM_F_CREATE, &[header, attribute(RTA_OIF, &LOOPBACK_INDEX.to_ne_bytes())])
}
