//! Checks API tokens and browser sign-ins against the database, and creates them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rollcall_core::model::{MINUTE, Time};
use rollcall_core::records::Identity;

use super::secrets::{hash_secret, new_secret};
use crate::store::{Store, StoreError};

/// How long a cached identity is used without asking the database. A revoked token may therefore
/// work for this long.
const CACHE_LIFETIME: Duration = Duration::from_secs(3);

/// How long a cached identity is used while the database is down, so that an outage does not lock
/// out the people who are looking into it.
const CACHE_LIFETIME_IN_OUTAGE: Duration = Duration::from_secs(15 * 60);

/// Turns the secret that a request carries into an identity.
pub struct Authenticator {
    store: Store,
    sign_in_lifetime: Duration,
    cache: Mutex<HashMap<CacheKey, CachedIdentity>>,
}

/// The kind of secret that a request carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Credential {
    /// An API token, from the `Authorization` header.
    Token,
    /// A browser's sign-in, from its cookie.
    SignIn,
}

/// How a user proved who they are.
pub enum SignInMethod {
    /// The user gave an API token. The sign-in ends when that token is revoked.
    Token,
    /// The identity provider vouched for the user.
    Oidc,
}

/// A browser's sign-in that has just begun.
pub struct NewSignIn {
    /// The secret for the browser's cookie.
    pub secret: String,
    /// How long the sign-in lasts.
    pub lifetime: Duration,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CacheKey {
    kind: Credential,
    secret_hash: String,
}

#[derive(Clone)]
struct CachedIdentity {
    identity: Identity,
    /// When the database was last asked about this identity.
    checked_at: Instant,
    /// When this process last wrote the token's "last used" time.
    use_recorded_at: Option<Time>,
}

impl Authenticator {
    pub fn new(store: Store, sign_in_lifetime: Duration) -> Self {
        Self {
            store,
            sign_in_lifetime,
            cache: Mutex::default(),
        }
    }

    /// Returns whose secret this is, or `None` if it is unknown, revoked or expired.
    pub async fn identify(
        &self,
        kind: Credential,
        secret: &str,
    ) -> Result<Option<Identity>, StoreError> {
        let key = CacheKey {
            kind,
            secret_hash: hash_secret(secret),
        };
        let now = Time::now();
        let identity = self.find_identity(&key, now).await?;
        Ok(identity.filter(|identity| !has_expired(identity, now)))
    }

    /// Answers from the cache while its entry is fresh or the database is down, and otherwise from
    /// the database.
    async fn find_identity(
        &self,
        key: &CacheKey,
        now: Time,
    ) -> Result<Option<Identity>, StoreError> {
        let cached = self.cache.lock().get(key).cloned();
        let Some(cached) = cached else {
            return self.load_identity(key, None, now).await;
        };
        if cached.checked_at.elapsed() < CACHE_LIFETIME {
            return Ok(Some(cached.identity));
        }
        let loaded = self.load_identity(key, cached.use_recorded_at, now).await;
        if loaded.is_err() && cached.checked_at.elapsed() < CACHE_LIFETIME_IN_OUTAGE {
            return Ok(Some(cached.identity));
        }
        loaded
    }

    /// Asks the database for an identity, and puts its answer in the cache.
    async fn load_identity(
        &self,
        key: &CacheKey,
        mut use_recorded_at: Option<Time>,
        now: Time,
    ) -> Result<Option<Identity>, StoreError> {
        let checked_at = Instant::now();
        let found = match key.kind {
            Credential::Token => self.store.find_token(&key.secret_hash).await?,
            Credential::SignIn => self.store.find_sign_in(&key.secret_hash).await?,
        };

        // A busy script would otherwise cause a write every few seconds.
        let is_record_due = use_recorded_at.is_none_or(|recorded| now.since(recorded) > MINUTE);
        let is_valid = found
            .as_ref()
            .is_some_and(|identity| !has_expired(identity, now));
        if key.kind == Credential::Token && is_valid && is_record_due {
            use_recorded_at = Some(now);
            self.record_token_use(key.secret_hash.clone(), now);
        }

        let mut cache = self.cache.lock();
        cache.retain(|_, cached| cached.checked_at.elapsed() < CACHE_LIFETIME_IN_OUTAGE);
        match found.clone() {
            Some(identity) => {
                cache.insert(
                    key.clone(),
                    CachedIdentity {
                        identity,
                        checked_at,
                        use_recorded_at,
                    },
                );
            }
            None => {
                cache.remove(key);
            }
        }
        Ok(found)
    }

    /// Writes a token's "last used" time in the background. The request does not wait for the
    /// write, and is not refused if the database takes no writes.
    fn record_token_use(&self, secret_hash: String, now: Time) {
        let store = self.store.clone();
        tokio::spawn(async move { store.record_token_use(&secret_hash, now).await });
    }

    /// Signs a browser in.
    pub async fn sign_in(
        &self,
        identity: &Identity,
        method: SignInMethod,
    ) -> Result<NewSignIn, StoreError> {
        let secret = new_secret("rcs");
        let now = Time::now();
        let mut ends_at = now + self.sign_in_lifetime;
        if let Some(identity_ends_at) = identity.expires_at {
            ends_at = ends_at.min(identity_ends_at);
        }
        let token_name = match method {
            SignInMethod::Token => Some(identity.name.as_str()),
            SignInMethod::Oidc => None,
        };
        self.store
            .add_sign_in(&hash_secret(&secret), identity, ends_at, token_name)
            .await?;
        Ok(NewSignIn {
            secret,
            lifetime: ends_at.since(now),
        })
    }

    pub async fn sign_out(&self, secret: &str) -> Result<(), StoreError> {
        let key = CacheKey {
            kind: Credential::SignIn,
            secret_hash: hash_secret(secret),
        };
        self.store.remove_sign_in(&key.secret_hash).await?;
        self.cache.lock().remove(&key);
        Ok(())
    }
}

/// Makes the secret of an API token.
pub fn new_token() -> String {
    new_secret("rct")
}

/// Stores the hash of an API token. Returns false if its name is taken.
pub async fn add_token(
    store: &Store,
    identity: &Identity,
    secret: &str,
) -> Result<bool, StoreError> {
    store
        .add_token(&hash_secret(secret), identity, Time::now())
        .await
}

fn has_expired(identity: &Identity, now: Time) -> bool {
    identity
        .expires_at
        .is_some_and(|expires_at| expires_at <= now)
}
