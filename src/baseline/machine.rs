//! What is another on each machine: the checkout's folder, the home folder, and other paths.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::call::{Call, Request};
use super::marks::{PATH, VARIES};
use crate::base::files::EMPTY_HOME_PREFIX;
use crate::base::json::rewrite_texts;
use crate::base::secrets::MASK;

const FOLDER: &str = "<folder>";
const HOME: &str = "<home>";

#[derive(Clone, Default)]
pub struct Machine {
    /// Each path with its mark, the longest first.
    paths: Vec<(String, &'static str)>,
    folder: String,
}

impl Machine {
    /// `folder` is the checkout.
    pub fn new(folder: &Path) -> Self {
        let (mut paths, home) = (Vec::new(), std::env::home_dir().unwrap_or_default());
        for (path, mark) in [(folder, FOLDER), (&home, HOME)] {
            for spelling in [Some(path.to_owned()), dunce::canonicalize(path).ok()].into_iter().flatten() {
                if spelling.parent().is_some() {
                    paths.push((spelling.to_string_lossy().into_owned(), mark));
                }
            }
        }
        paths.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        Self { paths, folder: folder.to_string_lossy().into_owned() }
    }

    /// The text with a mark for the checkout and the home folder.
    pub fn general(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (path, mark) in &self.paths {
            text = replace_path(&text, path, mark);
        }
        text
    }

    pub fn generalise(&self, call: &mut Call) {
        rewrite_texts(&mut call.arguments, &|text| self.general(text));
        // A path as short as `/app` may also be the API's data, which is the same on every machine.
        let (mut machine, arguments) = (self.clone(), call.arguments.to_string());
        machine.paths.retain(|(path, mark)| {
            path.matches('/').count() != 1 || arguments.contains(mark) || !call.inputs().contains(&format!("\"{path}"))
        });
        rewrite_texts(&mut call.result, &|text| machine.general(text));
        for request in &mut call.requests {
            self.generalise_request(request);
        }
    }

    pub fn generalise_request(&self, request: &mut Request) {
        for (path, mark) in &self.paths {
            request.path = replace_in_url(&request.path, path, mark);
        }
        for value in request.query.values_mut().chain(&mut request.body) {
            rewrite_texts(value, &|text| self.general(text));
        }
    }

    /// The arguments of a kept call, for this machine.
    pub fn localise(&self, arguments: &mut Value) {
        rewrite_texts(arguments, &|text| {
            let mut text = text.replace(FOLDER, &self.folder);
            for (path, mark) in &self.paths {
                text = text.replace(mark, path);
            }
            text
        });
    }

    /// A snapshot has one mask for all that it does not compare.
    pub fn mask_snapshot(&self, snapshot: &mut Value) {
        rewrite_texts(snapshot, &|text| {
            without_empty_home(&self.general(text)).replace(FOLDER, MASK).replace(HOME, MASK).replace(PATH, MASK)
        });
    }

    /// Masks the machine's other paths in arguments, which `--arg` or an earlier result must then give.
    pub fn mask_arguments(&self, arguments: &mut Value) {
        rewrite_strings(arguments, &|text| without_paths(text, ""));
    }

