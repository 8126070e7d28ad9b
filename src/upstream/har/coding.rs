//! Undoes the compression of a body.

use std::io::{self, Read};

use super::format::MAX_BYTES;

/// `codings` is the value of `Content-Encoding`. An error says what is wrong with the body.
pub fn decompressed(body: &[u8], codings: &str) -> Result<Vec<u8>, String> {
    let mut body = body.to_vec();
    for coding in codings.to_lowercase().rsplit(',').map(str::trim) {
        // Some APIs give a charset there.
        if body.is_empty() || matches!(coding, "" | "identity" | "none" | "binary" | "utf-8" | "utf8") {
            continue;
        }
        let Some(unpacked) = unpack(&body, coding) else {
            return Err(format!("has the `Content-Encoding` {coding:?}, which mcpvouch cannot read"));
        };
        body = unpacked.map_err(|error| format!("is not valid {coding}: {error}"))?;
        if body.len() > MAX_BYTES {
            return Err(format!("is larger than the limit of {} MiB", MAX_BYTES >> 20));
        }
    }
    Ok(body)
}

fn unpack(packed: &[u8], coding: &str) -> Option<io::Result<Vec<u8>>> {
    Some(match coding {
        "gzip" | "x-gzip" => read(flate2::read::MultiGzDecoder::new(packed)),
        // The standard asks for zlib's frame around it, which many servers leave out.
        "deflate" => {
            read(flate2::read::ZlibDecoder::new(packed)).or_else(|_| read(flate2::read::DeflateDecoder::new(packed)))
        }
        "br" => read(brotli_decompressor::Decompressor::new(packed, 4096)),
        "zstd" => unpack_zstd(packed),
        _ => return None,
    })
}

/// The decoder reads one frame, and a body that was streamed may have several.
fn unpack_zstd(mut packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    while !packed.is_empty() && plain.len() <= MAX_BYTES {
        plain.extend(read(ruzstd::decoding::StreamingDecoder::new(&mut packed).map_err(io::Error::other)?)?);
    }
    Ok(plain)
}

fn read(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut plain)?;
    Ok(plain)
}
