//! Patterns over syntax trees, in ast-grep's notation.

use std::collections::HashMap;

use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{AstGrep, Pattern};
use ast_grep_language::SupportLang::{self, Go, Java, JavaScript, Python, Rust, Tsx, TypeScript};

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

pub struct Syntax(Vec<(SupportLang, &'static [&'static str], Pattern)>);

/// One file's trees, so that several rules parse it once.
#[derive(Default)]
pub struct Trees(HashMap<SupportLang, Option<AstGrep<StrDoc<SupportLang>>>>);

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
        // Markup is a pattern for `.tsx` files alone.
        let compiled = grammars.iter().filter_map(|(grammar, endings)| {
            Some((*grammar, *endings, compile(*grammar, pattern.trim())?))
        });
        match Vec::from_iter(compiled) {
            patterns if patterns.is_empty() => Err(format!(
                "`{pattern:.200}` is not one whole piece of {wanted} code"
            )),
            patterns => Ok(Self(patterns)),
        }
    }

    fn for_file(&self, path: &str) -> Option<(SupportLang, &Pattern)> {
        let (_, ending) = path.rsplit_once('.')?;
        let found = self.0.iter().find(|(_, known, _)| known.contains(&ending));
        found.map(|(grammar, _, pattern)| (*grammar, pattern))
    }

    pub fn reads(&self, path: &str) -> bool {
        self.for_file(path).is_some()
    }

    /// Each match with its first line. None if the file cannot be parsed.
    pub fn find(&self, path: &str, text: &str, trees: &mut Trees) -> Option<Vec<(usize, String)>> {
        let (grammar, pattern) = self.for_file(path)?;
        if !text.contains(&*pattern.fixed_string()) {
            return Some(Vec::new());
        }
        let parse = || AstGrep::try_new(text, grammar).ok();
        let tree = trees.0.entry(grammar).or_insert_with(parse).as_ref()?;
        let root = tree.root();
        let found = root.find_all(pattern).map(|found| {
            let code = found.text();
            let bare = code.chars().filter(|sign| !sign.is_whitespace());
            // The end is what tells the links of a long chain of calls apart.
            (found.start_pos().line() + 1, bare.rev().take(400).collect())
        });
        Some(found.collect())
    }
}

fn compile(grammar: SupportLang, pattern: &str) -> Option<Pattern> {
    let compiled = match grammar {
        Go => go_call(pattern).or_else(|| Pattern::try_new(pattern, Go).ok()),
        _ => Pattern::try_new(pattern, grammar).ok(),
    };
    compiled.filter(|compiled| !compiled.has_error())
}

/// On its own, Go reads `fmt.Println($A)` as a conversion to a type, which matches no call.
fn go_call(pattern: &str) -> Option<Pattern> {
    const CALL: &str = "call_expression";
    let in_function = |code: &str| format!("func f() {{\n{code}\n}}\n");
    let plain = pattern.replace('$', "_");
    let tree = AstGrep::try_new(&in_function(&plain), Go).ok()?;
    let root = tree.root();
    let is_call = (root.dfs()).any(|node| node.kind() == CALL && node.text() == plain);
    is_call.then(|| Pattern::contextual(&in_function(pattern), CALL, Go).ok())?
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
    fn half_a_pattern_and_an_unknown_language_are_refused() {
        for (language, pattern) in [("rust", "foo(("), ("js", ""), ("cobol", "a")] {
            assert!(Syntax::new(language, pattern).is_err(), "{pattern}");
        }
    }
}
