//! Which source files of a crate depend on which, and the circles among them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ImplItem, Item, Meta, Type, UseTree, Visibility};

/// A path such as `super::world::World`, by its segments.
type Segments = Vec<String>;
/// Each file with the files that it depends on.
type Graph<'a> = BTreeMap<&'a Path, BTreeSet<&'a Path>>;
/// A type's name and the name of one of its methods.
type Method = (String, String);

/// More re-exports than this in a row are taken to go round for ever.
const MOST_HOPS: usize = 8;

/// What one module defines and what it names, tests aside.
#[derive(Default)]
struct Module {
    file: PathBuf,
    defines: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    names: BTreeSet<Segments>,
    methods: BTreeSet<Method>,
    calls: BTreeSet<Method>,
    /// The type whose `impl` block is being read.
    self_type: String,
}

/// A crate's modules, by their paths from its root.
#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

/// The circles in the crate that begins at this file, each as `a.rs -> b.rs -> a.rs`.
///
/// A file depends on each file that defines something that it names. Declaring a module and re-exporting from it are
/// no dependence. Files whose `impl` blocks of one type call each other both ways are a circle as well.
pub fn circles(root: &Path) -> Vec<String> {
    let (read, folder) = (Crate::read(root), root.parent().unwrap());
    let (mut by_names, mut by_calls) = (Graph::new(), Graph::new());
    for (path, module) in &read.0 {
        let named = module.names.iter().filter_map(|name| read.resolve(path, name, 0));
        let defining = named.filter(|(_, is_item)| *is_item).map(|(home, _)| read.0[&home].file.as_path());
        by_names.entry(&module.file).or_default().extend(defining);
        let elsewhere: BTreeSet<_> = module.calls.difference(&module.methods).cloned().collect();
        let called = read.0.values().filter(|other| !other.methods.is_disjoint(&elsewhere));
        by_calls.entry(&module.file).or_default().extend(called.map(|other| other.file.as_path()));
    }
    let mut found = BTreeSet::new();
    for (graph, kind) in [(&by_names, ""), (&by_calls, " (by methods)")] {
        for mut circle in graph.keys().filter_map(|file| shortest_circle(graph, file)) {
            let first = (0..circle.len()).min_by_key(|&index| circle[index]).unwrap();
            circle.rotate_left(first);
            circle.push(circle[0]);
            let files: Vec<_> =
                circle.iter().map(|file| file.strip_prefix(folder).unwrap().to_str().unwrap()).collect();
            found.insert(files.join(" -> ") + kind);
        }
    }
    found.into_iter().collect()
}

/// The files of the crate that begins at `root` that name something of another crate.
pub fn files_using(root: &Path, other: &str) -> BTreeSet<PathBuf> {
    let read = Crate::read(root);
    let uses = |(path, module): &(&Segments, &Module)| {
        let mut names = module.names.iter().chain(module.imports.values()).chain(&module.globs);
        names.any(|name| name[0] == other && read.resolve(path, &name[..1], 0).is_none())
    };
    read.0.iter().filter(uses).map(|(_, module)| module.file.clone()).collect()
}

fn shortest_circle<'a>(graph: &Graph<'a>, start: &'a Path) -> Option<Vec<&'a Path>> {
    let (mut walks, mut reached) = (VecDeque::from([vec![start]]), BTreeSet::from([start]));
    while let Some(walk) = walks.pop_front() {
        for &next in &graph[walk[walk.len() - 1]] {
            if next == start && walk.len() > 1 {
                return Some(walk);
            }
            if reached.insert(next) {
                walks.push_back([&walk[..], &[next]].concat());
            }
        }
    }
    None
}

impl Crate {
    fn read(root: &Path) -> Self {
        let mut read = Self::default();
        read.add_file(vec![], root, root.parent().unwrap());
        read
    }

    fn add_file(&mut self, path: Segments, file: &Path, folder: &Path) {
        let parsed = syn::parse_file(&fs::read_to_string(file).unwrap());
        let parsed = parsed.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.add_module(path, &parsed.items, file, folder);
    }

    /// The files of this module's children are in `folder`.
    fn add_module(&mut self, path: Segments, items: &[Item], file: &Path, folder: &Path) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in items {
            match item {
                Item::Mod(child) if is_for_tests(&child.attrs) => {}
                Item::Mod(child) => {
                    let name = child.ident.to_string();
                    let (folder, path) = (folder.join(&name), [&path[..], &[name]].concat());
                    let flat = folder.with_extension("rs");
                    match &child.content {
                        Some((_, items)) => self.add_module(path, items, file, &folder),
                        None if flat.exists() => self.add_file(path, &flat, &folder),
                        None => self.add_file(path, &folder.join("mod.rs"), &folder),
                    }
                }
                _ => {
                    module.defines.extend(defined_by(item).map(ToString::to_string));
                    module.visit_item(item);
                }
            }
        }
        self.0.insert(path, module);
    }

    /// The module that a path leads to, and whether it goes on to an item defined there. `None` in another crate.
    fn resolve(&self, from: &[String], path: &[String], hops: usize) -> Option<(Segments, bool)> {
        let Some((first, rest)) = path.split_first() else { return Some((from.to_vec(), false)) };
        let (module, child) = (self.0.get(from).filter(|_| hops < MOST_HOPS)?, [from, &path[..1]].concat());
        let import = module.imports.get(first);
        match first.as_str() {
            "crate" => self.resolve(&[], rest, hops),
            "self" => self.resolve(from, rest, hops),
            "super" => self.resolve(from.split_last()?.1, rest, hops),
            // A function may have the name of a module, but nothing follows it in a path.
            _ if self.0.contains_key(&child) && !rest.is_empty() => self.resolve(&child, rest, hops),
            _ if module.defines.contains(first) => Some((from.to_vec(), true)),
            _ if import.is_some() => self.resolve(from, &[import?, rest].concat(), hops + 1),
            _ if self.0.contains_key(&child) => Some((child, false)),
            _ => module.globs.iter().filter(|glob| glob[0] != *first).find_map(|glob| {
                let (source, is_item) = self.resolve(from, glob, hops + 1)?;
                if is_item { None } else { self.resolve(&source, path, hops + 1) }
            }),
        }
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let is_cfg_test = |list: &syn::MetaList| list.path.is_ident("cfg") && list.tokens.to_string() == "test";
    attributes.iter().any(|attribute| matches!(&attribute.meta, Meta::List(list) if is_cfg_test(list)))
}

