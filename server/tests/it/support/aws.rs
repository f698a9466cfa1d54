//! Serves the demo's simulator of AWS, counts the calls that it gets, and injects faults.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rollcall::demo::wire::{Call, ErrorAnswer};
use rollcall::demo::world::World;
use serde_json::{Value, json};

use super::network::serve_router;
use super::queue::Queue;
use super::worlds::small_world;

/// The prefix that every action has. Pass it to [`Aws::fail`] to make all calls fail.
pub const EVERY_ACTION: &str = "";

/// The name under which throttled calls are counted, besides the name of their action.
pub const THROTTLED: &str = "Throttled";

const QUEUE_CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// A simulated AWS. It goes on serving until the test ends, even if this value is dropped.
pub struct Aws {
    pub url: String,
    simulator: Arc<Mutex<Simulator>>,
}

/// A way in which calls go wrong.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Throttle,
    ServerError,
    DropConnection,
    /// Never answers.
    Hang,
    /// Never answers in this region, and answers as usual in the others.
    HangIn(&'static str),
    /// Answers with the HTML of a proxy's sign-in page.
    ProxyPage,
    ExpiredCredentials,
    Denied,
    /// Throttles the calls that come faster than this.
    RateLimit {
        per_second: u32,
    },
    /// Sends only this much of the answer, with a `Content-Length` to match.
    Truncate {
        percent: usize,
    },
    /// Answers this many more calls as a region that is not enabled would.
    InvalidToken {
        calls: usize,
    },
    /// Leaves each set's newest operation out of the list.
    OmitNewestOperation,
    /// Always offers one more page.
    EndlessPages,
}

impl Aws {
    pub async fn serve(world: World) -> Self {
        let simulator = Arc::new(Mutex::new(Simulator {
            world,
            queue: Queue::default(),
            call_counts: BTreeMap::new(),
            fault: None,
            failing_prefixes: Vec::new(),
            last_admitted: Instant::now(),
        }));
        let router = Router::new()
            .fallback(handle_call)
            .with_state(simulator.clone());
        let url = serve_router(router).await;
        Self { url, simulator }
    }

    /// Serves a [`small_world`], for a test that does not need the ids of its accounts.
    pub async fn serve_small_world(account_count: usize) -> Self {
        let (world, _) = small_world(account_count);
        Self::serve(world).await
    }

    /// Locks the organization. No call is answered while the guard lives.
    pub fn world(&self) -> MappedMutexGuard<'_, World> {
        MutexGuard::map(self.simulator.lock(), |simulator| &mut simulator.world)
    }

    /// Locks the queue of events.
    pub fn queue(&self) -> MappedMutexGuard<'_, Queue> {
        MutexGuard::map(self.simulator.lock(), |simulator| &mut simulator.queue)
    }

    /// Puts an event into the queue.
    pub fn announce(&self, event: &Value) {
        self.queue().send(event.to_string());
    }

    /// Makes every action whose name begins with `prefix` fail. This replaces any earlier fault.
    pub fn fail(&self, prefix: &'static str, fault: Fault) {
        self.fail_each(&[prefix], fault);
    }

    /// Does the same as [`Self::fail`] for several prefixes.
    pub fn fail_each(&self, prefixes: &[&'static str], fault: Fault) {
        let mut simulator = self.simulator.lock();
        simulator.fault = Some(fault);
        simulator.failing_prefixes = prefixes.to_vec();
    }

    /// Ends the fault. Calls that already hang go on hanging.
    pub fn recover(&self) {
        self.simulator.lock().fault = None;
    }

    /// Returns how often `action` has been called since the counts were last reset.
    pub fn call_count(&self, action: &str) -> usize {
        let simulator = self.simulator.lock();
        simulator.call_counts.get(action).copied().unwrap_or(0)
    }

    /// Returns the number of calls of each action, and resets the counts.
    pub fn take_call_counts(&self) -> BTreeMap<String, usize> {
        std::mem::take(&mut self.simulator.lock().call_counts)
    }

    /// Returns the number of calls of all actions together, and resets the counts.
    pub fn take_total_calls(&self) -> usize {
        self.take_call_counts().values().sum()
    }

    pub fn reset_call_counts(&self) {
        self.simulator.lock().call_counts.clear();
    }
}

/// The state that the test and the HTTP handler share.
struct Simulator {
    world: World,
    queue: Queue,
    call_counts: BTreeMap<String, usize>,
    fault: Option<Fault>,
    /// The fault applies to the actions whose names begin with one of these.
    failing_prefixes: Vec<&'static str>,
    /// When [`Fault::RateLimit`] last let a call through.
    last_admitted: Instant,
}

/// What the handler does with a call once it has released the lock.
enum Reply {
    Whole(Response),
    Truncated { response: Response, percent: usize },
    Never,
}

