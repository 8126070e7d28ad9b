//! Messages, with descriptors, between mcpvouch and the stages. A message is read to its last byte and no
//! further, since the next one may be for another stage.

use std::io::{self, IoSlice, IoSliceMut, Read as _, Write as _};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd as _, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::step::{Result, Step as _};

const MAX_DESCRIPTORS: usize = 4;
/// A mount that does not answer, such as a lost network share, must not hang the run.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Channel(pub UnixStream);

impl Channel {
    /// mcpvouch's end, and the one for a stage.
    pub fn pair() -> Result<(Self, OwnedFd)> {
        let (ours, theirs) = UnixStream::pair().step("make a socket pair")?;
        ours.set_read_timeout(Some(PATIENCE)).step("set a time-out")?;
        Ok((Self(ours), theirs.into()))
    }

    pub fn on_stdin() -> io::Result<Self> {
        Ok(Self(io::stdin().as_fd().try_clone_to_owned()?.into()))
    }

    pub fn send(&self, message: &impl Serialize, descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
        self.send_bytes(&serde_json::to_vec(message)?, descriptors)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let (bytes, descriptors) = self.receive_bytes()?;
        Ok((serde_json::from_slice(&bytes)?, descriptors))
    }

    /// Tells mcpvouch how an order went.
    pub fn answer(&self, outcome: Result<Vec<OwnedFd>>) -> io::Result<()> {
        match outcome {
            Ok(given) => self.send(&Result::Ok(()), &Vec::from_iter(given.iter().map(OwnedFd::as_fd))),
            Err(reason) => self.send(&Result::<()>::Err(reason), &[]),
        }
    }

    pub fn await_answer(&self) -> Result<Vec<OwnedFd>> {
        match self.receive::<Result>() {
            Ok((outcome, descriptors)) => outcome.map(|()| descriptors),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(format!("the sandbox was not set up within {} seconds", PATIENCE.as_secs()))
            }
            Err(_) => Err("the process that sets up the sandbox ended".to_owned()),
        }
    }

    pub fn send_bytes(&self, bytes: &[u8], descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
        let mut ancillary = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() {
            ancillary.push(SendAncillaryMessage::ScmRights(descriptors));
        }
        let length = bytes.len().to_ne_bytes();
        rustix::io::retry_on_intr(|| {
            rustix::net::sendmsg(&self.0, &[IoSlice::new(&length)], &mut ancillary, SendFlags::NOSIGNAL)
        })?;
        (&self.0).write_all(bytes)
    }

    pub fn receive_bytes(&self) -> io::Result<(Vec<u8>, Vec<OwnedFd>)> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
        let mut ancillary = RecvAncillaryBuffer::new(&mut space);
        let mut length = [0; size_of::<usize>()];
        let received = rustix::io::retry_on_intr(|| {
            rustix::net::recvmsg(&self.0, &mut [IoSliceMut::new(&mut length)], &mut ancillary, RecvFlags::CMSG_CLOEXEC)
        })?;
        (&self.0).read_exact(&mut length[received.bytes..])?;
        let mut descriptors = Vec::new();
        for message in ancillary.drain() {
            if let RecvAncillaryMessage::ScmRights(given) = message {
                descriptors.extend(given);
            }
        }
        let mut bytes = vec![0; usize::from_ne_bytes(length)];
        (&self.0).read_exact(&mut bytes)?;
        Ok((bytes, descriptors))
    }
}

/// The descriptors of a message. The kernel drops those for which the process has no room.
pub fn exactly<const COUNT: usize>(descriptors: Vec<OwnedFd>) -> Result<[OwnedFd; COUNT]> {
    descriptors.try_into().map_err(|_| "cannot take a descriptor: too many files are open".to_owned())
}
