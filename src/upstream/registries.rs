//! The package registries that a server's command may download from: the public ones, and those that the user has set.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;
use url::Url;

use super::message::is_same_service;
use crate::base::json::byte_regex;
use crate::model::Launch;

const PUBLIC: [&str; 18] = [
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "repo.yarnpkg.com",
    "jsr.io",
    "npm.jsr.io",
    "pypi.org",
    "files.pythonhosted.org",
    "releases.astral.sh",
    "proxy.golang.org",
    "sum.golang.org",
    "index.crates.io",
    "static.crates.io",
    "repo.maven.apache.org",
    "repo1.maven.org",
    "plugins.gradle.org",
    "plugins-artifacts.gradle.org",
    "services.gradle.org",
    "api.nuget.org",
];
/// Go's proxy redirects there for a large module. The host has other uses.
const GO_ARCHIVES: &str = "https://storage.googleapis.com/proxy-golang-org-prod/";

/// In the server's folder, or in one above it.
const PROJECT_FILES: [&str; 6] =
    [".npmrc", ".yarnrc.yml", "bunfig.toml", "uv.toml", "pyproject.toml", ".cargo/config.toml"];
const HOME_FILES: [&str; 7] = [
    ".npmrc",
    ".yarnrc.yml",
    ".bunfig.toml",
    ".pip/pip.conf",
    ".cargo/config.toml",
    ".m2/settings.xml",
    ".config/pip/pip.conf",
];
const CONFIG_FILES: [&str; 3] = ["pip/pip.conf", "uv/uv.toml", "go/env"];
const SYSTEM_FILES: [&str; 4] = ["/etc/npmrc", "/usr/local/etc/npmrc", "/etc/pip.conf", "/etc/uv/uv.toml"];
const FILE_VARIABLES: [&str; 5] =
    ["NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "GOENV"];
/// The flags of other programs, such as a server's own `--index-url`, name no registry.
const MANAGERS: &str = "npx npm pnpm pnpx yarn bun bunx uv uvx pipx";
/// The other programs that download what they start.
const BUILDERS: &str = "deno go cargo mvn mvnw gradle gradlew jbang dotnet dnx poetry pdm";

pub struct Registries {
    configured: Vec<Url>,
    /// The server's command is a package manager or a build tool.
    is_downloader: bool,
}

impl Registries {
    pub fn of(launch: &Launch) -> Self {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
            byte_regex(concat!(
                r"(?i-u)^((npm_config|yarn|bun_config|corepack)_.*registry.*|(pip|uv)_.*(index|index_url|find_links|mirror)",
                r"|goproxy|gosumdb|cargo_registries_.*_index)$"
            ))
        });
        static FLAG: LazyLock<Regex> =
            LazyLock::new(|| byte_regex(r"^--(registry|(default-)?index|(extra-)?index-url|find-links)(=|$)"));
        let mut configured = Vec::new();
        let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in inherited.chain(launch.env.iter().map(|(name, _)| name.clone())) {
            if VARIABLE.is_match(name.as_bytes()) {
                configured.extend(urls(&launch.variable(&name).unwrap_or_default()));
            }
        }
        let program = Path::new(&launch.command[0]).file_stem().unwrap_or_default();
        if MANAGERS.split(' ').any(|manager| program == manager) {
            for (before, word) in launch.command.iter().zip(&launch.command[1..]) {
                let is_named = [before, word].iter().any(|flag| FLAG.is_match(flag.as_bytes()));
                if is_named || word.contains("git+http") {
                    configured.extend(urls(word));
                }
            }
        }
        for text in files(launch).iter().filter_map(|path| std::fs::read_to_string(path).ok()) {
            configured.extend(in_settings(&text));
        }
        let is_downloader = MANAGERS.split(' ').chain(BUILDERS.split(' ')).any(|known| program == known);
        Self { configured, is_downloader }
    }

    /// Whether TLS to a registry stays unopened, since a package manager may trust only its own certificates. A
    /// registry of the user's may be the server's API too, as GitLab is, and must then get no write.
    pub fn leaves_unopened(&self, url: &Url) -> bool {
        self.is_downloader || is_public(url)
    }

    /// For a connection, `url` has only a host and a port.
    pub fn has(&self, url: &Url) -> bool {
        is_public(url)
            || url.as_str().starts_with(GO_ARCHIVES)
            || self.configured.iter().any(|known| is_same_service(known, url))
    }
}

fn is_public(url: &Url) -> bool {
    url.host_str().is_some_and(|host| PUBLIC.contains(&host))
}

fn files(launch: &Launch) -> Vec<PathBuf> {
    let mut files = Vec::from(SYSTEM_FILES.map(PathBuf::from));
    files.extend(FILE_VARIABLES.iter().filter_map(|name| launch.variable(name)).map(PathBuf::from));
    let cwd = std::path::absolute(launch.cwd.as_deref().unwrap_or(".".as_ref())).unwrap_or_default();
    for folder in cwd.ancestors() {
        files.extend(PROJECT_FILES.map(|name| folder.join(name)));
    }
    if let Some(home) = launch.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir) {
        files.extend(HOME_FILES.map(|name| home.join(name)));
        let config = launch.variable("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
        files.extend(CONFIG_FILES.map(|name| config.join(name)));
    }
    files.retain(|path| path.is_file());
    files
}

/// The URLs under a key that names a registry, in any of the files' formats. A value may go on over several lines.
fn in_settings(text: &str) -> Vec<Url> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        byte_regex(r"(?i-u)^([\w@:.-]*(registry|registryserver|index|index.url|find.links)|goproxy|url)\s*[=:]|^<url>")
    });
    static MORE: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?-u)^["']?https?://"#));
    let (mut found, mut is_registry) = (Vec::new(), false);
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        is_registry = KEY.is_match(line.as_bytes()) || (is_registry && MORE.is_match(line.as_bytes()));
        if is_registry {
            found.extend(urls(line));
        }
    }
    found
}

fn urls(text: &str) -> Vec<Url> {
    static URL: LazyLock<Regex> = LazyLock::new(|| byte_regex(r#"(?-u)https?://[^\s,|"'<\]]+(\]:\d+)?"#));
    URL.find_iter(text.as_bytes()).filter_map(|found| Url::parse(str::from_utf8(found.as_bytes()).ok()?).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_urls_of_registries_are_taken_from_settings() {
        let text = "\u{feff}registry=https://a.test/npm/\r\n@own:registry = https://b.test\n; registry=https://no.test\n\
            proxy=http://no.test\nextra-index-url =\n    https://c.test/simple\n    https://d.test/simple\n\
            Documentation = \"https://no.test/index\"\nurl = \"https://e.test\"\nGOPROXY=https://f.test,https://g.test|direct\n\
            npmRegistryServer: \"https://h.test\"\nregistry = \"sparse+https://i.test/\"\n  <url>https://j.test/maven</url>";
        let hosts: String = in_settings(text).iter().filter_map(|url| url.host_str()?.strip_suffix(".test")).collect();
        assert_eq!(hosts, "abcdefghij");
    }
}
