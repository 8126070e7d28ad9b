//! Splits a stream into lines of bounded length.

use tokio::io::{AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, BufReader};

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// Without its line feed.
    Whole(Vec<u8>),
    /// The first part of a line past the limit. The rest follows as further lines.
    TooLong(Vec<u8>),
    /// What came between the last line feed and the end of the stream.
    End(Vec<u8>),
}

pub struct Lines<R> {
    reader: BufReader<R>,
    limit: usize,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(stream: R, limit: usize) -> Self {
        Self { reader: BufReader::with_capacity(1 << 16, stream), limit }
    }

    pub async fn next(&mut self) -> Line {
        let mut line = Vec::new();
        // A read error ends the stream like its end does.
        let _ = (&mut self.reader).take(self.limit as u64 + 1).read_until(b'\n', &mut line).await;
        match line.pop_if(|last| *last == b'\n') {
            Some(_) => Line::Whole(line),
            None if line.len() > self.limit => Line::TooLong(line),
            None => Line::End(line),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tokio::io::AsyncWriteExt as _;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn lines_come_out_as_they_went_in_however_they_are_cut(
            lines in prop::collection::vec("[^\n]{0,12}", 0..6),
            rest in "[a-z]{0,5}",
            chunk in 1..9_usize,
            limit in 5..60_usize,
        ) {
            let text: String = lines.iter().map(|line| format!("{line}\n")).chain([rest.clone()]).collect();
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            let (mut writer, reader) = tokio::io::duplex(chunk);
            runtime.spawn(async move { writer.write_all(text.as_bytes()).await });
            let mut reader = Lines::new(reader, limit);
            for line in &lines {
                let read = runtime.block_on(reader.next());
                if line.len() > limit {
                    prop_assert_eq!(read, Line::TooLong(line.as_bytes()[..=limit].to_vec()));
                    return Ok(());
                }
                prop_assert_eq!(read, Line::Whole(line.clone().into_bytes()));
            }
            prop_assert_eq!(runtime.block_on(reader.next()), Line::End(rest.into_bytes()));
        }
    }
}
