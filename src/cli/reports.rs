//! The flags that choose reports, and the way from a finished run to them.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::base::{Data, Error, Result, files};
use crate::config::Suite;
use crate::judge::Collector;
use crate::locate::{self, Diff, Repository};
use crate::model::{FailOn, Outcome};
use crate::report::terminal::{self, Verbosity};
use crate::report::{annotations, json, junit, markdown, sarif, summary};

const STDOUT: &str = "-";

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct Reports {
    /// Write SARIF 2.1.0; for each report, `-` is stdout
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write Markdown, for a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// The lowest level that fails the run [default: error]
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<FailOnArg>,
    /// With `hide`, reports hold types and pointers, but no data of a call
    #[arg(long, default_value = "show", value_name = "WHETHER")]
    values: Values,
    /// Put each finding on the line that most likely made it, among those changed since this git commit
    #[arg(long, value_name = "REF")]
    pub changed_since: Option<String>,
    /// Give each JUnit case its file and line, which GitLab reads and Jenkins' schema forbids
    #[arg(long)]
    junit_locations: bool,
    /// Print GitHub annotations; `auto` does under GITHUB_ACTIONS=true
    #[arg(long, default_value = "auto", value_name = "WHEN")]
    annotations: When,
    /// Append the counts as name=value lines, as $GITHUB_OUTPUT takes them
    #[arg(long, value_name = "FILE")]
    github_output: Option<PathBuf>,
    /// One report, chosen as mcptest does; it goes to --output or to stdout
    #[arg(long, value_name = "FORMAT")]
    reporter: Option<Format>,
    /// The file for --reporter
    #[arg(long, value_name = "FILE", requires = "reporter")]
    output: Option<PathBuf>,
    /// Show only what fails the run, and the counts
    #[arg(long, short, help_heading = "Display", conflicts_with = "verbose")]
    quiet: bool,
    /// Cut no list short, and show the findings that are ignored
    #[arg(long, short, help_heading = "Display")]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Pretty,
    Json,
    Junit,
    Sarif,
    #[value(name = "md", alias = "markdown")]
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOnArg {
    Never,
    Error,
    Warning,
    Note,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Values {
    Show,
    Hide,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum When {
    Auto,
    Always,
    Never,
}

impl Reports {
    fn files(&self) -> Vec<(Format, &Path)> {
        let named = [
            (Format::Sarif, &self.sarif),
            (Format::Junit, &self.junit),
            (Format::Json, &self.json),
            (Format::Markdown, &self.markdown),
        ];
        let chosen = self.reporter.map(|format| (format, self.output.as_deref().unwrap_or(Path::new(STDOUT))));
        let files = named.into_iter().filter_map(|(format, path)| Some((format, path.as_deref()?))).chain(chosen);
        files.filter(|(format, path)| *format != Format::Pretty || *path != Path::new(STDOUT)).collect()
    }

    pub fn fail_on(&self) -> Option<FailOn> {
        self.fail_on.map(|level| match level {
            FailOnArg::Never => FailOn::Never,
            FailOnArg::Error => FailOn::Error,
            FailOnArg::Warning => FailOn::Warning,
            FailOnArg::Note => FailOn::Note,
        })
    }

    /// The files that are to be written.
    pub fn paths(&self) -> Vec<&Path> {
        let reports = self.files().into_iter().map(|(_, path)| path).filter(|path| *path != Path::new(STDOUT));
        reports.chain(self.github_output.as_deref()).collect()
    }

    /// Refuses reports that could not be written after the run, or would replace a file that has been read.
    pub fn check(&self) -> Result<()> {
        let files = self.files();
        for (index, (_, path)) in files.iter().enumerate() {
            if files[..index].iter().any(|(_, earlier)| files::is_same(earlier, path)) {
                return Err(Error::new(format!("two reports would go to {}", path.display())));
            }
            if path.is_dir() || path.ancestors().skip(1).any(Path::is_file) {
                return Err(Error::new(format!(
                    "cannot write {}: it is a folder, or a file is in its way",
                    path.display()
                )));
            }
        }
        self.paths().into_iter().try_for_each(files::check_is_no_input)
    }

    /// It is read before the run, so that a wrong ref costs no time and the server's own writes do not count.
    pub fn diff(&self, suite: Option<&Path>) -> Result<Option<Diff>> {
        self.changed_since.as_ref().map(|reference| Diff::since(reference, &Repository::around(suite).root)).transpose()
    }

    pub fn publish(&self, collector: Collector, suite: &Suite, diff: Option<&Diff>) -> Result<Outcome> {
        let (outcome, repository) = located(collector, suite, diff);
        if self.values == Values::Hide {
            Data::hide_all();
        }

        let files = self.files();
        let render = |format| self.render(format, &outcome, &repository);
        let mut written = Vec::new();
        for (format, path) in &files {
            let text = render(*format);
            let text = if *format == Format::Pretty { anstream::adapter::strip_str(&text).to_string() } else { text };
            written.push(if *path == Path::new(STDOUT) {
                files::print(&text)
            } else {
                files::write_whole(path, &text)
            });
        }
        written.extend(self.github_output.iter().map(|path| files::append(path, &summary::render(&outcome))));

        let in_actions = std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true");
        let annotate = self.annotations == When::Always || (self.annotations == When::Auto && in_actions);
        let commands = if annotate { annotations::render(&outcome) } else { String::new() };
        let text = commands + &render(Format::Pretty);
        written.push(match files.iter().any(|(_, path)| *path == Path::new(STDOUT)) {
            true => files::print_to(anstream::stderr(), &text).or(Ok(())),
            false => files::print_to(anstream::stdout(), &text),
        });
        written.into_iter().collect::<Result<()>>().map(|()| outcome)
    }

    fn render(&self, format: Format, outcome: &Outcome, repository: &Repository) -> String {
        match format {
            Format::Pretty if self.quiet => terminal::render(outcome, &repository.root, Verbosity::Quiet),
            Format::Pretty if self.verbose => terminal::render(outcome, &repository.root, Verbosity::Verbose),
            Format::Pretty => terminal::render(outcome, &repository.root, Verbosity::Normal),
            Format::Json => json::render(outcome),
            Format::Junit => junit::render(outcome, self.junit_locations),
            Format::Sarif => sarif::render(outcome),
            Format::Markdown => markdown::render(outcome),
        }
    }
}

/// The verdict, with each finding on its line.
pub fn located(collector: Collector, suite: &Suite, diff: Option<&Diff>) -> (Outcome, Repository) {
    let repository = Repository::around(suite.path.as_deref());
    let (mut outcome, declarations) = collector.conclude();
    locate::in_source(&mut outcome, suite, &declarations, &repository, diff);
    repository.settle(&mut outcome, suite.path.as_deref());
    (outcome, repository)
}

/// Shows the findings on stderr, for a command that gives no verdict.
pub fn print_findings(Collector { mut outcome, declarations, .. }: Collector, suite: &Suite) {
    if !outcome.findings.is_empty() {
        let repository = Repository::around(suite.path.as_deref());
        locate::in_source(&mut outcome, suite, &declarations, &repository, None);
        repository.settle(&mut outcome, suite.path.as_deref());
        let _ = files::print_to(anstream::stderr(), &terminal::render_findings(&outcome, &repository.root));
    }
}
