//! The nftables rules that hand each new TCP connection to mcpvouch, unless it is for a port of the server's own:
//!
//! ```text
//! chain prerouting {
//!     tcp flags & (syn | ack) != syn accept
//!     daddr OWN socket transparent 0 accept    # something in the sandbox listens there
//!     daddr OWN tcp dport OWN_PORT accept
//!     meta l4proto tcp tproxy to :PORT
//! }
//! ```
//!
//! The names are those of `linux/netfilter/nf_tables.h`.

use std::io;
use std::net::Ipv6Addr;

use super::netlink::{Bytes, NLM_F_ACK, NLM_F_APPEND, NLM_F_CREATE, attribute, message, nested, request};
use super::routes::OWN_ADDRESS;

const TABLE: &str = "mcpvouch";
const CHAIN: &str = "prerouting";

const NFNL_SUBSYS_NFTABLES: u16 = 10;
const NFNL_MSG_BATCH_BEGIN: u16 = 16;
const NFNL_MSG_BATCH_END: u16 = 17;
const NFT_MSG_NEWTABLE: u16 = 0;
const NFT_MSG_NEWCHAIN: u16 = 3;
const NFT_MSG_NEWRULE: u16 = 6;
const NFPROTO_UNSPEC: u8 = 0;
const NFPROTO_INET: u8 = 1;
const NFPROTO_IPV4: u8 = 2;
const NFPROTO_IPV6: u8 = 10;
const NFT_REG_VERDICT: u32 = 0;
const NFT_REG_1: u32 = 1;
const NFT_CMP_EQ: u32 = 0;
const NFT_CMP_NEQ: u32 = 1;
const NFT_META_NFPROTO: u32 = 15;
const NFT_META_L4PROTO: u32 = 16;
const NFT_PAYLOAD_NETWORK_HEADER: u32 = 1;
const NFT_PAYLOAD_TRANSPORT_HEADER: u32 = 2;
const NFTA_DATA_VALUE: u16 = 1;

const IPPROTO_TCP: u8 = 6;
const IPV4_DESTINATION_OFFSET: u32 = 16;
const IPV6_DESTINATION_OFFSET: u32 = 24;
const TCP_DESTINATION_OFFSET: u32 = 2;
const TCP_FLAGS_OFFSET: u32 = 13;
const TCP_SYN: u8 = 0x02;
const TCP_ACK: u8 = 0x10;

pub fn divert_to(port: u16, own_ports: &[u16]) -> io::Result<()> {
    let own_addresses = [
        goes_to(NFPROTO_IPV4, IPV4_DESTINATION_OFFSET, &[127]),
        goes_to(NFPROTO_IPV4, IPV4_DESTINATION_OFFSET, &OWN_ADDRESS.octets()),
        goes_to(NFPROTO_IPV6, IPV6_DESTINATION_OFFSET, &Ipv6Addr::LOCALHOST.octets()),
    ];
    let mut changes = vec![table(), chain(), tcp_rule(&[opens_no_connection(), accept()])];
    for is_own in own_addresses {
        changes.push(tcp_rule(&[is_own.clone(), has_listener(), accept()]));
        for own_port in own_ports {
            changes.push(tcp_rule(&[is_own.clone(), goes_to_port(*own_port), accept()]));
        }
    }
    changes.push(tcp_rule(&[hand_to(port)]));

    let edge = |kind| message(kind, 0, &[header(NFPROTO_UNSPEC, NFNL_SUBSYS_NFTABLES)]);
    let batch = [edge(NFNL_MSG_BATCH_BEGIN), changes.concat(), edge(NFNL_MSG_BATCH_END)];
    request(Some(rustix::net::netlink::NETFILTER), &batch, changes.len())
}

fn table() -> Bytes {
    const NFTA_TABLE_NAME: u16 = 1;
    change(NFT_MSG_NEWTABLE, &[text(NFTA_TABLE_NAME, TABLE)])
}

