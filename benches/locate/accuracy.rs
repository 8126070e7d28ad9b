//! Compares the search's answers with labelled lines of public servers.
//!
//! A file of labels is JSON Lines. The first line names the repository and the commit, which has to
//! be checked out at `CHECKOUTS/OWNER+NAME`. In a label's path, `null` is an array's item.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use mcpvouch::locate::source::{Context, Fault, Leads, Precision, Query, Side, Step, find};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Right,
    /// The tool's line, in place of the field's.
    Tool,
    Nothing,
    Wrong,
}

pub fn measure(labels: &Path, checkouts: &Path) -> Result<(), Box<dyn Error>> {
    let files = fs::read_dir(labels)?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    println!("| Server | Language | Fields | Right line | Tool's line | No line | Wrong line |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    let mut all = Vec::new();
    for file in files {
        let lines = fs::read_to_string(&file)?;
        let lines: Vec<Value> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let (server, labels) = lines.split_first().ok_or("a file of labels is empty")?;
        let repository = text(server, "repository")?;
        let root = std::path::absolute(checkouts.join(repository.replace('/', "+")))?;
        check_commit(&root, text(server, "commit")?)?;
        let verdicts = judge(&root, labels)?;
        print_row(repository, text(server, "language")?, &verdicts);
        all.extend(verdicts);
    }
    print_row("All", "", &all);
    Ok(())
}

fn text<'a>(line: &'a Value, key: &str) -> Result<&'a str, String> {
    line[key].as_str().ok_or_else(|| format!("no `{key}` in {line}"))
}

fn check_commit(root: &Path, commit: &str) -> Result<(), Box<dyn Error>> {
    let head = Command::new("git").arg("-C").arg(root).args(["rev-parse", "HEAD"]).output()?;
    if head.stdout.trim_ascii() != commit.as_bytes() {
        return Err(format!("{} is not a checkout of {commit}", root.display()).into());
    }
    Ok(())
}

/// Every answer but a right one is also listed on stderr.
fn judge(root: &Path, labels: &[Value]) -> Result<Vec<Verdict>, Box<dyn Error>> {
    let step = |step: &Value| step.as_str().map_or(Step::Item, |key| Step::Key(key.to_owned()));
    let steps = |label: &Value| label["path"].as_array().into_iter().flatten().map(step).collect();
    let paths: Vec<Vec<Step>> = labels.iter().map(steps).collect();
    let mut queries = Vec::new();
    for (label, path) in labels.iter().zip(&paths) {
        let side = if label["side"] == "input" { Side::Input } else { Side::Output };
        queries.push(Query {
            fault: Fault::Result,
            said: "",
            leads: Leads::default(),
            tool: text(label, "tool")?,
            side,
            path,
            schema: label.get("schema"),
        });
    }
    let start = Instant::now();
    let answers = find(&[root.to_owned()], &queries, Context::default());
    eprintln!("{}: {:.2?}", root.display(), start.elapsed());
    let mut verdicts = Vec::new();
    for (label, answer) in labels.iter().zip(answers) {
        let file = text(label, "file")?;
        let verdict = match &answer {
            None => Verdict::Nothing,
            Some(found) if found.precision == Precision::Tool => Verdict::Tool,
            Some(found) if found.file == root.join(file) && label["line"] == found.line => Verdict::Right,
            Some(_) => Verdict::Wrong,
        };
        if verdict != Verdict::Right {
            let place = answer.map(|found| format!("{}:{}", found.file.display(), found.line));
            let [tool, side, path, line] = ["tool", "side", "path", "line"].map(|key| &label[key]);
            eprintln!("  {verdict:?}: {tool} {side} {path} is at {file}:{line}, got {}", place.unwrap_or_default());
        }
        verdicts.push(verdict);
    }
    Ok(verdicts)
}

fn print_row(name: &str, language: &str, verdicts: &[Verdict]) {
    let counts = [Verdict::Right, Verdict::Tool, Verdict::Nothing, Verdict::Wrong]
        .map(|wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count().to_string());
    println!("| {name} | {language} | {} | {} |", verdicts.len(), counts.join(" | "));
}
