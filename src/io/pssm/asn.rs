//! ASN.1 value notation, as NCBI's programs write it: enough to find fields in a checkpoint.

use std::fmt::{self, Write as _};
use std::ops::Range;

use super::Field;
use crate::io::Source;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    /// A string, without its quotes.
    Text,
    /// An octet string, as hexadecimal digits.
    Octets,
    /// An opening brace. Its `span` is the tokens up to the closing one, which has no token.
    List,
    Comma,
}

struct Token {
    kind: Kind,
    /// Bytes of `Document::text`, or tokens for a list.
    span: Range<usize>,
    line: usize,
}

/// A whole file, as a flat list of tokens. Nothing here recurses, so no nesting is too deep.
pub(super) struct Document {
    path: String,
    text: Vec<u8>,
    tokens: Vec<Token>,
}

impl Document {
    pub(super) fn read(source: &mut Source) -> Result<Self> {
        let path = source.name().to_owned();
        let mut document = Self { path, text: Vec::new(), tokens: Vec::new() };
        let mut open_lists = Vec::new();
        // The quote that an unfinished string waits for. NCBI's programs break long ones anywhere.
        let mut quote = None;
        while source.advance()? {
            let (mut rest, line) = (source.raw_line(), source.line_number());
            while let [first, others @ ..] = rest {
                rest = match (quote, *first) {
                    (Some(_), _) => document.continue_string(rest, &mut quote),
                    (_, b' ' | b'\t') => rest.trim_ascii_start(),
                    (_, b'-') if others.starts_with(b"-") => &[],
                    (_, b'#') => &[],
                    (_, b'}') => {
                        let list: usize =
                            open_lists.pop().ok_or_else(|| source.error("stray '}'"))?;
                        document.tokens[list].span = list + 1..document.tokens.len();
                        others
                    }
                    (_, b'{') => {
                        open_lists.push(document.tokens.len());
                        document.push(Kind::List, b"", line);
                        others
                    }
                    (_, b',') => {
                        document.push(Kind::Comma, b"", line);
                        others
                    }
                    (_, b'"' | b'\'') => {
                        quote = Some(*first);
                        let kind = if *first == b'"' { Kind::Text } else { Kind::Octets };
                        document.push(kind, b"", line);
                        others
                    }
                    _ => {
                        let end = rest.iter().position(|byte| b" \t{},\"'".contains(byte));
                        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
                        if !word.iter().all(u8::is_ascii_graphic) {
                            let found = String::from_utf8_lossy(word);
                            return Err(source.error(format!("{found:.40?} is not plain ASCII")));
                        }
                        document.push(Kind::Word, word, line);
                        after
                    }
                };
            }
        }
        if quote.is_some() || !open_lists.is_empty() {
            return Err(source.error("the checkpoint ends within a value: it is cut short"));
        }
        Ok(document)
    }

    /// The lists at the top level: the values that follow each `Type ::=`.
    pub(super) fn values(&self) -> impl Iterator<Item = Value<'_>> {
        let all = Value { document: self, start: 0, end: self.tokens.len() };
        let lists = all.parts().filter(|&index| self.tokens[index].kind == Kind::List);
        lists.map(move |start| Value { start, end: self.after(start), ..all })
    }

    fn push(&mut self, kind: Kind, text: &[u8], line: usize) {
        let start = self.text.len();
        self.text.extend_from_slice(text);
        self.tokens.push(Token { kind, span: start..self.text.len(), line });
    }

    /// Adds to the last token up to its closing quote, and returns what is left of the line.
    fn continue_string<'a>(&mut self, line: &'a [u8], quote: &mut Option<u8>) -> &'a [u8] {
        let end = line.iter().position(|&byte| Some(byte) == *quote);
        let (text, rest) = match (end, end.map(|end| &line[end..])) {
            (Some(end), Some([b'"', b'"', rest @ ..])) => (&line[..=end], rest),
            (Some(end), Some([b'\'', b'H' | b'h', rest @ ..] | [_, rest @ ..])) => {
                *quote = None;
                (&line[..end], rest)
            }
            _ => (line, &[][..]),
        };
        self.text.extend_from_slice(text);
        if let Some(token) = self.tokens.last_mut() {
            token.span.end = self.text.len();
        }
        rest
    }

    /// The token after one, or after the whole list that it opens.
    fn after(&self, index: usize) -> usize {
        let token = &self.tokens[index];
        if token.kind == Kind::List { token.span.end } else { index + 1 }
    }

    fn bytes(&self, token: &Token) -> &[u8] {
        if token.kind == Kind::List { b"{" } else { &self.text[token.span.clone()] }
    }
}

/// The tokens of one item: any labels, and then a word, a string or a list. There is at least one.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    document: &'a Document,
    start: usize,
    end: usize,
}