fn chain() -> Bytes {
    const NFTA_CHAIN_TABLE: u16 = 1;
    const NFTA_CHAIN_NAME: u16 = 3;
    const NFTA_CHAIN_HOOK: u16 = 4;
    const NFTA_CHAIN_TYPE: u16 = 7;
    const NFTA_HOOK_HOOKNUM: u16 = 1;
    const NFTA_HOOK_PRIORITY: u16 = 2;
    const NF_INET_PRE_ROUTING: u32 = 0;
    let hook =
        nested(NFTA_CHAIN_HOOK, &[number(NFTA_HOOK_HOOKNUM, NF_INET_PRE_ROUTING), number(NFTA_HOOK_PRIORITY, 0)]);
    let (table, name) = (text(NFTA_CHAIN_TABLE, TABLE), text(NFTA_CHAIN_NAME, CHAIN));
    change(NFT_MSG_NEWCHAIN, &[table, name, hook, text(NFTA_CHAIN_TYPE, "filter")])
}

fn tcp_rule(expressions: &[Bytes]) -> Bytes {
    const NFTA_RULE_TABLE: u16 = 1;
    const NFTA_RULE_CHAIN: u16 = 2;
    const NFTA_RULE_EXPRESSIONS: u16 = 4;
    let all = [load_meta(NFT_META_L4PROTO), compare(NFT_CMP_EQ, &[IPPROTO_TCP]), expressions.concat()];
    let (table, chain) = (text(NFTA_RULE_TABLE, TABLE), text(NFTA_RULE_CHAIN, CHAIN));
    change(NFT_MSG_NEWRULE, &[table, chain, nested(NFTA_RULE_EXPRESSIONS, &all)])
}

fn opens_no_connection() -> Bytes {
    let flags = load(NFT_PAYLOAD_TRANSPORT_HEADER, TCP_FLAGS_OFFSET, 1);
    [flags, mask(TCP_SYN | TCP_ACK), compare(NFT_CMP_NEQ, &[TCP_SYN])].concat()
}

fn goes_to(family: u8, offset: u32, prefix: &[u8]) -> Bytes {
    let address = load(NFT_PAYLOAD_NETWORK_HEADER, offset, prefix.len() as u32);
    [load_meta(NFT_META_NFPROTO), compare(NFT_CMP_EQ, &[family]), address, compare(NFT_CMP_EQ, prefix)].concat()
}

fn goes_to_port(port: u16) -> Bytes {
    [load(NFT_PAYLOAD_TRANSPORT_HEADER, TCP_DESTINATION_OFFSET, 2), compare(NFT_CMP_EQ, &port.to_be_bytes())].concat()
}

/// With no socket for the packet, the rule ends here. A transparent one is mcpvouch's.
fn has_listener() -> Bytes {
    const NFTA_SOCKET_KEY: u16 = 1;
    const NFTA_SOCKET_DREG: u16 = 2;
    const NFT_SOCKET_TRANSPARENT: u32 = 0;
    let attributes = [number(NFTA_SOCKET_KEY, NFT_SOCKET_TRANSPARENT), number(NFTA_SOCKET_DREG, NFT_REG_1)];
    [expression("socket", &attributes), compare(NFT_CMP_EQ, &[0])].concat()
}

fn accept() -> Bytes {
    const NFTA_DATA_VERDICT: u16 = 2;
    const NFTA_VERDICT_CODE: u16 = 1;
    const NF_ACCEPT: u32 = 1;
    immediate(NFT_REG_VERDICT, nested(NFTA_DATA_VERDICT, &[number(NFTA_VERDICT_CODE, NF_ACCEPT)]))
}

fn hand_to(port: u16) -> Bytes {
    const NFTA_TPROXY_FAMILY: u16 = 1;
    const NFTA_TPROXY_REG_PORT: u16 = 3;
    let attributes = [number(NFTA_TPROXY_FAMILY, NFPROTO_UNSPEC.into()), number(NFTA_TPROXY_REG_PORT, NFT_REG_1)];
    [immediate(NFT_REG_1, attribute(NFTA_DATA_VALUE, &port.to_be_bytes())), expression("tproxy", &attributes)].concat()
}

