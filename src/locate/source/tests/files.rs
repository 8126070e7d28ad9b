use super::*;

const SERVER: &str = "class Room(BaseModel):\n    beds: int\n\n@mcp.tool()\ndef room() -> Room:\n    pass\n";

fn beds(repository: &Repository, roots: &[&str]) -> String {
    repository.ask(roots, "room", Side::Output, "/beds", Some(&schema(&json!({"beds": 0}))))
}

#[test]
fn ignored_built_vendored_test_and_doc_files_are_skipped() {
    for name in [
        "generated/a.py",
        "dist/a.py",
        "app/build/a.py",
        "vendor/a.py",
        "node_modules/a/a.py",
        ".venv/a.py",
        "tests/a.py",
        "src/__tests__/a.py",
        "test_a.py",
        "a_test.py",
        "docs/a.py",
        "a.md",
    ] {
        let repository = Repository::new(&[(".gitignore", "generated/\n"), (name, SERVER)]);
        assert_eq!(beds(&repository, &[""]), NOTHING, "{name}");
    }
}

#[test]
fn names_that_only_resemble_those_are_searched() {
    for name in ["src/tools/docs/a.py", "src/build/a.py", "latest/a.py", "contest.py", "examples/a.py"] {
        assert_eq!(beds(&Repository::new(&[(name, SERVER)]), &[""]), format!("field {name}: beds: int"));
    }
}

#[test]
fn skipping_is_relative_to_the_root_which_may_be_a_file() {
    let repository = Repository::new(&[("tests/hotel/test_a.py", SERVER), ("tests/inn/a.py", SERVER)]);
    assert_eq!(beds(&repository, &["tests/inn"]), "field tests/inn/a.py: beds: int");
    assert_eq!(beds(&repository, &["tests/hotel/test_a.py"]), "field tests/hotel/test_a.py: beds: int");
}

#[test]
fn the_repository_s_ignore_file_holds_below_a_narrower_root() {
    let repository = Repository::new(&[(".git/HEAD", ""), (".gitignore", "*_gen.py"), ("app/a_gen.py", SERVER)]);
    assert_eq!(beds(&repository, &["app"]), NOTHING);
}

#[test]
fn roots_may_overlap_or_be_missing() {
    let repository = Repository::new(&[("app/a.py", SERVER)]);
    assert_eq!(beds(&repository, &["", "app", "app/a.py", "gone"]), "field app/a.py: beds: int");
    assert_eq!(beds(&repository, &[]), NOTHING);
}

#[test]
fn line_ends_marks_and_stray_bytes_do_not_move_lines() {
    let repository = Repository::new(&[]);
    for bytes in [
        SERVER.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{SERVER}").into_bytes(),
        [b"# caf\xe9\n", SERVER.as_bytes()].concat(),
    ] {
        repository.write("a.py", bytes);
        assert_eq!(beds(&repository, &[""]), "field a.py: beds: int");
    }
}

#[test]
fn huge_minified_and_binary_files_are_skipped() {
    for tail in ["#\n".repeat(600_000), "#".repeat(10_000), "\0".to_owned()] {
        let repository = Repository::new(&[("a.py", &format!("{SERVER}{tail}"))]);
        assert_eq!(beds(&repository, &[""]), NOTHING);
    }
}

#[test]
fn broken_files_do_not_hide_a_sound_one() {
    const PIECES: [&str; 40] = [
        "{",
        "}",
        "(",
        ")",
        "[",
        "]",
        "<",
        ">",
        "\"",
        "'",
        "`",
        "\\",
        "/",
        "#",
        "@",
        ":",
        "=",
        ",",
        ";",
        ".",
        "\n",
        "\n  ",
        " ",
        "- ",
        "é",
        "r#",
        "=>",
        "...",
        "class ",
        "struct ",
        "def ",
        "func ",
        "const ",
        "import ",
        "as ",
        "name",
        "beds",
        "properties",
        "Room",
        "room",
    ];
    let repository = Repository::new(&[("server/a.py", SERVER)]);
    let mut state = 1_u64;
    for extension in ["go", "ts", "py", "rs", "java", "cs", "kt", "rb", "json", "yaml"] {
        let mut piece = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            PIECES[(state >> 33) as usize % PIECES.len()]
        };
        let noise: String = (0..5_000).map(|_| piece()).collect();
        repository.write(&format!("noise/a.{extension}"), noise);
        repository.write(&format!("noise/b.{extension}"), format!("room beds {}", "({[\n".repeat(20_000)));
    }
    assert_eq!(beds(&repository, &[""]), "field server/a.py: beds: int");
}

#[test]
fn an_imported_type_is_found_far_from_the_tool() {
    let repository = Repository::new(&[
        ("a/server.py", "from z.types import Room\n@mcp.tool()\ndef room() -> Room:\n    pass\n"),
        ("z/types.py", "\u{feff}class Room(TypedDict):\r\n    beds: int\r\n"),
    ]);
    for number in 0..2_100 {
        repository.write(&format!("m/{number}.py"), "class Room:\n    beds: str\n");
    }
    assert_eq!(beds(&repository, &[""]), "field z/types.py: beds: int");
}
