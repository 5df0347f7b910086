//! The links, pictures and styles within AsciiDoc's lines, as edits that make them markdown.

use std::collections::HashMap;

use asciidoc_parser::HasSpan;
use asciidoc_parser::blocks::{Block, BlockSelector, FindBlocks, IsBlock, TableCellContent};
use asciidoc_parser::inlines::{InlineNode, Ref, StyleVariant, Styled};

use super::{Texts, rows};
use crate::adr::markup::link;
use crate::splice::{Edit, at};

/// With these, attributes cannot multiply a file's size.
const MAX_EXPANSIONS: usize = 1_000;
const MAX_ATTRIBUTE_BYTES: usize = 1_000;

/// In the order of their places.
pub fn edits<'a>(
    texts: Texts,
    document: &'a asciidoc_parser::Document<'a>,
    attributes: &HashMap<&str, &str>,
) -> Vec<Edit> {
    let mut nodes = Vec::new();
    for block in document.find_blocks(&BlockSelector::new().traverse_documents(true)) {
        nodes.extend(block.inlines().unwrap_or_default());
        if let Block::Table(table) = block {
            for cell in rows(table).flat_map(|row| row.cells()) {
                if let TableCellContent::Simple(content) = cell.content() {
                    nodes.extend(content.inlines());
                }
            }
        }
    }

    let mut edits = expansions(texts.prepared, attributes);
    while let Some(node) = nodes.pop() {
        let Some(span) = texts.place_of(node.span()) else {
            continue;
        };
        let source = at(texts.prepared, &span);
        let markdown = match node {
            InlineNode::Ref(reference) => as_link(reference, source),
            InlineNode::Image(image) if source.starts_with("image:") => {
                Some(format!("![]({})", image.target))
            }
            InlineNode::LineBreak { .. } if source.trim() == "+" => Some("  ".to_owned()),
            InlineNode::Styled(styled) => without_role(styled, source).or_else(|| {
                nodes.extend(&styled.children);
                None
            }),
            _ => None,
        };
        edits.extend(markdown.map(|text| Edit { span, text }));
    }
    edits.sort_by_key(|edit| edit.span.start);
    edits
}

fn expansions(text: &str, attributes: &HashMap<&str, &str>) -> Vec<Edit> {
    let expansion = |(start, _): (usize, &str)| {
        let rest = text.get(start + 1..)?;
        let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "-_".contains(c));
        let name = rest
            .strip_suffix(after)
            .filter(|_| after.starts_with('}'))?;
        let value = attributes.get(name)?;
        (value.len() <= MAX_ATTRIBUTE_BYTES).then(|| Edit {
            span: start..start + name.len() + "{}".len(),
            text: (*value).to_owned(),
        })
    };
    let found = text.match_indices('{').filter_map(expansion);
    found.take(MAX_EXPANSIONS).collect()
}

/// `None` for a bare address, which markdown writes the same.
fn as_link(reference: &Ref, source: &str) -> Option<String> {
    let label = match source.strip_suffix(">>") {
        Some(inside) => inside.split_once(',').map_or("", |(_, label)| label),
        None => source.strip_suffix(']')?.split_once('[')?.1,
    };
    let target = &*reference.target;
    // Antora writes a module's name before the page.
    let is_local = !target.contains("//") && !target.starts_with("mailto:");
    let page = target.rsplit(':').next().filter(|_| is_local);
    let target = page.unwrap_or(target).replace("%20", " ");
    (!source.contains('{')).then(|| link(label.trim().trim_end_matches('^'), &target))
}

/// The words of `[.line-through]#words#`, and of other roles, which markdown has no place for.
fn without_role(styled: &Styled, source: &str) -> Option<String> {
    let (role, marked) = source.strip_prefix('[')?.split_once(']')?;
    let words = marked.trim_matches(['#', '*']);
    let is_plain = matches!(styled.variant, StyleVariant::Mark | StyleVariant::Unquoted);
    match role.ends_with("line-through") {
        true => Some(format!("~~{words}~~")),
        false => is_plain.then(|| words.to_owned()),
    }
}
