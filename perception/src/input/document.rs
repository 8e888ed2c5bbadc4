//! A calibration's keys and values, whether it was saved as YAML, JSON or XML.

use roxmltree::{Document, Node, ParsingOptions};
use yaml_rust2::{Yaml, YamlLoader};

/// Many times what a calibration has. It also bounds how deep the parser recurses.
const MOST_XML_NODES: u32 = 2000;

pub fn parse(text: &str) -> Result<Yaml, String> {
    if text.trim_start().starts_with('<') {
        let options = ParsingOptions { nodes_limit: MOST_XML_NODES, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text.trim_start(), options);
        return Ok(from_xml(document.map_err(|error| format!("it is not XML ({error})"))?.root_element()));
    }
    // OpenCV's `%YAML:1.0` and its comments in JSON are not YAML, and old versions leave out the space after a colon.
    let is_foreign = |line: &str| line.starts_with('%') || line.trim_start().starts_with("//");
    let lines: Vec<_> = text.lines().map(|line| if is_foreign(line) { "" } else { line }).collect();
    let text = lines.join("\n").replace(":[", ": [");
    // Aliases of aliases can fill memory, and no calibration tool nests them.
    if text.matches('*').count() > 8 && text.matches('&').count() > 2 {
        return Err("it has too many YAML aliases".into());
    }
    let documents = YamlLoader::load_from_str(&text).map_err(|error| format!("it is not YAML or JSON ({error})"))?;
    documents.into_iter().find(Yaml::is_hash).ok_or_else(|| "it has no keys".into())
}

/// In OpenCV's XML an element holds other elements, or values with spaces between them.
fn from_xml(element: Node) -> Yaml {
    if element.children().any(|child| child.is_element()) {
        let entry = |child: Node| (Yaml::String(child.tag_name().name().into()), from_xml(child));
        return Yaml::Hash(element.children().filter(Node::is_element).map(entry).collect());
    }
    let text: String = element.children().filter(Node::is_text).filter_map(|child| child.text()).collect();
    let mut values: Vec<_> = text.split_whitespace().map(|word| Yaml::from_str(word.trim_matches('"'))).collect();
    if values.len() == 1 { values.remove(0) } else { Yaml::Array(values) }
}

pub fn number(value: &Yaml) -> Option<f64> {
    let quoted = || value.as_str()?.trim().parse().ok();
    value.as_f64().or(value.as_i64().map(|whole| whole as f64)).or_else(quoted).filter(|number| number.is_finite())
}

/// A list, a list of rows, or a matrix with its `data`.
pub fn numbers(value: &Yaml) -> Option<Vec<f64>> {
    let items = value.as_vec().or(value["data"].as_vec())?;
    items.iter().flat_map(|item| item.as_vec().map_or(std::slice::from_ref(item), Vec::as_slice)).map(number).collect()
}
