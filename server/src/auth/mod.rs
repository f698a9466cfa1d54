//! Finds out who is making a request: from an API token, a browser sign-in, or an OIDC provider.

mod authenticator;
mod claims;
mod oidc;
mod roles;
mod secrets;

pub use authenticator::{Authenticator, Credential, SignInMethod, add_token, new_token};
pub use oidc::{Attempt, Oidc, OidcError, OidcSettings};
pub use roles::{Grant, RoleMap};
