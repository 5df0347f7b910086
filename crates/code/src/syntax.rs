//! Patterns over syntax trees, in ast-grep's notation.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{AstGrep, Pattern};
use ast_grep_language::SupportLang::{self, Go, Java, JavaScript, Python, Rust, Tsx, TypeScript};

use crate::violations::without_layout;

/// The names of each language, and the grammar for each ending of its files.
type Language = (
    &'static [&'static str],
    &'static [(SupportLang, &'static [&'static str])],
);
const LANGUAGES: &[Language] = &[
    (&["rust", "rs"], &[(Rust, &["rs"])]),
    (&["python", "py"], &[(Python, &["py", "pyi"])]),
    (&["go", "golang"], &[(Go, &["go"])]),
    (&["java"], &[(Java, &["java"])]),
    (
        &["javascript", "js", "jsx"],
        &[(JavaScript, &["js", "jsx", "mjs", "cjs"])],
    ),
    (
        &["typescript", "ts"],
        &[(TypeScript, &["ts", "mts", "cts"]), (Tsx, &["tsx"])],
    ),
    (&["tsx"], &[(Tsx, &["tsx"])]),
];

/// A place in which a grammar reads a pattern as it is meant, which on its own it does not.
struct Setting {
    grammar: SupportLang,
    /// What the pattern begins with, which is then left out.
    lead: &'static str,
    before: &'static str,
    after: &'static str,
    kind: &'static str,
}

#[rustfmt::skip]
const SETTINGS: &[Setting] = &[
    Setting { grammar: Go, lead: "", before: "func f() {\n", after: "\n}\n", kind: "call_expression" },
    Setting { grammar: Go, lead: "", before: "func f() {\n", after: "\n}\n", kind: "selector_expression" },
    Setting { grammar: Go, lead: "", before: "var v ", after: "\n", kind: "qualified_type" },
    Setting { grammar: Go, lead: "import ", before: "import (\n", after: "\n)\n", kind: "import_spec" },
    Setting { grammar: Java, lead: "", before: "class C { Object o = ", after: "; }", kind: "field_access" },
    Setting { grammar: Java, lead: "", before: "class C { ", after: " o; }", kind: "scoped_type_identifier" },
];

/// Where a type stands, and the kinds of node that it may be. A name is read so as well as plainly.
#[rustfmt::skip]
const TYPES: &[(&[SupportLang], &str, &str, &[&str])] = &[
    (&[Rust], "static S: ", " = 0;", &["type_identifier", "scoped_type_identifier", "generic_type", "primitive_type"]),
    (&[Go], "var v ", "\n", &["type_identifier"]),
    (&[Java], "class C { ", " o; }", &["type_identifier", "generic_type"]),
    (&[TypeScript, Tsx], "let v: ", ";", &["type_identifier", "nested_type_identifier", "generic_type", "predefined_type"]),
];

/// How many Rust macros within one another are looked into.
const DEEPEST_MACRO: usize = 3;

type Tree = AstGrep<StrDoc<SupportLang>>;

/// For each grammar, the endings of its files and the pattern's readings.
pub struct Syntax(Vec<(SupportLang, &'static [&'static str], Vec<Pattern>)>);

/// One file's trees, so that several rules parse it once.
#[derive(Default)]
pub struct Trees(HashMap<SupportLang, Option<Vec<Layer>>>);

/// The file with the macros of the layer before it written as calls.
struct Layer {
    tree: Tree,
    /// The arguments of those macros, in order. None in the first layer.
    opened: Option<Vec<Range<usize>>>,
}

impl Syntax {
    pub fn new(language: &str, pattern: &str) -> Result<Self, String> {
        let wanted = language.trim().to_lowercase();
        let known = LANGUAGES
            .iter()
            .find(|(names, _)| names.contains(&&*wanted));
        let Some((_, grammars)) = known else {
            let names: Vec<_> = LANGUAGES.iter().map(|(names, _)| names[0]).collect();
            return Err(format!(
                "the language \"{language:.40}\" is none of {}",
                names.join(", ")
            ));
        };
        if grammars
            .iter()
            .any(|(grammar, _)| has_false_wildcard(*grammar, pattern))
        {
            return Err(
                "in a pattern, write $NAME in capitals for one node, and $$$ for any number".into(),
            );
        }
        // Markup is a pattern for `.tsx` files alone.
        let compiled = grammars.iter().filter_map(|(grammar, endings)| {
            let readings = readings(*grammar, pattern.trim());
            (!readings.is_empty()).then_some((*grammar, *endings, readings))
        });
        match Vec::from_iter(compiled) {
            patterns if patterns.is_empty() => Err(format!(
                "`{pattern:.200}` is not one whole piece of {wanted} code"
            )),
            patterns => Ok(Self(patterns)),
        }
    }

