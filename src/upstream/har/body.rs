//! The bytes of a body, from each of the ways in which programs save one.

use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use bytes::Bytes;

use super::coding::decompressed;
use super::format::{CREATOR, Content, MAX_BYTES};
use crate::base::{files, json};

/// What holds for all the bodies of one HAR file.
pub struct BodyReader {
    creator: String,
    folder: PathBuf,
    /// How many more bytes may come from other files, or from unpacking.
    room: usize,
}

#[derive(Default)]
pub struct Body {
    pub bytes: Bytes,
    /// It was saved as characters, so it is now UTF-8, whatever its header says.
    pub is_recoded: bool,
}

impl BodyReader {
    pub fn new(har: &Path, creator: &str) -> Self {
        let har = dunce::canonicalize(har).unwrap_or_default();
        Self { creator: creator.to_owned(), folder: har.parent().unwrap_or(&har).to_owned(), room: MAX_BYTES }
    }

    pub fn is_ours(&self) -> bool {
        self.creator == CREATOR
    }

    /// `codings` is the value of `Content-Encoding`.
    pub fn read(&mut self, mut content: Content, codings: &str) -> Result<Body, String> {
        let text = content.text.take().unwrap_or_default().0;
        let bytes = match (&content.file, content.encoding.as_deref().unwrap_or_default().to_lowercase().as_str()) {
            (Some(name), _) if text.is_empty() => self.attached(name)?,
            _ if text.is_empty() => form(&content),
            (_, "base64") => self.binary(&text, codings, from_base64)?,
            _ if content.is_binary => self.binary(&text, codings, from_hex)?,
            (_, "" | "utf-8" | "utf8") => return Ok(self.characters(text, &content)),
            (_, other) => return Err(format!("a body has the `encoding` {:?}, not base64", json::cut(other, 40))),
        };
        Ok(Body { bytes: bytes.into(), is_recoded: false })
    }

    /// A HAR file must not be a way to send a server any file of this machine.
    fn attached(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let fault = |what: &str| format!("its `_file` {:?} {what}", json::cut(name, 200));
        let unreadable = |error: std::io::Error| fault(&format!("cannot be read: {error}"));
        let path = dunce::canonicalize(self.folder.join(name)).map_err(unreadable)?;
        if !path.starts_with(&self.folder) || !path.is_file() {
            return Err(fault("is not a file in the HAR file's own folder"));
        }
        self.use_room(path.metadata().map_err(unreadable)?.len())?;
        files::note_input(&path);
        std::fs::read(path).map_err(unreadable)
    }

    /// Polly.js saves a list of the chunks as they came, still compressed. Other programs unpack a body first.
    fn binary(&mut self, text: &[u8], codings: &str, decode: Decode) -> Result<Vec<u8>, String> {
        let Ok(chunks) = serde_json::from_slice::<Vec<String>>(text) else { return decode(text) };
        let mut packed = Vec::new();
        for chunk in chunks {
            packed.extend(decode(chunk.as_bytes())?);
        }
        let plain = decompressed(&packed, codings).map_err(|fault| format!("a body {fault}"))?;
        self.use_room(plain.len() as u64)?;
        Ok(plain)
    }

    fn use_room(&mut self, bytes: u64) -> Result<(), String> {
        if bytes > self.room as u64 {
            return Err(format!("the bodies together are larger than the limit of {} MiB", MAX_BYTES >> 20));
        }
        self.room -= bytes as usize;
        Ok(())
    }

    fn characters(&self, text: Vec<u8>, content: &Content) -> Body {
        let text = match String::from_utf8(text) {
            Ok(text) => text,
            Err(error) => return Body { bytes: without_surrogates(error.as_bytes()).into(), is_recoded: false },
        };
        if self.creator.starts_with("mitmproxy")
            && let Some(bytes) = as_latin_1(&text, content)
        {
            return Body { bytes: bytes.into(), is_recoded: false };
        }
        Body { bytes: text.into(), is_recoded: !self.is_ours() }
    }
}

type Decode = fn(&[u8]) -> Result<Vec<u8>, String>;

fn from_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    let text: Vec<u8> = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    STANDARD_PAD_INDIFFERENT.decode(text).map_err(|error| format!("a body is not base64: {error}"))
}

fn from_hex(text: &[u8]) -> Result<Vec<u8>, String> {
    let digit = |digit: &u8| char::from(*digit).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair.first()?)? * 16 + digit(pair.get(1)?)?) as u8);
    let bytes: Option<Vec<u8>> = text.chunks(2).map(byte).collect();
    bytes.ok_or_else(|| "a body with `_isBinary` is not hex".to_owned())
}

fn form(content: &Content) -> Vec<u8> {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    for pair in content.params.iter().flatten() {
        for value in pair.values() {
            form.append_pair(&pair.name, &value);
        }
    }
    form.finish().into()
}

/// The bytes, if mitmproxy read the body as Latin-1, which it does where it finds no charset.
fn as_latin_1(text: &str, content: &Content) -> Option<Vec<u8>> {
    let bytes: Vec<u8> = text.chars().map(|letter| u8::try_from(letter).ok()).collect::<Option<_>>()?;
    let media_type = content.mime_type.as_deref().unwrap_or_default().to_lowercase();
    let is_latin_1 = if media_type.contains("charset=") || media_type.contains("json") {
        false
    } else if let Some(size) = content.size {
        // Its releases differ on which types are UTF-8, but only Latin-1 has a character for each byte.
        size.saturating_add(content.compression.unwrap_or(0)) == bytes.len() as i64
    } else {
        std::str::from_utf8(&bytes).is_ok()
    };
    if is_latin_1 { Some(bytes) } else { None }
}

/// Python writes a byte that it cannot decode as a surrogate from U+DC80 on.
fn without_surrogates(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match text {
            [0xED, high @ (0xB2 | 0xB3), low, rest @ ..] => ((high & 0x03) << 6 | (low & 0x3F), rest),
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes,
        };
        bytes.push(byte);
        text = rest;
    }
}
