//! The sandbox's network: only a loopback device, on which every address is local.

mod firewall;
mod netlink;
mod resolver;
mod routes;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};

use nix::sys::socket::{setsockopt, sockopt};

use super::step::{Result, Step as _};
use crate::sandbox::types::Network;

pub use resolver::resolver_files;

const DNS_PORT: u16 = 53;
/// Any would do that no server wants for itself.
const CATCH_PORT: u16 = 1;
/// A burst beyond it would wait for the kernel to send its SYN again.
const BACKLOG: i32 = 4096;

pub fn set_up(own_ports: &[u16]) -> Result<Network> {
    routes::make_ipv4_local().step("set up the loopback device")?;
    // A kernel may have IPv6 turned off. Then nothing can leave by it either.
    let has_ipv6 = routes::make_ipv6_local().is_ok();
    let any: IpAddr = if has_ipv6 { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() };
    firewall::divert_to(CATCH_PORT, own_ports).step("divert connections with nftables (nft_socket, nft_tproxy)")?;
    Ok(Network {
        queries: UdpSocket::bind((any, DNS_PORT)).step("listen for DNS queries")?,
        connections: listen_transparently((any, CATCH_PORT).into()).step("listen for connections")?,
    })
}

/// Only such a socket can be handed connections that are meant for another.
fn listen_transparently(address: SocketAddr) -> io::Result<TcpListener> {
    let listener = TcpListener::bind(address)?;
    setsockopt(&listener, sockopt::IpTransparent, &true)?;
    rustix::net::listen(&listener, BACKLOG)?;
    Ok(listener)
}
