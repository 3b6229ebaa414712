//! The rules for what the modules of `src` may import. The checks read tokens, so they see into macro calls and
//! disabled features, and never into comments or strings.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::harness::Sandbox;

/// A top-level module may import only those that come before it.
const ORDER: &str = "error choice ids groups monitor memory threads draft spelling text typed value meaning db cluster score spec files job source rules summary \
                     join pipeline store review audit eval survey output distributed service api cli experiments";

/// The segments of a path. A module's path starts below `crate`.
type Segments = Vec<String>;

/// A place in the source.
#[derive(Clone)]
struct Scope {
    file: String,
    module: Segments,
    in_test: bool,
}

#[derive(Default)]
struct Crate {
    modules: BTreeSet<Segments>,
    test_modules: BTreeSet<Segments>,
    /// Every path as it is written. A `use` tree gives one for each leaf.
    paths: Vec<(Scope, Segments)>,
    /// The path that a name stands for in a module, because of a `use`.
    imports: BTreeMap<(Segments, String), Segments>,
}

impl Crate {
    fn read(source: &Path) -> Self {
        let mut tree = Self::default();
        let mut unread = vec![source.to_owned()];
        while let Some(path) = unread.pop() {
            if path.is_dir() {
                unread.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let parts = path.strip_prefix(source).unwrap().iter().map(|part| part.to_str().unwrap());
                let file = parts.collect::<Vec<_>>().join("/");
                let module = match file.trim_end_matches(".rs").trim_end_matches("/mod") {
                    "lib" | "main" => Vec::new(),
                    name => name.split('/').map(String::from).collect(),
                };
                tree.modules.insert(module.clone());
                let tokens = fs::read_to_string(&path).unwrap().parse().expect(&file);
                tree.scan(tokens, &Scope { file, module, in_test: false }, true);
            }
        }
        tree
    }