async fn handle_call(
    State(simulator): State<Arc<Mutex<Simulator>>>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let call = Call::parse(&headers, &body).unwrap();
    if call.service == "sqs" && simulator.lock().fault_for(&call).is_none() {
        return answer_queue_call(&simulator, &call, &body).await;
    }
    let reply = simulator.lock().reply_to(&call);
    match reply {
        Reply::Whole(response) => response,
        Reply::Truncated { response, percent } => truncate(response, percent).await,
        Reply::Never => std::future::pending().await,
    }
}

/// Answers as soon as there is a message, or the call's wait is over, or a fault has begun.
async fn answer_queue_call(simulator: &Mutex<Simulator>, call: &Call, body: &str) -> Response {
    let request: Value = serde_json::from_str(body).unwrap();
    let wait = Duration::from_secs(request["WaitTimeSeconds"].as_u64().unwrap_or(0));
    let started = Instant::now();
    while started.elapsed() < wait && !simulator.lock().has_news_for(call) {
        tokio::time::sleep(QUEUE_CHECK_INTERVAL).await;
    }

    let mut simulator = simulator.lock();
    simulator.count(&call.action);
    call.encode(Ok(simulator.queue.answer(&call.action, &request)))
}

impl Simulator {
    fn has_news_for(&self, call: &Call) -> bool {
        self.queue.has_visible_message() || self.fault_for(call).is_some()
    }

    fn reply_to(&mut self, call: &Call) -> Reply {
        self.count(&call.action);
        let Some(fault) = self.fault_for(call) else {
            return Reply::Whole(self.answer(call));
        };
        let response = match fault {
            Fault::Hang => return Reply::Never,
            Fault::HangIn(hanging_region) => {
                let (_, region) = &call.place;
                if region == hanging_region {
                    return Reply::Never;
                }
                self.answer(call)
            }
            Fault::Truncate { percent } => {
                let response = self.answer(call);
                return Reply::Truncated { response, percent };
            }
            Fault::Throttle => self.throttle(call),
            Fault::RateLimit { per_second } => self.answer_within_rate(call, per_second),
            Fault::ServerError => {
                refuse(call, StatusCode::INTERNAL_SERVER_ERROR, "InternalFailure")
            }
            Fault::ExpiredCredentials => refuse(call, StatusCode::FORBIDDEN, "ExpiredToken"),
            Fault::Denied => refuse(call, StatusCode::FORBIDDEN, "AccessDenied"),
            Fault::InvalidToken { calls: 0 } => self.answer(call),
            Fault::InvalidToken { calls } => {
                self.fault = Some(Fault::InvalidToken { calls: calls - 1 });
                refuse(call, StatusCode::FORBIDDEN, "InvalidClientTokenId")
            }
            Fault::ProxyPage => {
                Html("<html><body>Sign in to the proxy</body></html>").into_response()
            }
            Fault::DropConnection => dropped_connection(),
            Fault::OmitNewestOperation => self.answer_without_newest_operation(call),
            Fault::EndlessPages => {
                // The count of calls gives each page a token of its own.
                let next_token = self.call_counts[&call.action].to_string();
                call.encode(Ok(json!({"NextToken": next_token})))
            }
        };
        Reply::Whole(response)
    }

    fn count(&mut self, name: &str) {
        *self.call_counts.entry(name.to_owned()).or_default() += 1;
    }

    fn fault_for(&self, call: &Call) -> Option<Fault> {
        let is_affected = self
            .failing_prefixes
            .iter()
            .any(|prefix| call.action.starts_with(prefix));
        if is_affected { self.fault } else { None }
    }

    fn answer(&mut self, call: &Call) -> Response {
        call.encode(self.world.answer(call))
    }

    fn throttle(&mut self, call: &Call) -> Response {
        self.count(THROTTLED);
        refuse(call, StatusCode::BAD_REQUEST, "Throttling")
    }

    fn answer_within_rate(&mut self, call: &Call, per_second: u32) -> Response {
        let shortest_interval = Duration::from_secs(1) / per_second;
        if self.last_admitted.elapsed() < shortest_interval {
            return self.throttle(call);
        }
        self.last_admitted = Instant::now();
        self.answer(call)
    }

    fn answer_without_newest_operation(&mut self, call: &Call) -> Response {
        let mut answer = self.world.answer(call);
        if let Ok(body) = &mut answer
            && let Some(newest_first) = body["Summaries"].as_array_mut()
            && !newest_first.is_empty()
        {
            newest_first.remove(0);
        }
        call.encode(answer)
    }
}

fn refuse(call: &Call, status: StatusCode, code: &'static str) -> Response {
    call.encode(Err(ErrorAnswer::new(status, code, "Refused by the test")))
}

/// Returns a response whose body fails at once, which makes the server close the connection.
fn dropped_connection() -> Response {
    let failure: std::io::Result<String> = Err(std::io::Error::other("dropped"));
    Body::from_stream(futures::stream::iter([failure])).into_response()
}

async fn truncate(response: Response, percent: usize) -> Response {
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let kept_length = bytes.len() * percent / 100;
    Response::from_parts(head, Body::from(bytes.slice(..kept_length)))
}