    fn for_file(&self, path: &str) -> Option<(SupportLang, &[Pattern])> {
        let (_, ending) = path.rsplit_once('.')?;
        let found = self.0.iter().find(|(_, known, _)| known.contains(&ending));
        found.map(|(grammar, _, readings)| (*grammar, readings.as_slice()))
    }

    pub fn reads(&self, path: &str) -> bool {
        self.for_file(path).is_some()
    }

    /// Each match with its first line. None if the file cannot be parsed.
    pub fn find(&self, path: &str, text: &str, trees: &mut Trees) -> Option<Vec<(usize, String)>> {
        let (grammar, readings) = self.for_file(path)?;
        let mut found = BTreeMap::new();
        for pattern in readings {
            if !text.contains(&*pattern.fixed_string()) {
                continue;
            }
            let layers = trees
                .0
                .entry(grammar)
                .or_insert_with(|| parse(grammar, text));
            for layer in layers.as_ref()? {
                let root = layer.tree.root();
                for matched in root.find_all(pattern).filter(|it| layer.adds(&it.range())) {
                    let Range { start, end } = matched.range();
                    let bare = without_layout(text.get(start..end)?);
                    // The end is what tells the links of a long chain of calls apart.
                    let code = String::from_iter(bare.rev().take(400));
                    found.insert((start, end), (matched.start_pos().line() + 1, code));
                }
            }
        }
        Some(found.into_values().collect())
    }
}

impl Layer {
    fn adds(&self, code: &Range<usize>) -> bool {
        self.opened.as_ref().is_none_or(|opened| {
            let next = opened.partition_point(|arguments| arguments.end < code.end);
            opened.get(next).is_some_and(|it| it.start <= code.start)
        })
    }
}

fn parse(grammar: SupportLang, text: &str) -> Option<Vec<Layer>> {
    let (mut text, mut layers, mut opened) = (text.to_owned(), Vec::new(), None);
    loop {
        let tree = AstGrep::try_new(&text, grammar).ok()?;
        let goes_deeper = grammar == Rust && layers.len() < DEEPEST_MACRO;
        let next = goes_deeper.then(|| open_macros(&tree, &mut text));
        layers.push(Layer { tree, opened });
        opened = next.filter(|arguments| !arguments.is_empty());
        if opened.is_none() {
            return Some(layers);
        }
    }
}

/// The grammar takes a macro's arguments for mere tokens, so `vec![a]` becomes `vec (a)`, of the same length.
fn open_macros(tree: &Tree, text: &mut String) -> Vec<Range<usize>> {
    let (root, mut opened) = (tree.root(), Vec::new());
    for call in root.dfs().filter(|node| node.kind() == "macro_invocation") {
        let part = |kind: &str| Some(call.children().find(|it| it.kind() == kind)?.range());
        let (Some(bang), Some(all)) = (part("!"), part("token_tree")) else {
            continue;
        };
        let tokens = text.get(all.clone()).unwrap_or_default();
        if bang.len() == 1 && tokens.starts_with(['(', '[']) && tokens.ends_with([')', ']']) {
            text.replace_range(bang, " ");
            text.replace_range(all.start..all.start + 1, "(");
            text.replace_range(all.end - 1..all.end, ")");
            opened.push(all.start + 1..all.end - 1);
        }
    }
    opened
}

/// `eval($arg)` and `eval(...)` would parse, and match nothing.
fn has_false_wildcard(grammar: SupportLang, pattern: &str) -> bool {
    let code = String::from_iter(pattern.split(['"', '\'']).step_by(2));
    let mut names = code.split('$').skip(1);
    matches!(grammar, Rust | Python | Go) && names.any(|name| name.starts_with(char::is_lowercase))
        || grammar == Python && (code.contains("(...") || code.contains("...)"))
}

/// Empty if it is not one whole piece of code.
fn readings(grammar: SupportLang, pattern: &str) -> Vec<Pattern> {
    let settings = SETTINGS.iter().filter(|setting| setting.grammar == grammar);
    let mut readings = Vec::from_iter(settings.filter_map(|setting| setting.read(pattern)));
    if readings.is_empty() {
        let mut spellings = vec![pattern.to_owned()];
        // In these, either kind of quotes makes the same string.
        for (used, other) in [("\"", "'"), ("'", "\"")] {
            let is_either = matches!(grammar, Python | JavaScript | TypeScript | Tsx);
            if is_either && pattern.contains(used) && !pattern.contains(other) {
                spellings.push(pattern.replace(used, other));
            }
        }
        let read = |code: &String| Pattern::try_new(code, grammar).ok();
        readings.extend(spellings.iter().filter_map(read));
    }
    for &(_, before, after, kinds) in TYPES.iter().filter(|it| it.0.contains(&grammar)) {
        let setting = |kind| Setting {
            grammar,
            lead: "",
            before,
            after,
            kind,
        };
        readings.extend(kinds.iter().filter_map(|kind| setting(kind).read(pattern)));
    }
    readings.retain(|reading| !reading.has_error());
    readings
}

