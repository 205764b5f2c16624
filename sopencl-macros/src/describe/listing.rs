//! A function's text as the user wrote it, for the report.

use super::site;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Block, Signature};

/// A `Listing` literal. Stable Rust gives only the text of a single token or group, so they are put together here.
pub fn listing(signature: &Signature, body: &Block) -> TokenStream {
    let name = signature.ident.unraw().to_string();
    let start = site(signature.fn_token.span);
    let text = if proc_macro::is_available() { text(signature, body) } else { String::new() };
    quote!(Listing { name: #name, start: #start, text: #text })
}

fn text(signature: &Signature, body: &Block) -> String {
    let (first, braces) = (signature.fn_token.span.unwrap(), body.brace_token.span.join().unwrap());
    let indent = body.brace_token.span.close().unwrap().column().min(first.column()).saturating_sub(1);
    let mut text = String::new();
    let mut at = (first.line(), first.column());
    let spans = signature.to_token_stream().into_iter().map(|token| token.span().unwrap());
    for span in spans.filter(|span| span.line() <= braces.line()).chain([braces]) {
        // A token that a macro brought in lies elsewhere.
        let follows = span.file() == first.file() && (span.line(), span.column()) >= at;
        let Some(piece) = span.source_text().filter(|_| follows) else { continue };
        let column = if span.line() == at.0 { at.1 } else { 1 };
        text += &("\n".repeat(span.line() - at.0) + &" ".repeat(span.column() - column) + &piece);
        at = (span.end().line(), span.end().column());
    }
    text.replace(&format!("\n{}", " ".repeat(indent)), "\n")
}