    /// Masks the machine's other paths, and the name of the checkout, unless a reply has them.
    pub fn mask(&self, call: &mut Call) {
        self.mask_arguments(&mut call.arguments);
        let inputs = call.inputs();
        let folder_name = Path::new(&self.folder).file_name().unwrap_or_default();
        let mask = |text: &str| {
            if folder_name == text && !inputs.contains(text) { VARIES.to_owned() } else { without_paths(text, &inputs) }
        };
        rewrite_texts(&mut call.result, &without_empty_home);
        rewrite_strings(&mut call.result, &mask);
        for request in &mut call.requests {
            request.path = without_empty_home(&request.path);
            for value in request.query.values_mut().chain(&mut request.body) {
                rewrite_texts(value, &without_empty_home);
                rewrite_strings(value, &mask);
            }
        }
    }
}

/// Masks the temporary folder that is the server's `HOME`, which is another in each run.
fn without_empty_home(text: &str) -> String {
    static EMPTY_HOME: LazyLock<Regex> = LazyLock::new(|| {
        let (temp, slash) = (std::env::temp_dir().to_string_lossy().into_owned(), r"(/|\\+|%2F|%5C)");
        let names = Vec::from_iter(temp.trim_end_matches(['/', '\\']).split(['/', '\\']).map(regex::escape));
        let pattern = format!(r"(/private)?{}{slash}{EMPTY_HOME_PREFIX}\w+{slash}\d+", names.join(slash));
        Regex::new(&pattern).expect("every name in it is escaped")
    });
    EMPTY_HOME.replace_all(text, PATH).into_owned()
}

/// Masks each absolute path that leads into a folder of this machine, and is not in `inputs`.
fn without_paths(text: &str, inputs: &str) -> String {
    static ANY_PATH: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(^|[\s\x22'`(\[*>=:,]|://)((/|[A-Z]:\\)[\w.@+-]+([/\\][\w.@+-]+)+)";
        Regex::new(pattern).expect("a pattern in the source compiles")
    });
    let is_here = |path: &Path| PathBuf::from_iter(path.iter().take(3)).exists();
    let is_temporary = |path: &Path| path.starts_with(std::env::temp_dir()) && !inputs.is_empty();
    let masked = ANY_PATH.replace_all(text, |found: &Captures<'_>| {
        let path = Path::new(&found[2]);
        let is_masked = !inputs.contains(&found[2]) && (is_here(path) || is_temporary(path));
        format!("{}{}", &found[1], if is_masked { PATH } else { &found[2] })
    });
    masked.into_owned()
}

/// `/app` is no part of `/apple`, nor of `example.com/app`.
fn replace_path(text: &str, path: &str, mark: &str) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
    let (mut result, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(path) {
        if !text[..start].ends_with(is_in_name) && !text[start + path.len()..].starts_with(is_in_name) {
            result += &text[done..start];
            result += mark;
            done = start + path.len();
        }
    }
    result + &text[done..]
}

/// A tool may put a file's path into that of a request, escaped or not. But `/app` may be the API's own segment.
fn replace_in_url(url_path: &str, path: &str, mark: &str) -> String {
    let Ok(url) = url::Url::from_file_path(path) else { return url_path.to_owned() };
    let (plain, escaped) = (url.path(), url.path().replace('/', "%2F"));
    let text = if plain.matches('/').count() > 1 {
        url_path.replace(plain, mark)
    } else {
        url_path.replace(&format!("/{plain}"), &format!("/{mark}"))
    };
    text.replace(&escaped, mark)
}

/// As [`rewrite_texts`], but keys stay.
fn rewrite_strings(value: &mut Value, change: &dyn Fn(&str) -> String) {
    let inner: Vec<&mut Value> = match value {
        Value::String(text) => return *text = change(text),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    for value in inner {
        rewrite_strings(value, change);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::baseline::{Reply, ReplySource};

    #[test]
    fn a_short_folder_is_not_found_in_what_a_reply_gave() {
        let body = r#"{"route": "/app"}"#.into();
        let reply = Reply { source: ReplySource::Recording, status: 200, headers: Vec::new(), body };
        for (reply, wanted) in [(Some(reply.into()), "/app"), (None, FOLDER)] {
            let requests = vec![Request { reply, ..Request::default() }];
            let mut call = Call { result: "/app".into(), requests, ..Call::default() };
            Machine::new(Path::new("/app")).generalise(&mut call);
            assert_eq!(call.result, wanted);
        }
    }

    #[test]
    fn a_folder_is_found_in_a_url_however_it_is_joined() {
        for (url_path, folder, wanted) in [
            ("/files//srv/my%20inn/a.md", "/srv/my inn", "/files/<folder>/a.md"),
            ("/files/srv/inn/a.md", "/srv/inn", "/files<folder>/a.md"),
            ("/files/%2Fsrv%2Finn%2Fa.md", "/srv/inn", "/files/<folder>%2Fa.md"),
            ("/files//app/a.md", "/app", "/files/<folder>/a.md"),
            ("/app/v1/app", "/app", "/app/v1/app"),
        ] {
            assert_eq!(replace_in_url(url_path, folder, FOLDER), wanted);
        }
    }
}
