//! Code knows only the layers below it.

use std::path::Path;

/// Each layer with those that it may use.
const LAYERS: [(&str, &[&str]); 12] = [
    ("base", &[]),
    ("model", &[]),
    ("import", &["model"]),
    ("remote", &["model"]),
    ("open", &["model", "import", "remote"]),
    ("analysis", &["model"]),
    ("workspace", &["model", "import", "remote"]),
    ("export", &["model", "import", "workspace", "analysis"]),
    ("ui", &["model", "import", "remote", "open", "workspace", "analysis", "export"]),
    ("platform", &["ui"]),
    ("window", &["model", "import", "remote", "workspace", "ui", "platform"]),
    ("cli", &["model", "import", "remote", "open", "workspace", "analysis", "export", "ui", "window"]),
];

fn check(path: &Path, layer: &str, allowed: &[&str], faults: &mut Vec<String>) {
    if path.is_dir() {
        return path.read_dir().unwrap().for_each(|entry| check(&entry.unwrap().path(), layer, allowed, faults));
    }
    let source = std::fs::read_to_string(path).unwrap();
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    for after in code.split("crate::").skip(1) {
        let named =
            after.strip_prefix('{').map_or(vec![after], |list| list.split('}').next().unwrap().split(',').collect());
        let used =
            named.into_iter().filter_map(|name| name.trim().split(|letter: char| !letter.is_alphanumeric()).next());
        let forbidden = used.filter(|used| {
            *used != layer && *used != "base" && !allowed.contains(used) && LAYERS.iter().any(|known| known.0 == *used)
        });
        faults.extend(forbidden.map(|used| format!("{} uses {used}", path.display())));
    }
}

#[test]
fn imports_run_in_one_direction() {
    let mut faults = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if !["lib", "main"].contains(&name) {
            let (layer, allowed) =
                LAYERS.iter().find(|layer| layer.0 == name).unwrap_or_else(|| panic!("{name} is in no layer"));
            check(&path, layer, allowed, &mut faults);
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}
