//! Why something failed: AWS's wording, classified and grouped into causes.

pub mod catalogue;
pub mod causes;