impl Setting {
    fn read(&self, pattern: &str) -> Option<Pattern> {
        let code = pattern.strip_prefix(self.lead)?;
        let placed = |code: &str| format!("{}{code}{}", self.before, self.after);
        let plain = code.replace('$', "_");
        let tree = AstGrep::try_new(&placed(&plain), self.grammar).ok()?;
        let root = tree.root();
        let fits = (root.dfs()).any(|node| node.kind() == self.kind && node.text() == plain);
        fits.then(|| Pattern::contextual(&placed(code), self.kind, self.grammar).ok())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_matches_over_lines_and_comments_and_strings_do_not() {
        for (language, path, pattern, before, call, after) in [
            (
                "rust",
                "a.rs",
                "$X.unwrap()",
                "fn f() {",
                "a\n.unwrap();",
                "}",
            ),
            (
                "rust",
                "a.rs",
                "println!($$$)",
                "fn f() {",
                "println!(\n\"a\");",
                "}",
            ),
            ("Python", "a.py", "eval($$$)", "", "eval(\na)", ""),
            (
                "go",
                "a.go",
                "fmt.Println($A)",
                "package p; func f() {",
                "fmt.Println(\na)",
                "}",
            ),
            (
                "go",
                "a.go",
                "fmt.Println($$$)",
                "package p; func f() {",
                "fmt.Println(a,\nb)",
                "}",
            ),
            (
                "go",
                "a.go",
                "panic($A)",
                "package p; func f() {",
                "panic(\na)",
                "}",
            ),
            (
                "java",
                "A.java",
                "System.out.println($$$)",
                "class A { void f() {",
                "System.out\n.println(a);",
                "}}",
            ),
            (
                "js",
                "a.mjs",
                "console.log($$$)",
                "",
                "console\n.log(a)",
                "",
            ),
            (
                "typescript",
                "a.ts",
                "console.log($$$)",
                "",
                "console\n.log(a as B)",
                "",
            ),
            (
                "typescript",
                "a.tsx",
                "console.log($$$)",
                "",
                "console\n.log(<b/>)",
                "",
            ),
        ] {
            let flat = call.replace(['\n', '"'], "");
            let comment = if path.ends_with("py") { "#" } else { "//" };
            let text = format!("{before}\n{comment} {flat}\ns = \"{flat}\";\n{call}\n{after}\n");
            let syntax = Syntax::new(language, pattern).unwrap();
            let found = syntax.find(path, &text, &mut Trees::default()).unwrap();
            let lines: Vec<_> = found.iter().map(|(line, _)| *line).collect();
            assert_eq!(lines, [4], "{pattern} in {path}");
        }
    }

    #[test]
    fn a_pattern_matches_wherever_its_code_may_stand() {
        #[rustfmt::skip]
        let cases = [
            ("rs", "$X.unwrap()", "fn f() { assert!(g(vec![a.unwrap()]), \"b.unwrap()\"); }", 1),
            ("rs", "dbg!($$$)", "fn f() { println!(\"{}\", dbg!(a)); dbg!(b); }", 2),
            ("rs", "panic($$$)", "fn f() { panic!(\"a\"); }", 0),
            ("js", "require(\"x\")", "require('x'); require(\"x\"); require('y');", 2),
            ("ts", "import $A from 'x'", "import a from \"x\";", 1),
            ("go", "import \"unsafe\"", "package p\nimport \"unsafe\"\nimport (\n\"os\"\n\"unsafe\"\n)\n", 2),
            ("go", "http.Client", "package p\nvar a http.Client\nfunc f() { g(http.Client) }\n", 2),
            ("rs", "HashMap", "use a::HashMap; struct A { a: HashMap<u8, u8>, b: Other }", 2),
            ("rs", "std::sync::Mutex", "struct A { a: std::sync::Mutex<u8>, b: own::Mutex }", 1),
            ("rs", "Rc<$T>", "fn f(a: Rc<u8>, b: Arc<u8>) {}", 1),
            ("java", "Date", "class A { Date d = new Date(); Time t; }", 2),
            ("ts", "any", "function f(x: any, y: string): any {}", 2),
            ("go", "uintptr", "package p\nvar a uintptr\nvar b int\n", 1),
            ("java", "System.out", "class A { void f() { System.out.println(a); } }", 1),
        ];
        for (ending, pattern, text, count) in cases {
            let syntax = Syntax::new(ending, pattern).unwrap();
            let found = syntax.find(&format!("a.{ending}"), text, &mut Trees::default());
            assert_eq!(found.unwrap().len(), count, "{pattern}");
        }
    }

    #[test]
    fn what_could_match_nothing_is_refused() {
        for (language, pattern) in [
            ("rust", "foo(("),
            ("js", ""),
            ("cobol", "a"),
            ("py", "eval(...)"),
            ("go", "panic($cause)"),
        ] {
            assert!(Syntax::new(language, pattern).is_err(), "{pattern}");
        }
    }
}
