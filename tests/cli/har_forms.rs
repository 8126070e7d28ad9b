//! The ways in which other programs save a body, and in which APIs compress one.

use std::io::Write as _;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
use serde_json::{Value, json};

use crate::api::*;
use crate::support::*;

const BODY: &[u8] = br#"{"n":1}"#;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Its one test passes if the tool gets `wanted`, which is JSON or else `{"text": …}`.
fn expecting(wanted: Value) -> Project {
    let tool = with(wrapper("t", json!("/n")), json!({"outputSchema": {"type": "object"}}));
    let expect = json!([{"target": "result.structuredContent", "matcher": {"exact": wanted}}]);
    Project::new(json!({"tools": [tool]})).suite(&format!("tools: [{{name: t, tool: t, expect: {expect}}}]\n"))
}

fn replay(project: &Project, creator: &str, content: Value, headers: Value) -> Run {
    let entry =
        with(entry("GET /n", json!({})), json!({"response": {"status": 200, "headers": headers, "content": content}}));
    let har = json!({"log": {"creator": {"name": creator}, "entries": [entry]}}).to_string();
    project.write("har/api.har", &har.replace("SURROGATE", "\\udc"));
    project.run("run --upstream har/api.har")
}

#[test]
fn playwrights_file_is_read_only_from_the_hars_own_folder() {
    let project = expecting(json!({"n": 1}));
    for file in ["har/0a1b.json", "private.json"] {
        project.write(file, r#"{"n":1}"#);
    }
    let with_file = |name: &str| replay(&project, "Playwright", json!({"size": -1, "_file": name}), json!([]));
    with_file("0a1b.json").exits(0);
    with_file("gone.json").exits(2).says("entry 1 of").says("its `_file` \"gone.json\" cannot be read");
    let mut outside = vec!["../private.json".to_owned(), project.path("private.json").display().to_string()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../private.json", project.path("har/link.json")).unwrap();
        outside.push("link.json".to_owned());
    }
    outside.push(".".to_owned());
    for name in outside {
        with_file(&name).exits(2).says("is not a file in the HAR file's own folder");
    }
}

#[test]
fn pollys_lists_of_headers_and_chunks_are_read() {
    let (project, packed) = (expecting(json!({"n": 1})), gzip(BODY));
    let hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    let chunks = |spell: &dyn Fn(&[u8]) -> String| Value::from_iter(packed.chunks(10).map(spell)).to_string();
    let headers =
        json!([{"name": "set-cookie", "value": ["a=1", "b=2"]}, {"name": "content-encoding", "value": "gzip"}]);
    for content in [
        json!({"text": r#"{"n":1}"#}),
        json!({"_isBinary": true, "text": hex(BODY)}),
        json!({"_isBinary": true, "text": chunks(&hex)}),
        json!({"encoding": "base64", "text": chunks(&|bytes| STANDARD.encode(bytes))}),
    ] {
        replay(&project, "Polly.JS", content, headers.clone()).exits(0);
    }
}

#[test]
fn mitmproxys_text_with_no_charset_gets_its_bytes_back() {
    let project = expecting(json!({"text": "Zoë"}));
    for content in [
        json!({"mimeType": "text/csv", "size": 4, "compression": 0, "text": "ZoÃ«"}),
        json!({"mimeType": "text/csv", "size": 24, "compression": -20, "text": "ZoÃ«"}),
        json!({"mimeType": "text/html", "size": 4, "compression": 0, "text": "Zoë"}),
        json!({"mimeType": "text/csv; charset=iso-8859-1", "size": 3, "compression": 0, "text": "Zoë"}),
        json!({"mimeType": "text/csv; charset=x", "size": 4, "text": "ZoSURROGATEc3SURROGATEab"}),
    ] {
        replay(&project, "mitmproxy", content, json!([])).exits(0);
    }
}

#[test]
fn a_form_that_cannot_be_read_is_named() {
    let project = expecting(json!({"n": 1}));
    let chunks = json!({"encoding": "base64", "text": r#"["AAAA"]"#});
    for (content, coding, cause) in [
        (json!({"encoding": "quoted-printable", "text": "a"}), "", "the `encoding` \"quoted-printable\""),
        (json!({"_isBinary": true, "text": "xyz"}), "", "`_isBinary` is not hex"),
        (json!({"text": {"n": 1}}), "", "a body's `text` as a string"),
        (json!({"size": -1, "mimeType": "application/json"}), "", "holds no reply that can be replayed"),
        (chunks.clone(), "compress", "the `Content-Encoding` \"compress\""),
        (chunks, "gzip", "is not valid gzip"),
    ] {
        replay(&project, "x", content, json!([{"name": "content-encoding", "value": coding}])).exits(2).says(cause);
    }
    project.run("run --upstream api.har.zip").exits(2).says("is a ZIP archive");
}

#[test]
fn a_body_that_the_api_compresses_unasked_is_saved_or_else_named() {
    let (mut raw, mut zlib) =
        (DeflateEncoder::new(Vec::new(), Compression::default()), ZlibEncoder::new(Vec::new(), Compression::default()));
    raw.write_all(BODY).unwrap();
    zlib.write_all(BODY).unwrap();
    // Each holds one stored block.
    let brotli = [&[0x0B, 0x03, 0x80], BODY, &[0x03]].concat();
    let zstd = |part: &[u8]| {
        [&[0x28, 0xB5, 0x2F, 0xFD, 0x20, part.len() as u8, (part.len() as u8) << 3 | 1, 0, 0], part].concat()
    };
    let bodies = [
        ("deflate", raw.finish().unwrap()),
        ("deflate", zlib.finish().unwrap()),
        ("br, gzip", gzip(&brotli)),
        ("br", brotli),
        ("zstd", [zstd(&BODY[..3]), zstd(&BODY[3..])].concat()),
        ("compress", BODY.to_vec()),
    ];
    let tools = (0..bodies.len()).map(|index| undeclared(wrapper(&format!("t{index}"), json!(format!("/{index}")))));
    let mut project = Project::calling(json!({"tools": Value::from_iter(tools)}));
    project.api(move |request| {
        let (coding, bytes) = &bodies[request[5..6].parse::<usize>().unwrap()];
        json!({"status": 200, "headers": {"content-encoding": coding}, "bytes": bytes})
    });
    project
        .run("run --record api.har --ca-bundle ca.pem")
        .says("the reply to GET /5 is not saved: it has the `Content-Encoding`");
    let texts = Vec::from_iter(project.entries().into_iter().map(|entry| entry["response"]["content"]["text"].clone()));
    assert_eq!(texts[..5], [r#"{"n":1}"#; 5]);
    project.run("run --upstream api.har").exits(1).says("the file lacks the body of its reply");
}

/// More of them than the stand-in compares, all on one path, and asked for in another order.
#[test]
fn among_many_entries_on_one_path_each_request_finds_its_own() {
    let mut random = fastrand::Rng::with_seed(1);
    let uuid = |n: usize| format!("3f2b8c1e-7a4d-4e9b-b1c2-{n:012}");
    let query = |n: usize, day: usize, key: &str| json!({"query": format!("Q{}", n % 3), "variables": {"id": uuid(n), "since": format!("2025-01-0{day}"), "who": key}});
    let recorded = |n: usize| {
        let mut entry = entry("POST /graphql", json!({"n": n}));
        entry["request"]["postData"] = json!({"mimeType": "application/json", "text": query(n, 1, "***").to_string()});
        entry
    };
    let mut body = query(0, 2, "me");
    (body["query"], body["variables"]["id"]) = ("Q{kind}".into(), "{id}".into());
    let fetch = json!({"url": format!("{API}/graphql"), "method": "POST", "body": body});
    let tests = (0..30).map(|index| {
        let n = random.usize(..600);
        let expect = json!([{"target": "result.structuredContent.n", "matcher": {"exact": n}}]);
        json!({"name": format!("t{index}"), "tool": "t", "args": {"id": uuid(n), "kind": n % 3}, "expect": expect})
    });
    let project = Project::new(json!({"tools": [wrapper("t", fetch)]}))
        .har((0..600).map(recorded).collect())
        .suite(&format!("tools: {}\n", Value::from_iter(tests)));
    project.run("run --upstream api.har").exits(0).finds(&[]);
}
