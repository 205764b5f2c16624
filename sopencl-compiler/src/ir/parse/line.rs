//! Cuts a line of text into tokens, and hands them out one at a time.

use crate::ir::syntax::{continues_name, starts_name};
use crate::{Error, ErrorKind, Result, Site};
use std::collections::VecDeque;
use std::fmt;

const MARKS: [&str; 11] = ["..", ":", ",", "=", "(", ")", "[", "]", ";", "&", "#"];

/// A keyword, a name or a quoted text, and what follows its dot: `sum.10` has the suffix `10`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Label {
    pub name: String,
    pub suffix: Option<String>,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.suffix.iter().try_for_each(|suffix| write!(f, ".{suffix}"))
    }
}

enum Token {
    Label(Label),
    Number(u64),
    Mark(&'static str),
}

impl Token {
    fn is(&self, text: &str) -> bool {
        match self {
            Self::Label(label) => label.suffix.is_none() && label.name == text,
            Self::Mark(mark) => *mark == text,
            Self::Number(_) => false,
        }
    }
}

/// What is left to read of a line.
pub struct Line {
    pub site: Site,
    /// How many steps of two spaces it is indented by.
    pub depth: usize,
    tokens: VecDeque<Token>,
}

impl Line {
    /// Gives nothing for a blank line or a comment.
    pub fn new(site: Site, text: &str) -> Result<Option<Self>> {
        let indent = text.len() - text.trim_start().len();
        let mut line = Self { site, depth: indent / 2, tokens: VecDeque::new() };
        let mut rest = text.trim_start();
        while !rest.is_empty() && !rest.starts_with("//") {
            let token = token(&mut rest).map_err(|message| line.error(message))?;
            line.tokens.push_back(token);
            rest = rest.trim_start();
        }
        if line.tokens.is_empty() {
            return Ok(None);
        }
        if text[..indent] != "  ".repeat(line.depth) {
            return Err(line.error("indent by two spaces for each block"));
        }
        Ok(Some(line))
    }

    pub fn error(&self, message: impl fmt::Display) -> Error {
        Error::at(ErrorKind::Unsupported, self.site, message)
    }

    /// The error that the next token is not `wanted`.
    pub fn expected(&self, wanted: impl fmt::Display) -> Error {
        let found = match self.tokens.front() {
            Some(Token::Label(label)) => format!("`{label}`"),
            Some(Token::Number(number)) => format!("`{number}`"),
            Some(Token::Mark(mark)) => format!("`{mark}`"),
            None => "the end of the line".into(),
        };
        self.error(format_args!("expected {wanted}, found {found}"))
    }

    /// Whether a definition such as `sum:32` is next. Its name may be that of a keyword.
    pub fn is_at_definition(&self) -> bool {
        self.tokens.get(1).is_some_and(|token| token.is(":"))
    }

    pub fn is_at_number(&self) -> bool {
        matches!(self.tokens.front(), Some(Token::Number(_)))
    }

    /// Whether this keyword or mark is next.
    pub fn is_at(&self, text: &str) -> bool {
        self.tokens.front().is_some_and(|token| token.is(text))
    }

    /// Takes this keyword or mark, if it is next.
    pub fn accept(&mut self, text: &str) -> bool {
        self.tokens.pop_front_if(|token| token.is(text)).is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(format_args!("`{text}`"))) }
    }

    /// `what` describes the label, for the error that there is none.
    pub fn label(&mut self, what: &str) -> Result<Label> {
        match self.tokens.pop_front_if(|token| matches!(token, Token::Label(_))) {
            Some(Token::Label(label)) => Ok(label),
            _ => Err(self.expected(what)),
        }
    }

    pub fn number<N: TryFrom<u64>>(&mut self) -> Result<N> {
        let Some(&Token::Number(number)) = self.tokens.front() else { return Err(self.expected("a number")) };
        self.tokens.pop_front();
        N::try_from(number).map_err(|_| self.error(format_args!("{number} is too large here")))
    }

    pub fn width(&mut self) -> Result<u32> {
        match self.number()? {
            width @ 1..=64 => Ok(width),
            width => Err(self.error(format_args!("a word has 1 to 64 bits, not {width}"))),
        }
    }

    /// Fails unless `bits` is a word of `width` bits.
    pub fn check_fit(&self, bits: u64, width: u32) -> Result<()> {
        if bits <= hdl_lib::mask(width) {
            return Ok(());
        }
        Err(self.error(format_args!("{bits} does not fit in {width} bits")))
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Fails if anything is left.
    pub fn end(&self) -> Result<()> {
        if self.tokens.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }
}

/// Takes the first token off `rest`.
fn token(rest: &mut &str) -> std::result::Result<Token, String> {
    if let Some(mark) = MARKS.into_iter().find(|&mark| rest.starts_with(mark)) {
        *rest = &rest[mark.len()..];
        return Ok(Token::Mark(mark));
    }
    if rest.starts_with(|first: char| first.is_ascii_digit()) {
        let digits = take_while(rest, char::is_alphanumeric);
        let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
        return number.map(Token::Number).map_err(|_| format!("`{digits}` is no number of at most 64 bits"));
    }
    let name = match rest.chars().next().unwrap_or_default() {
        '"' => quoted(rest).ok_or("this text has no closing quote, or an escape that Rust does not write")?,
        first if starts_name(first) => take_while(rest, continues_name).into(),
        other => return Err(format!("unexpected {other:?}")),
    };
    let suffix = rest.strip_prefix('.').filter(|after| after.starts_with(char::is_alphanumeric)).map(|after| {
        *rest = after;
        take_while(rest, char::is_alphanumeric).into()
    });
    Ok(Token::Label(Label { name, suffix }))
}

fn take_while<'t>(rest: &mut &'t str, test: fn(char) -> bool) -> &'t str {
    let (taken, after) = rest.split_at(rest.find(|letter| !test(letter)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

/// Takes a string off `rest`, as `{:?}` writes one.
fn quoted(rest: &mut &str) -> Option<String> {
    let mut letters = rest.strip_prefix('"')?.chars();
    let mut text = String::new();
    loop {
        text.push(match letters.next()? {
            '"' => break,
            '\\' => match letters.next()? {
                '0' => '\0',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let (hex, after) = letters.as_str().strip_prefix('{')?.split_once('}')?;
                    letters = after.chars();
                    char::from_u32(u32::from_str_radix(hex, 16).ok()?)?
                }
                itself @ ('"' | '\'' | '\\') => itself,
                _ => return None,
            },
            letter => letter,
        });
    }
    *rest = letters.as_str();
    Some(text)
}
