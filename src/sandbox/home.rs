//! Empty home folders, in which package managers and version managers still find what they have installed.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use tempfile::TempDir;

use crate::base::files::EMPTY_HOME_PREFIX;

/// Where a download or a build goes. If the user has none yet, the starts of a run share one.
const CACHES: [&str; 6] = [".npm", ".cache/uv", ".cache/go-build", "go", ".local/share/uv", "Library/Caches/go-build"];
/// Installed programs and packages, and the settings that name their registries.
const TOOLS: &str = ".npmrc .npm-global .yarn .yarnrc .yarnrc.yml .bun .deno .nvm .volta .fnm .nodenv .cache/node \
    .cache/deno .cache/pnpm .cache/yarn .cache/ms-playwright .cache/puppeteer .local/share/pnpm .local/share/fnm \
    .pyenv .python-version .pip .config/pip .config/uv .cache/pip .cache/pipx .cache/pypoetry .local/bin .local/lib \
    .local/pipx .local/share/pipx .local/share/virtualenvs .conda .config/go sdk .cargo .rustup .m2 .gradle .jbang \
    .sdkman .dotnet .nuget .gem .rbenv .asdf .tool-versions .config/mise .cache/mise .local/share/mise \
    .local/state/mise Library/Python Library/pnpm Library/Caches/pip Library/Caches/deno";
/// Each would lead back to the user's own data.
const XDG_FOLDERS: [(&str, &str); 4] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// The homes of one server over a run. They go when it is dropped.
pub struct Homes {
    folder: TempDir,
    made: AtomicUsize,
}

impl Homes {
    pub fn new() -> io::Result<Self> {
        Ok(Self { folder: tempfile::Builder::new().prefix(EMPTY_HOME_PREFIX).tempdir()?, made: AtomicUsize::new(0) })
    }

    /// The variables that a server with one of these homes must not inherit.
    pub fn rival_variables() -> [&'static str; 4] {
        XDG_FOLDERS.map(|(variable, _)| variable)
    }

    /// A sandbox leaves it as it is, so there one home serves all starts.
    pub fn for_start(&self, is_sandboxed: bool) -> io::Result<PathBuf> {
        let number = if is_sandboxed { 0 } else { self.made.fetch_add(1, Ordering::Relaxed) + 1 };
        let home = self.folder.path().join(number.to_string());
        if home.exists() {
            return Ok(home);
        }
        fs::create_dir(&home)?;
        for entry in CACHES.into_iter().chain(TOOLS.split_whitespace()) {
            let original = match users_own(entry) {
                Some(original) => original,
                None if CACHES.contains(&entry) && (cfg!(target_os = "macos") || !entry.starts_with("Library")) => {
                    let shared = self.folder.path().join("caches").join(entry);
                    fs::create_dir_all(&shared)?;
                    shared
                }
                None => continue,
            };
            link(&original, &home.join(entry))?;
        }
        Ok(home)
    }
}

fn users_own(entry: &str) -> Option<PathBuf> {
    let moved = XDG_FOLDERS.iter().find_map(|(variable, usual)| {
        let rest = Path::new(entry).strip_prefix(usual).ok()?;
        Some(PathBuf::from(std::env::var_os(variable)?).join(rest)).filter(|path| path.is_absolute())
    });
    moved.or_else(|| Some(std::env::home_dir()?.join(entry))).filter(|path| path.exists())
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    std::os::unix::fs::symlink(original, link)
}

/// There the caches are found by other variables than `HOME`.
#[cfg(windows)]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}
