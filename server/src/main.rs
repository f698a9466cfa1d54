mod assess;
mod model;

fn main() {}