fn load_meta(key: u32) -> Bytes {
    const NFTA_META_DREG: u16 = 1;
    const NFTA_META_KEY: u16 = 2;
    expression("meta", &[number(NFTA_META_DREG, NFT_REG_1), number(NFTA_META_KEY, key)])
}

fn load(base: u32, offset: u32, length: u32) -> Bytes {
    const NFTA_PAYLOAD_DREG: u16 = 1;
    const NFTA_PAYLOAD_BASE: u16 = 2;
    const NFTA_PAYLOAD_OFFSET: u16 = 3;
    const NFTA_PAYLOAD_LEN: u16 = 4;
    let attributes = [
        number(NFTA_PAYLOAD_DREG, NFT_REG_1),
        number(NFTA_PAYLOAD_BASE, base),
        number(NFTA_PAYLOAD_OFFSET, offset),
        number(NFTA_PAYLOAD_LEN, length),
    ];
    expression("payload", &attributes)
}

fn mask(bits: u8) -> Bytes {
    const NFTA_BITWISE_SREG: u16 = 1;
    const NFTA_BITWISE_DREG: u16 = 2;
    const NFTA_BITWISE_LEN: u16 = 3;
    const NFTA_BITWISE_MASK: u16 = 4;
    const NFTA_BITWISE_XOR: u16 = 5;
    let attributes = [
        number(NFTA_BITWISE_SREG, NFT_REG_1),
        number(NFTA_BITWISE_DREG, NFT_REG_1),
        number(NFTA_BITWISE_LEN, 1),
        data(NFTA_BITWISE_MASK, &[bits]),
        data(NFTA_BITWISE_XOR, &[0]),
    ];
    expression("bitwise", &attributes)
}

fn compare(operator: u32, value: &[u8]) -> Bytes {
    const NFTA_CMP_SREG: u16 = 1;
    const NFTA_CMP_OP: u16 = 2;
    const NFTA_CMP_DATA: u16 = 3;
    expression("cmp", &[number(NFTA_CMP_SREG, NFT_REG_1), number(NFTA_CMP_OP, operator), data(NFTA_CMP_DATA, value)])
}

fn immediate(register: u32, value: Bytes) -> Bytes {
    const NFTA_IMMEDIATE_DREG: u16 = 1;
    const NFTA_IMMEDIATE_DATA: u16 = 2;
    expression("immediate", &[number(NFTA_IMMEDIATE_DREG, register), nested(NFTA_IMMEDIATE_DATA, &[value])])
}

fn expression(name: &str, attributes: &[Bytes]) -> Bytes {
    const NFTA_LIST_ELEM: u16 = 1;
    const NFTA_EXPR_NAME: u16 = 1;
    const NFTA_EXPR_DATA: u16 = 2;
    nested(NFTA_LIST_ELEM, &[text(NFTA_EXPR_NAME, name), nested(NFTA_EXPR_DATA, attributes)])
}

fn change(kind: u16, attributes: &[Bytes]) -> Bytes {
    let flags = NLM_F_ACK | NLM_F_CREATE | NLM_F_APPEND;
    message(NFNL_SUBSYS_NFTABLES << 8 | kind, flags, &[header(NFPROTO_INET, 0), attributes.concat()])
}

fn header(family: u8, resource: u16) -> Bytes {
    const NFNETLINK_V0: u8 = 0;
    [[family, NFNETLINK_V0], resource.to_be_bytes()].concat()
}

fn data(kind: u16, value: &[u8]) -> Bytes {
    nested(kind, &[attribute(NFTA_DATA_VALUE, value)])
}

fn number(kind: u16, value: u32) -> Bytes {
    attribute(kind, &value.to_be_bytes())
}

fn text(kind: u16, value: &str) -> Bytes {
    attribute(kind, format!("{value}\0").as_bytes())
}