    fn scan(&mut self, tokens: TokenStream, outer: &Scope, at_module_level: bool) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let (mut rest, mut scope, mut in_use) = (&tokens[..], outer.clone(), false);
        while let [token, after @ ..] = rest {
            let here = std::mem::replace(&mut rest, after);
            match (token, after) {
                (TokenTree::Ident(word), [TokenTree::Ident(name), body, after @ ..]) if word == "mod" => {
                    scope.module.push(name.to_string());
                    if scope.in_test {
                        self.test_modules.insert(scope.module.clone());
                    }
                    if let TokenTree::Group(body) = body {
                        self.scan(body.stream(), &scope, true);
                    }
                    (rest, scope) = (after, outer.clone());
                }
                (TokenTree::Ident(word), _) if word == "use" => in_use = at_module_level,
                (TokenTree::Ident(_), _) => {
                    for (name, path) in take_path(here, &[], &mut rest) {
                        if in_use && !scope.in_test {
                            self.imports.insert((scope.module.clone(), name), path.clone());
                        }
                        self.paths.push((scope.clone(), path));
                    }
                }
                (TokenTree::Group(group), _) => {
                    self.scan(group.stream(), &scope, false);
                    match group.delimiter() {
                        Delimiter::Bracket => scope.in_test |= group.to_string().replace(' ', "") == "[cfg(test)]",
                        Delimiter::Brace => scope = outer.clone(),
                        _ => {}
                    }
                }
                _ if is(token, ";") => (scope, in_use) = (outer.clone(), false),
                _ => {}
            }
        }
    }

    /// Follows a path that is written in `module`, through the imports of the modules that enclose `user`. It stops
    /// at the first module that does not enclose `user`, since that is the sibling that `user` depends on.
    fn resolve(&self, user: &[String], module: &[String], path: &[String]) -> Segments {
        let mut module = module.to_vec();
        for (position, segment) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                _ if !user.starts_with(&module) => break,
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.modules.contains(&child) => module = child,
                _ => match self.imports.get(&(module.clone(), segment.clone())) {
                    Some(import) if position > 0 => {
                        return self.resolve(user, &module, &[import, &path[position + 1..]].concat());
                    }
                    _ => break,
                },
            }
        }
        module
    }

    /// Each use of a sibling: where it is, the sibling that holds it, and the sibling that it names.
    fn dependencies(&self) -> impl Iterator<Item = (&Scope, Segments, Segments)> {
        self.paths.iter().filter_map(|(scope, path)| {
            let target = self.resolve(&scope.module, &scope.module, path);
            let depth = scope.module.iter().zip(&target).position(|(a, b)| a != b)?;
            Some((scope, scope.module[..=depth].to_vec(), target[..=depth].to_vec()))
        })
    }

    fn is_test(&self, scope: &Scope) -> bool {
        scope.in_test || self.test_modules.iter().any(|module| scope.module.starts_with(module))
    }

    fn imports_against(&self, order: &str) -> BTreeSet<String> {
        let rank = |module: &[String]| order.split_whitespace().position(|name| name == module[0]);
        let unlisted = self.modules.iter().filter(|module| module.len() == 1 && rank(module).is_none());
        let backward = self.dependencies().filter(|(_, from, to)| rank(from).is_some_and(|from| Some(from) < rank(to)));
        let backward = backward.map(|(scope, _, to)| format!("{} imports {}", scope.file, to[0]));
        unlisted.map(|module| format!("{} is not in the order", module[0])).chain(backward).collect()
    }

    /// One line for each group of siblings that reach each other, with the imports among them.
    fn cycles(&self) -> BTreeSet<String> {
        let edges: BTreeSet<_> =
            self.dependencies().filter(|(scope, ..)| !self.is_test(scope)).map(|(_, from, to)| (from, to)).collect();
        let reachable = |start: &Segments| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start.clone()]);
            while let Some(module) = next.pop() {
                let targets = edges.iter().filter(|(from, _)| *from == module).map(|(_, to)| to.clone());
                next.extend(targets.filter(|to| seen.insert(to.clone())));
            }
            seen
        };
        // The members of a cycle all reach the same modules, so that set identifies the cycle.
        let mut cycles = BTreeMap::<_, Vec<_>>::new();
        for (from, to) in edges.iter().filter(|(from, to)| reachable(to).contains(from)) {
            cycles.entry(reachable(to)).or_default().push(format!("{} -> {}", from.join("/"), to.last().unwrap()));
        }
        cycles.into_values().map(|edges| edges.join(", ")).chain(self.globs()).collect()
    }

    /// A glob that imports from a parent or a child would hide a cycle, so it is reported as one.
    fn globs(&self) -> impl Iterator<Item = String> {
        self.paths.iter().filter(|(scope, _)| !self.is_test(scope)).filter_map(|(scope, path)| {
            let [.., last, star] = &path[..] else { return None };
            let target = self.resolve(&scope.module, &scope.module, path);
            let is_module = last == "super" || last == "crate" || target.last() == Some(last);
            let is_kin = scope.module.starts_with(&target) || target.starts_with(&scope.module);
            (star == "*" && is_module && is_kin).then(|| format!("{} hides its imports behind {last}::*", scope.file))
        })
    }

    fn paths_outside(&self, folder: &str, is_private: impl Fn(&[String]) -> bool) -> BTreeSet<String> {
        let outside = self.paths.iter().filter(|(scope, _)| scope.module.first().is_none_or(|top| top != folder));
        let found = outside.filter(|(_, path)| is_private(path));
        found.map(|(scope, path)| format!("{} names {}", scope.file, path.join("::"))).collect()
    }

    fn clap_outside_cli(&self) -> BTreeSet<String> {
        self.paths_outside("cli", |path| path.iter().any(|name| name == "clap" || name.starts_with("clap_")))
    }

    fn databases_outside_db(&self) -> BTreeSet<String> {
        // A function starts with a small letter, and a constant has none.
        let is_variant = |name: &str| name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        self.paths_outside("db", |path| {
            path.iter().any(|name| name == "sqlx")
                || path.windows(2).any(|pair| pair[0] == "Dialect" && (pair[1] == "*" || is_variant(&pair[1])))
        })
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// Reads the path or `use` tree at the start of `tokens`, and leaves what follows it in `rest`. Returns the name
/// that each leaf would bind, with its path.
fn take_path<'a>(tokens: &'a [TokenTree], prefix: &[String], rest: &mut &'a [TokenTree]) -> Vec<(String, Segments)> {
    let [first, after @ ..] = tokens else { return Vec::new() };
    *rest = after;
    if let TokenTree::Group(tree) = first {
        let branches: Vec<_> = tree.stream().into_iter().collect();
        let branches = branches.split(|token| is(token, ","));
        return branches.flat_map(|branch| take_path(branch, prefix, &mut &[][..])).collect();
    }
    let mut path = prefix.to_vec();
    if prefix.is_empty() || !is(first, "self") {
        path.push(first.to_string());
    }
    match after {
        [a, b, next, ..] if is(a, ":") && is(b, ":") && !is(next, "<") => take_path(&after[2..], &path, rest),
        [word, alias, ..] if is(word, "as") => vec![(alias.to_string(), path)],
        _ => vec![(path.last().unwrap().clone(), path)],
    }
}

