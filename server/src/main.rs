//! The `rollcall` command.

// A pass makes millions of short-lived strings on several threads, which the system's allocator is slow to return.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rollcall::main()
}
