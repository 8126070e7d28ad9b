//! The name server of a sandbox (RFC 1035). Each name gets an address of its own, by which a connection is traced
//! back to the name.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::digest;

/// A server may refuse to call a private address. This block counts as public, and no API is in it.
const BLOCK: u8 = 11;
const MAX_NAMES: usize = 100_000;
const HEADER_BYTES: usize = 12;
const MAX_LABEL_BYTES: usize = 63;
const TYPE_A: [u8; 2] = [0, 1];
/// A reply with no error, from an authority that also resolves.
const REPLY_FLAGS: [u8; 2] = [0x85, 0x80];
/// The name of the question, the type A, the class IN, a minute to live, and four bytes of address.
const ANSWER_START: [u8; 12] = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4];

#[derive(Default)]
pub struct Names(Mutex<HashMap<Ipv4Addr, String>>);

impl Names {
    fn by_address(&self) -> MutexGuard<'_, HashMap<Ipv4Addr, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A name has no record but its IPv4 address. `None` if it is no query.
    pub fn reply(&self, query: &[u8]) -> Option<Vec<u8>> {
        let (mut labels, mut rest) = (Vec::new(), query.get(HEADER_BYTES..)?);
        while let (length @ 1.., after) = (usize::from(*rest.first()?), &rest[1..]) {
            if length > MAX_LABEL_BYTES {
                return None;
            }
            let (label, after) = after.split_at_checked(length)?;
            labels.push(String::from_utf8_lossy(label).to_ascii_lowercase());
            rest = after;
        }
        let question = query.get(HEADER_BYTES..query.len() - rest.len() + 5)?;
        let address = if rest[1..3] == TYPE_A { self.address_of(labels.join(".")) } else { None };
        let counts = [0, 1, 0, u8::from(address.is_some()), 0, 0, 0, 0];
        let mut reply = [&query[..2], &REPLY_FLAGS, &counts, question].concat();
        if let Some(address) = address {
            reply.extend(ANSWER_START);
            reply.extend(address.octets());
        }
        Some(reply)
    }

    /// It is the same in every run, since a result may hold it.
    fn address_of(&self, name: String) -> Option<Ipv4Addr> {
        if name == "localhost" || name.ends_with(".localhost") {
            return Some(Ipv4Addr::LOCALHOST);
        }
        let (mut known, mut hash) = (self.by_address(), digest(0, &name));
        while known.len() < MAX_NAMES {
            let [_, b, c, d] = hash.to_be_bytes();
            let address = Ipv4Addr::new(BLOCK, b, c, d);
            if *known.entry(address).or_insert_with(|| name.clone()) == name {
                return Some(address);
            }
            hash = hash.wrapping_add(1);
        }
        None
    }

    /// The `HOST:PORT` that a client meant by this address.
    pub fn meant(&self, dialled: SocketAddr) -> String {
        match dialled.ip().to_canonical() {
            IpAddr::V4(address) if let Some(name) = self.by_address().get(&address) => {
                format!("{name}:{}", dialled.port())
            }
            address => SocketAddr::new(address, dialled.port()).to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_address_leads_back_to_its_name_and_no_part_of_a_query_is_answered(
            labels in prop::collection::vec("[a-z]{1,63}", 2..4),
            cut in 1..20_usize,
        ) {
            let mut query = vec![7, 7, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
            for label in &labels {
                query.push(label.len() as u8);
                query.extend(label.to_uppercase().bytes());
            }
            query.extend([0, 0, 1, 0, 1]);
            let names = Names::default();
            let address = *names.reply(&query).unwrap().last_chunk::<4>().unwrap();
            prop_assert_eq!(names.meant((address, 80).into()), labels.join(".") + ":80");
            prop_assert_eq!(names.reply(&query[..query.len() - cut]), None);
        }
    }
}
