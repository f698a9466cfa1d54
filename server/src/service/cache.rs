//! A cache for answers from AWS that is typed for its users, and untyped underneath.
//!
//! Each distinct moka cache type is slow to compile. Caches that share a key type and hide their
//! value type are all the same moka type, while each keeps its own capacity and expiry.

use std::any::Any;
use std::hash::Hash;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use moka::future::Cache;

/// A bounded cache of `Value`s. Clones share their entries.
pub struct TypedCache<Key, Value> {
    entries: Cache<Key, UntypedValue>,
    value_type: PhantomData<Value>,
}

/// When an entry is dropped, even though the cache has room for it.
pub enum Expiry {
    Never,
    /// This long after it was stored.
    AfterWrite(Duration),
}

impl<Key, Value> TypedCache<Key, Value>
where
    Key: Hash + Eq + Send + Sync + 'static,
    Value: Send + Sync + 'static,
{
    /// Makes a cache that holds at most `capacity` entries.
    pub fn new(capacity: u64, expiry: Expiry) -> Self {
        let builder = Cache::builder().max_capacity(capacity);
        let builder = match expiry {
            Expiry::Never => builder,
            Expiry::AfterWrite(lifetime) => builder.time_to_live(lifetime),
        };
        Self {
            entries: builder.build(),
            value_type: PhantomData,
        }
    }

    pub async fn get(&self, key: &Key) -> Option<Arc<Value>> {
        let entry = self.entries.get(key).await?;
        Some(entry.downcast())
    }

    pub async fn insert(&self, key: Key, value: Value) {
        self.entries.insert(key, UntypedValue::new(value)).await;
    }

    /// Returns the value for `key`, and runs `read` if there is none. Callers that ask for the same
    /// key meanwhile share that one read. An error is given to all of them, and is not stored.
    pub async fn get_or_read<Error: Send + Sync + 'static>(
        &self,
        key: Key,
        read: impl Future<Output = Result<Value, Error>> + Send + 'static,
    ) -> Result<Arc<Value>, Arc<Error>> {
        // Boxing the future lets every value type share moka's code for this call.
        let untyped_read = async move { read.await.map(UntypedValue::new) }.boxed();
        let entry = self.entries.try_get_with(key, untyped_read).await?;
        Ok(entry.downcast())
    }
}

impl<Key, Value> Clone for TypedCache<Key, Value> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            value_type: PhantomData,
        }
    }
}

/// A cached value with its type hidden.
#[derive(Clone)]
struct UntypedValue(Arc<dyn Any + Send + Sync>);

impl UntypedValue {
    fn new<Value: Send + Sync + 'static>(value: Value) -> Self {
        Self(Arc::new(value))
    }

    fn downcast<Value: Send + Sync + 'static>(self) -> Arc<Value> {
        self.0
            .downcast()
            .expect("a cache holds only its own type of value")
    }
}
