//! The suite's `#[test]`. An attribute can only be defined in a crate of its own.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Hands the function to `register_test!` in `tests/suite/harness/runner.rs`.
#[proc_macro_attribute]
pub fn test(_arguments: TokenStream, function: TokenStream) -> TokenStream {
    let mut call: TokenStream = "register_test!".parse().unwrap();
    call.extend([TokenTree::Group(Group::new(Delimiter::Brace, function))]);
    call
}
