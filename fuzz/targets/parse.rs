//! Any text is a template or an error, quickly.

#![no_main]

use rollcall_fuzz::template::Template;

libfuzzer_sys::fuzz_target!(|source: &str| drop(Template::parse(source)));
