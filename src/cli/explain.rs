use crate::base::{Result, files};
use crate::rules::{self, manual};

#[derive(clap::Args)]
pub struct Args {
    /// A rule's ID, such as SCHEMA-006, or its name
    rule: Option<String>,
    /// Print the help of every rule, as Markdown
    #[arg(long, conflicts_with = "rule")]
    all: bool,
    /// Print what each host accepts, as a Markdown table
    #[arg(long, conflicts_with_all = ["rule", "all"])]
    hosts: bool,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        files::print(&match &self.rule {
            Some(id) => manual::section(rules::find(id)?),
            None if self.all => manual::page(),
            None if self.hosts => manual::hosts(),
            None => rules::ALL
                .iter()
                .map(|rule| format!("{:<11} {:<8} {}\n", rule.id, rule.level.to_string(), rule.summary))
                .collect(),
        })
    }
}
