//! Each module imports only from those before it.

use crate::common::{files_under, repository};

/// As in docs/architecture.md.
const ORDER: &[&str] = &[
    "base",
    "model",
    "form",
    "files",
    "provider",
    "knowledge",
    "code",
    "template",
    "tier",
    "semantic",
    "flow",
    "extract",
    "plan",
    "lint",
    "diff",
    "audit",
    "replay",
    "net",
    "probe",
    "record",
    "config",
    "project",
    "check",
    "fix",
    "report",
    "cli",
];

#[test]
fn modules_import_only_from_earlier_ones() {
    let rank = |module: &str| ORDER.iter().position(|&it| it == module);
    let (source, mut faults) = (repository("src"), Vec::new());
    for path in files_under(&source) {
        let inside = path.strip_prefix(&source).unwrap();
        let module = inside.with_extension("").iter().next().unwrap().to_str().unwrap().to_owned();
        if module == "lib" || module == "main" {
            continue;
        }
        let own = rank(&module).unwrap_or_else(|| panic!("`{module}` has no place in the order"));
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]").next().unwrap();
        for rest in code.split("crate::").skip(1) {
            let named = rest
                .strip_prefix('{')
                .map_or(rest.split([';', ' ', '\n']).next(), |it| it.split('}').next());
            let used = named.unwrap().split(',').filter_map(|it| it.trim().split("::").next());
            let later = used.filter(|it| rank(it).is_some_and(|it| it > own));
            faults.extend(later.map(|used| format!("{} uses {used}", inside.display())));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