impl<'a> Value<'a> {
    /// The items of the list that this value is, or that its labels lead to.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        let (document, last) = (self.document, self.last());
        let inside = if last.kind == Kind::List { last.span.clone() } else { 0..0 };
        let mut rest = Self { document, start: inside.start, end: inside.end };
        let is_comma = move |&index: &usize| document.tokens[index].kind == Kind::Comma;
        std::iter::from_fn(move || {
            rest.start = rest.parts().find(|index| !is_comma(index))?;
            let item = Self { end: rest.parts().find(is_comma).unwrap_or(rest.end), ..rest };
            rest.start = item.end;
            Some(item)
        })
    }

    /// The item with this first label.
    pub(super) fn get(self, label: &str) -> Option<Self> {
        self.items().find(|item| item.has_label(0, label))
    }

    pub(super) fn require(self, label: &str) -> Result<Self> {
        self.get(label).ok_or_else(|| self.error(format!("the checkpoint lacks {label}")))
    }

    /// Whether the word at some place among this value's labels and its end is `label`.
    pub(super) fn has_label(self, place: usize, label: &str) -> bool {
        let token = self.parts().nth(place).map(|index| &self.document.tokens[index]);
        token.is_some_and(|token| {
            token.kind == Kind::Word
                && self.document.bytes(token).eq_ignore_ascii_case(label.as_bytes())
        })
    }

    /// The word or string at the end, with octets decoded.
    pub(super) fn bytes(self) -> Result<Vec<u8>> {
        let bytes = self.document.bytes(self.last());
        if self.last().kind != Kind::Octets {
            return Ok(bytes.to_vec());
        }
        let digits = bytes.iter().filter(|byte| !byte.is_ascii_whitespace());
        let digits: Option<Vec<_>> = digits.map(|&byte| char::from(byte).to_digit(16)).collect();
        let digits = digits.filter(|digits| digits.len().is_multiple_of(2));
        let digits = digits.ok_or_else(|| self.error("expected pairs of hexadecimal digits"))?;
        Ok(digits.chunks(2).map(|pair| (16 * pair[0] + pair[1]) as u8).collect())
    }

    pub(super) fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// The last string or number within this value, however deep. It names a sequence in any id.
    pub(super) fn innermost(self) -> Option<Self> {
        let tokens = &self.document.tokens;
        let last = |kind| (self.start..self.end).rfind(|&index| tokens[index].kind == kind);
        let start = last(Kind::Text).or_else(|| last(Kind::Word))?;
        Some(Self { start, end: start + 1, ..self })
    }

    /// A decimal number, or `{ mantissa, 10, exponent }`.
    pub(super) fn number<T: Field>(self) -> Result<T> {
        let word = |value: Self| String::from_utf8_lossy(self.document.bytes(value.last()));
        let mut items = self.items().map(word);
        let text = match [items.next(), items.next(), items.next(), items.next()] {
            [Some(mantissa), Some(base), Some(exponent), None] if base == "10" => {
                [&mantissa, "e", &exponent].concat().into()
            }
            _ => word(self),
        };
        T::read(&text).map_err(|message| self.error(message))
    }

    pub(super) fn error(self, message: impl Into<String>) -> Error {
        let line = Some(self.document.tokens[self.start].line);
        Error::Format { path: self.document.path.clone(), line, message: message.into() }
    }

    /// The tokens at this value's own level.
    fn parts(self) -> impl Iterator<Item = usize> {
        let first = Some(self.start).filter(|&start| start < self.end);
        std::iter::successors(first, move |&index| {
            Some(self.document.after(index)).filter(|&next| next < self.end)
        })
    }

    fn last(self) -> &'a Token {
        &self.document.tokens[self.parts().last().unwrap_or(self.start)]
    }
}

/// Shows a finite number as `{ mantissa, 10, exponent }`, in the fewest digits that read back as it.
pub(super) struct Real(pub(super) f64);

impl fmt::Display for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 {
            return f.write_str("{ 0, 10, 0 }");
        }
        let mut scientific = String::with_capacity(32);
        write!(scientific, "{:e}", self.0)?;
        let (mantissa, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = exponent.parse::<i32>().map_err(|_| fmt::Error)? - fraction.len() as i32;
        let mut digits = itoa::Buffer::new();
        let parts = ["{ ", whole, fraction, ", 10, ", digits.format(exponent), " }"];
        parts.iter().try_for_each(|part| f.write_str(part))
    }
}

/// Shows a text as a string. Only printable ASCII is allowed there, so `_` stands for the rest.
pub(super) struct Visible<'a>(pub(super) &'a str);

impl fmt::Display for Visible<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.replace(|c| !matches!(c, ' '..='~'), "_").replace('"', "\"\"");
        write!(f, "\"{text}\"")
    }
}

/// Shows any text exactly, as an octet string.
pub(super) struct Octets<'a>(pub(super) &'a str);

impl fmt::Display for Octets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('\'')?;
        self.0.bytes().try_for_each(|byte| write!(f, "{byte:02X}"))?;
        f.write_str("'H")
    }
}
