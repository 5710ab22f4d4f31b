//! Which folders and files a walk leaves out, told by their names.

use std::path::Path;

const FOREIGN_FOLDERS: &str = ".git .hg .svn .jj node_modules bower_components .yarn .pnpm-store \
    site-packages __pycache__ .venv .tox .nox .mypy_cache .ruff_cache .pytest_cache \
    .ipynb_checkpoints .next .nuxt .svelte-kit .turbo .terraform .gradle";

/// Also plain words (`prompts/vendor/`, `agents/build/`), so they count only beside a manifest.
const PACKAGE_FOLDERS: &str = "vendor vendored third_party third-party build dist target venv";
const MANIFESTS: &str = "package.json Cargo.toml go.mod pyproject.toml setup.py requirements.txt \
    composer.json Gemfile pom.xml build.gradle CMakeLists.txt";

const TEST_FOLDERS: &str = "test tests __tests__ __mocks__ testdata e2e";

pub fn is_foreign_folder(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let has_manifest = || MANIFESTS.split(' ').any(|file| folder.with_file_name(file).exists());
    lists(FOREIGN_FOLDERS, name) || lists(PACKAGE_FOLDERS, name) && has_manifest()
}

/// A template may include a file with any name, so only kinds that are never prompt text are out.
pub fn is_readable(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    !matches!(
        extension.to_ascii_lowercase().as_str(),
        "png"
            | "jpg"
            | "jpeg"
            | "gif"
            | "webp"
            | "avif"
            | "ico"
            | "icns"
            | "svg"
            | "bmp"
            | "pdf"
            | "mp3"
            | "mp4"
            | "mov"
            | "wav"
            | "ogg"
            | "webm"
            | "ttf"
            | "otf"
            | "woff"
            | "woff2"
            | "zip"
            | "gz"
            | "tgz"
            | "xz"
            | "zst"
            | "tar"
            | "jar"
            | "whl"
            | "docx"
            | "xlsx"
            | "pptx"
            | "exe"
            | "dll"
            | "so"
            | "dylib"
            | "a"
            | "o"
            | "wasm"
            | "class"
            | "pyc"
            | "bin"
            | "db"
            | "sqlite"
            | "parquet"
            | "npy"
            | "pkl"
            | "pt"
            | "onnx"
            | "gguf"
            | "safetensors"
            | "lock"
            | "sum"
            | "map"
            | "snap"
            | "css"
            | "scss"
            | "ds_store"
    )
}

/// Tests build wrong prompts on purpose. Templates in a test folder stay, as evaluations keep
/// real prompts there.
pub fn is_test_source(path: &str) -> bool {
    if crate::code::language_of(path).is_none() {
        return false;
    }
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    is_in_test_folder(path)
        || matches!(stem, "tests" | "conftest")
        || stem.starts_with("test_")
        || ["_test", "_tests", ".test", ".spec", ".e2e-spec"].iter().any(|end| stem.ends_with(end))
}

pub fn is_in_test_folder(path: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| lists(TEST_FOLDERS, folder))
}

fn lists(names: &str, name: &str) -> bool {
    names
        .as_bytes()
        .split(|&byte| byte == b' ')
        .any(|ours| ours.eq_ignore_ascii_case(name.as_bytes()))
}