#[track_caller]
fn assert_none(check: impl Fn(&Crate) -> BTreeSet<String>) {
    let found = check(&Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")));
    assert!(found.is_empty(), "{}", Vec::from_iter(found).join("\n"));
}

#[test]
fn imports_follow_the_order_of_the_modules() {
    assert_none(|tree| tree.imports_against(ORDER));
}

#[test]
fn siblings_import_each_other_in_no_cycle() {
    assert_none(Crate::cycles);
}

#[test]
fn only_cli_names_clap() {
    assert_none(Crate::clap_outside_cli);
}

#[test]
fn only_db_names_a_database() {
    assert_none(Crate::databases_outside_db);
}

#[test]
fn each_check_finds_its_fault_in_an_invented_tree() {
    let sandbox = Sandbox::new();
    for (file, code) in [
        // These files break no rule.
        ("lib.rs", "pub use cli::Flags;"),
        ("db/mod.rs", "mod url; pub use url::Url; use sqlx::Row; const D: Dialect = Dialect::Sqlite;"),
        ("db/url.rs", "use super::D; // crate::cli, clap\n #[cfg(test)] mod tests { use super::{*, super::wire}; }"),
        ("db/wire.rs", "use super::Url; #[cfg(test)] mod tests;"),
        ("db/wire/tests.rs", "use crate::db::pool::Pool;"),
        ("db/pool.rs", "use super::wire;"),
        ("job.rs", "/// [`crate::cli`]\nfn f() { g(\"sqlx Dialect::Sqlite clap\", Dialect::ALL, Dialect::of(1)) }"),
        ("cli/mod.rs", "use clap::Parser; use crate::{db::Url, job}; pub use self::a::{One as First}; use c::Third;"),
    ] {
        sandbox.write(file, code);
    }
    let check = || {
        let tree = Crate::read(&sandbox.path(""));
        let order = tree.imports_against("absent early text db job cli");
        [order, tree.cycles(), tree.clap_outside_cli(), tree.databases_outside_db()].map(Vec::from_iter)
    };
    assert_eq!(check().concat(), [""; 0]);

    for (file, code) in [
        ("stray.rs", "use clap::Args; fn f(_: sqlx::Error) -> bool { matches!(d, crate::db::Dialect::MySql) }"),
        ("early.rs", "use crate::{db::{self, Url}, Flags}; fn f() { println!(\"{}\", crate::job::f::<u8>()) }"),
        ("text.rs", "use crate::db::Dialect::{Spark}; use super::*;"),
        ("cli/a.rs", "fn f() { super::b::g() }"),
        ("cli/b/mod.rs", ""),
        ("cli/b/deep.rs", "use crate::cli::Third;"),
        ("cli/c.rs", "#[cfg(test)] use x::Y; use super::First;"),
    ] {
        sandbox.write(file, code);
    }
    let [order, cycles, clap, databases] = check();
    assert_eq!(
        order,
        [
            "early.rs imports cli",
            "early.rs imports db",
            "early.rs imports job",
            "stray is not in the order",
            "text.rs imports db"
        ]
    );
    assert_eq!(cycles, ["cli/a -> b, cli/b -> c, cli/c -> a", "text.rs hides its imports behind super::*"]);
    assert_eq!(clap, ["stray.rs names clap::Args"]);
    assert_eq!(
        databases,
        [
            "stray.rs names crate::db::Dialect::MySql",
            "stray.rs names sqlx::Error",
            "text.rs names crate::db::Dialect::Spark"
        ]
    );
}
