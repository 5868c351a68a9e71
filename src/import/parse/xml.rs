//! A small XML document as a tree.

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::delimited;
use crate::base::limits::{self, Exceeded};
use crate::base::memory::MemoryLimit;
use crate::import::error::Result;

/// What an element takes, with its name and the spare room in its list of children.
const ELEMENT_BYTES: u64 = 512;

#[derive(Debug, Default)]
pub struct Element {
    pub name: String,
    pub text: String,
    /// The file ends inside it.
    pub is_cut: bool,
    attributes: Vec<(String, String)>,
    children: Vec<Element>,
}

impl Element {
    fn new(tag: &BytesStart<'_>) -> Self {
        let mut attributes = tag.attributes();
        let attributes =
            attributes.with_checks(false).flatten().map(|it| (it.key.as_ref().to_owned(), unescaped(&it.value)));
        Self { name: tag.name().as_ref().to_owned(), attributes: attributes.collect(), ..Self::default() }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| attribute.1.as_str())
    }

    pub fn children<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The first element at a path such as `what/size`.
    pub fn find(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| element.children(name).next())
    }

    /// The trimmed text at `path`, unless there is none.
    pub fn text_of(&self, path: &str) -> Option<&str> {
        Some(self.find(path)?.text.trim()).filter(|text| !text.is_empty())
    }
}

/// The root element. A document that is cut short gives what it has, with [`Element::is_cut`] set.
pub fn parse(source: &str) -> Result<Element> {
    let mut reader = quick_xml::Reader::from_str(source);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut open: Vec<Element> = Vec::new();
    let (limit, mut elements) = (MemoryLimit::for_items_of(ELEMENT_BYTES), 0);
    loop {
        let event = reader.read_event();
        let at = reader.buffer_position() as usize;
        let piece = match event {
            Ok(Event::Start(tag)) => {
                open.push(Element::new(&tag));
                elements += 1;
                limit.check(elements)?;
                Exceeded::XmlDepth.check(open.len(), limits::XML_DEPTH)?;
                continue;
            }
            Ok(Event::End(_)) => {
                match (open.pop(), open.last_mut()) {
                    (Some(element), Some(parent)) => parent.children.push(element),
                    (root, _) => return Ok(root.unwrap_or_default()),
                }
                continue;
            }
            Ok(Event::Text(piece)) => piece.to_string(),
            Ok(Event::CData(piece)) => piece.to_string(),
            Ok(Event::GeneralRef(name)) => unescaped(&format!("&{};", &*name)),
            Ok(Event::Eof) | Err(quick_xml::Error::Syntax(_)) => return Ok(close_all(open)),
            Ok(_) => continue,
            Err(error) => return Err(delimited::error_at(source, at, format_args!("the XML is damaged: {error}"))),
        };
        if let Some(element) = open.last_mut() {
            element.text += &piece;
        }
    }
}

fn close_all(open: Vec<Element>) -> Element {
    let cut = open.into_iter().rev().map(|element| Element { is_cut: true, ..element });
    let root = cut.reduce(|child, mut parent| {
        parent.children.push(child);
        parent
    });
    root.unwrap_or_else(|| Element { is_cut: true, ..Element::default() })
}

fn unescaped(text: &str) -> String {
    unescape(text).map_or_else(|_| text.to_owned(), std::borrow::Cow::into_owned)
}