fn defined_by(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

impl Module {
    fn import(&mut self, mut path: Segments, tree: &UseTree, is_re_export: bool) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree, is_re_export);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree, is_re_export));
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        self.imports.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        if !is_re_export {
            self.names.insert(path);
        }
    }

    fn name(&mut self, path: Segments) {
        match &path[..] {
            [] => {}
            [owner, method] if owner == "Self" => self.call(method),
            // Most likely a variable. An imported function is counted at its `use`.
            [word] if !word.starts_with(char::is_uppercase) => {}
            _ => drop(self.names.insert(path)),
        }
    }

    fn call(&mut self, method: &impl ToString) {
        self.calls.insert((self.self_type.clone(), method.to_string()));
    }

    /// Finds the paths, and the calls on `self`, among a macro's arguments, which need not be expressions.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut marks) = (Segments::new(), String::new());
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => marks.push(mark.as_char()),
                TokenTree::Ident(word) => {
                    let joint = std::mem::take(&mut marks);
                    if joint != "::" && !(joint == "." && path == ["self"]) {
                        self.name(std::mem::take(&mut path));
                    }
                    path.push(word.to_string());
                }
                TokenTree::Group(group) => {
                    if let ([owner, method], "") = (&path[..], marks.as_str())
                        && owner == "self"
                    {
                        self.call(method);
                    }
                    marks.push(' ');
                    self.scan(group.stream());
                }
                TokenTree::Literal(_) => marks.push(' '),
            }
        }
        self.name(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_for_tests(&item.attrs) {
            self.import(vec![], &item.tree, !matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if is_for_tests(&item.attrs) {
            return;
        }
        self.self_type = match &*item.self_ty {
            Type::Path(named) => named.path.segments.last().unwrap().ident.to_string(),
            _ => String::new(),
        };
        for member in &item.items {
            if let (ImplItem::Fn(method), None) = (member, &item.trait_) {
                self.methods.insert((self.self_type.clone(), method.sig.ident.to_string()));
            }
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if matches!(&*call.receiver, Expr::Path(receiver) if receiver.path.is_ident("self")) {
            self.call(&call.method);
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.name(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.scan(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    /// `pub(in crate::a)` names no item.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn circles_in(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = folder.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        circles(&folder.path().join("lib.rs"))
    }

    #[test]
    fn a_circle_is_traced_through_re_exports_globs_and_macros() {
        let found = circles_in(&[
            ("lib.rs", "mod a; mod b; mod c; pub use a::A as First; pub use b::*;"),
            ("a.rs", "use crate::{B}; pub struct A(B);"),
            ("b/mod.rs", "mod inner; pub use inner::B;"),
            ("b/inner.rs", "use crate::c; pub struct B; fn f() { println!(\"{}\", c::count()); }"),
            ("c.rs", "pub fn count() -> usize { size_of::<super::First>() }"),
        ]);
        assert_eq!(found, ["a.rs -> b/inner.rs -> c.rs -> a.rs"]);
    }

    #[test]
    fn declarations_re_exports_and_tests_make_no_circle() {
        let child = ("a.rs", "pub struct A(super::Root); #[cfg(test)] mod tests { use crate::b::B; }");
        let other = ("b.rs", "pub struct B(crate::A);");
        let root = "mod a; mod b; pub use a::A; pub struct Root;";
        assert_eq!(circles_in(&[("lib.rs", root), child, other]), [""; 0]);
        let using = format!("{root} fn f(_: A) {{}}");
        assert_eq!(circles_in(&[("lib.rs", &using), child, other]), ["a.rs -> lib.rs -> a.rs"]);
    }

    #[test]
    fn methods_of_one_type_that_call_across_files_both_ways_are_a_circle() {
        let found = circles_in(&[
            ("lib.rs", "mod a; mod b; pub struct T;"),
            ("a.rs", "impl crate::T { fn one(&self) { self.two() } fn three() {} }"),
            ("b.rs", "impl crate::T { fn two(&self) { Self::three() } }"),
        ]);
        assert_eq!(found, ["a.rs -> b.rs -> a.rs (by methods)"]);
    }
}
