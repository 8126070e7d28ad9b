//! The way to a server that listens inside a sandbox. It is a SOCKS5 proxy (RFC 1928), so that the URL, the `Host`
//! header and TLS stay as they are.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::{Host, Url};

use crate::model::{Failure, FailureKind, Remote};
use crate::sandbox::Lane;

const VERSION: u8 = 5;
const NO_AUTHENTICATION: u8 = 0;
const IPV4: u8 = 1;
const IPV6: u8 = 4;
const SUCCEEDED: u8 = 0;
const REFUSED: u8 = 5;

/// Serves as long as `tasks` lasts. Other addresses, such as that of a token endpoint, are reached as ever.
pub async fn open(
    lane: &Arc<Lane>,
    remote: &Remote,
    ports: Vec<u16>,
    tasks: &mut JoinSet<()>,
) -> Result<reqwest::Proxy, Failure> {
    let failed = |error: io::Error| Failure::new(FailureKind::Start, format!("cannot reach the sandbox: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
    let (proxy, lane) = (format!("socks5h://{}", listener.local_addr().map_err(failed)?), lane.clone());
    tasks.spawn(async move {
        let mut relays = JoinSet::new();
        while let Ok((near, _)) = listener.accept().await {
            while relays.try_join_next().is_some() {}
            relays.spawn(relay(near, lane.clone()));
        }
    });
    let own_host = remote.url.host().map(|host| host.to_owned());
    Ok(reqwest::Proxy::custom(move |url: &Url| {
        let host = url.host()?.to_owned();
        let is_local = match &host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        };
        let is_inside = (is_local || Some(host) == own_host) && ports.contains(&url.port_or_known_default()?);
        is_inside.then(|| proxy.clone())
    }))
}

async fn relay(mut near: TcpStream, lane: Arc<Lane>) -> io::Result<()> {
    near.set_nodelay(true)?;
    let (named, port) = destination(&mut near).await?;
    let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let reply = |code: u8| [VERSION, code, 0, IPV4, 0, 0, 0, 0, 0, 0];
    for address in named.filter(IpAddr::is_loopback).map_or(loopback.to_vec(), |address| vec![address]) {
        if let Ok(mut far) = lane.connect((address, port).into()).await {
            far.set_nodelay(true)?;
            near.write_all(&reply(SUCCEEDED)).await?;
            return tokio::io::copy_bidirectional(&mut near, &mut far).await.map(drop);
        }
    }
    near.write_all(&reply(REFUSED)).await
}

/// The address, unless a name is given, and the port.
async fn destination(near: &mut TcpStream) -> io::Result<(Option<IpAddr>, u16)> {
    let [_version, methods] = near.read_u16().await?.to_be_bytes();
    near.read_exact(&mut vec![0; methods.into()]).await?;
    near.write_all(&[VERSION, NO_AUTHENTICATION]).await?;
    let [_version, _command, _, kind] = near.read_u32().await?.to_be_bytes();
    let address = match kind {
        IPV4 => Some(Ipv4Addr::from(near.read_u32().await?).into()),
        IPV6 => Some(Ipv6Addr::from(near.read_u128().await?).into()),
        _ => {
            let mut name = vec![0; near.read_u8().await?.into()];
            near.read_exact(&mut name).await?;
            String::from_utf8_lossy(&name).trim_matches(['[', ']']).parse().ok()
        }
    };
    Ok((address, near.read_u16().await?))
}
