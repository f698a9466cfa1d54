//! Rebuilds when an embedded folder gains or loses a file, which the embedding macros cannot see.

fn main() {
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed=static");
}
