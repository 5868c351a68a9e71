//! Code knows only the layers below it, and no folder imports in a circle.
//!
//! Each path in the source is followed through `super`, imports and re-exports to the module that defines its item.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

type Module = Vec<String>;

/// For a folder, its members in their order. Each may use only those before it.
const ORDERS: [(&str, &[&str]); 3] = [
    ("", &["base", "model", "import", "remote", "table", "analysis", "session", "export", "ui", "desktop", "cli"]),
    ("import", &["error", "parse", "io", "format", "formats", "side_files", "detect", "load"]),
    ("ui", &["kit", "state", "timeline", "table", "modes", "offscreen", "app"]),
];

/// What must stay apart although the order would allow it.
const STRANGERS: [(&str, &str); 5] =
    [("table", "import"), ("table", "remote"), ("analysis", "import"), ("analysis", "remote"), ("export", "remote")];

#[derive(Default)]
struct File {
    /// What `use` gives a name to.
    imports: BTreeMap<String, Vec<String>>,
    paths: Vec<Vec<String>>,
}

impl File {
    fn add_use(&mut self, tree: &syn::UseTree, mut path: Vec<String>, is_export: bool) {
        let (item, name) = match tree {
            syn::UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.add_use(&inner.tree, path, is_export);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(tree, path.clone(), is_export));
            }
            syn::UseTree::Glob(_) => return self.paths.extend((!is_export).then_some(path)),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if item != "self" {
            path.push(item.to_string());
        }
        self.imports.insert(name.unwrap_or_else(|| path.last().unwrap().clone()), path.clone());
        // A re-export counts for whoever uses it.
        if !is_export {
            self.paths.push(path);
        }
    }
}

impl Visit<'_> for File {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments =
            call.parse_body_with(syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }
}

struct Source(BTreeMap<Module, File>);

impl Source {
    fn new(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parse = |(path, text): (String, String)| {
            let names = path.trim_end_matches(".rs").split('/').filter(|name| !["mod", "lib"].contains(name));
            let mut file = File::default();
            file.visit_file(&syn::parse_file(&text).unwrap());
            (names.map(str::to_owned).collect(), file)
        };
        Self(files.into_iter().map(parse).collect())
    }

    /// The module that defines what `path` names in `module`; `None` for another crate's item.
    fn resolve(&self, module: &[String], path: &[String]) -> Option<Module> {
        let Some((first, rest)) = path.split_first() else { return Some(module.to_vec()) };
        let child = [module, std::slice::from_ref(first)].concat();
        match (&first[..], self.0.get(module)?.imports.get(first)) {
            ("crate", _) => self.resolve(&[], rest),
            ("self", _) => self.resolve(module, rest),
            ("super", _) => self.resolve(module.split_last()?.1, rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            (_, Some(import)) if import[0] == *first => None,
            (_, Some(import)) => self.resolve(module, &[import, rest].concat()),
            (_, None) => Some(module.to_vec()),
        }
    }

    fn is_folder(&self, module: &[String]) -> bool {
        self.0.keys().any(|other| other.len() > module.len() && other.starts_with(module))
    }

    /// For each folder, which member uses which, with a module that does. The folder's own file is the member `mod`.
    fn uses(&self) -> BTreeMap<Module, BTreeMap<(String, String), String>> {
        let mut uses = BTreeMap::<Module, BTreeMap<_, _>>::new();
        for (user, file) in &self.0 {
            for used in file.paths.iter().filter_map(|path| self.resolve(user, path)).filter(|used| used != user) {
                let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
                let member = |module: &Module| module.get(shared).map_or("mod".to_owned(), String::clone);
                let example = format!("{} uses {}", user.join("/"), used.join("/"));
                uses.entry(user[..shared].to_vec())
                    .or_default()
                    .entry((member(user), member(&used)))
                    .or_insert(example);
            }
        }
        uses
    }

    fn faults(&self) -> Vec<String> {
        let mut faults = BTreeSet::new();
        for (folder, uses) in self.uses() {
            let order = ORDERS.iter().find(|order| order.0 == folder.join("/")).map(|order| order.1);
            let is_folder = |member: &String| self.is_folder(&[&folder[..], std::slice::from_ref(member)].concat());
            for ((user, used), example) in &uses {
                let place = |member: &str| order?.iter().position(|name| *name == member);
                if order.is_some() && user != "mod" && place(user).zip(place(used)).is_none_or(|(a, b)| a < b) {
                    faults.insert(format!("against the order: {example}"));
                } else if folder.is_empty() && STRANGERS.contains(&(user, used)) {
                    faults.insert(format!("must stay apart: {example}"));
                } else if order.is_none() && (is_folder(user) || is_folder(used)) && leads(&uses, used, user) {
                    faults.insert(format!("in a circle: {example}"));
                }
            }
        }
        faults.into_iter().collect()
    }
}

fn leads(uses: &BTreeMap<(String, String), String>, from: &str, to: &str) -> bool {
    let (mut reached, mut pending) = (BTreeSet::from([from]), vec![from]);
    while let Some(member) = pending.pop() {
        let next = uses.keys().filter(|edge| edge.0 == member).map(|edge| &edge.1[..]);
        pending.extend(next.filter(|used| reached.insert(used)));
    }
    reached.contains(to)
}

#[test]
fn imports_run_in_one_direction() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = warpglass::base::fs::walk(&root).flatten().filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let read = |path: std::path::PathBuf| {
        (path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned(), std::fs::read_to_string(&path).unwrap())
    };
    let source = Source::new(paths.map(read));
    assert!(source.uses()[&Vec::new()].contains_key(&("cli".to_owned(), "analysis".to_owned())));
    assert_eq!(source.faults(), Vec::<String>::new());
}

#[test]
fn a_wrong_import_is_found_however_it_is_spelt() {
    let faults = |more: &[(&str, &str)]| {
        let files = [
            ("lib.rs", ""),
            ("ui/mod.rs", "pub use app::App as Window;"),
            ("ui/app/mod.rs", "pub struct App;"),
            ("ui/kit/mod.rs", ""),
            ("analysis/mod.rs", ""),
            ("analysis/time/mod.rs", ""),
            ("analysis/time/steps.rs", "use crate::analysis::search::Query;"),
            ("analysis/search.rs", ""),
        ];
        Source::new(files.iter().chain(more).map(|&(path, text)| (path.to_owned(), text.to_owned()))).faults()
    };
    assert_eq!(faults(&[]), Vec::<String>::new());
    for text in [
        "use crate::ui::{app::{self}};",
        "fn f() { super::super::app::App::new(); }",
        "use crate::ui::Window;",
        "use crate::ui; fn f() { vec![ui::app::App]; }",
    ] {
        let found = faults(&[("ui/kit/theme.rs", text)]);
        assert!(found.contains(&"against the order: ui/kit/theme uses ui/app".to_owned()), "{text}: {found:?}");
    }
    assert_eq!(faults(&[("analysis/search.rs", "use super::time::steps::Step;")]).len(), 2);
}
