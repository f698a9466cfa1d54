//! Drives a headless Chromium through chromedriver.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::app::App;
use super::assertions::assert_empty;
use super::json::{array, text};
use super::network::{free_port, http_client};
use super::process::{ChildProcess, is_root};
use super::wait::wait_until;

pub const DESKTOP_WIDTH: u32 = 1280;
pub const PHONE_WIDTH: u32 = 390;

/// Where `npm ci` installs axe, the accessibility checker.
const AXE_PATH: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/node_modules/axe-core/axe.min.js"
);

/// Opens the page's first collapsed section, so that axe checks one of those too. Then lists what
/// axe finds serious, and whether the page is wider than the screen.
const FIND_PROBLEMS_SCRIPT: &str = "
    document.querySelector('details')?.setAttribute('open', '');
    const isTooWide = document.documentElement.scrollWidth > innerWidth;
    const overflow = isTooWide ? ['wider than the screen'] : [];
    return axe.run({resultTypes: ['violations']}).then(({violations}) => {
        const serious = violations
            .filter(violation => ['serious', 'critical'].includes(violation.impact))
            .map(violation => violation.id + ' ' + violation.nodes[0].html.slice(0, 120));
        return overflow.concat(serious);
    })";

const PAGE_TEXT_SCRIPT: &str = r"return document.body.innerText.replace(/\s+/g, ' ')";

/// A browser with a fresh profile. It dereferences to the WebDriver client.
pub struct Browser {
    client: Client,
    /// The URL of this session at the driver, for the commands that the client does not have.
    session_url: String,
    driver_port: u16,
    _driver: ChildProcess,
    _profile: TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        let driver_port = free_port();
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("chromedriver");
        command.arg(format!("--port={driver_port}"));
        let driver = ChildProcess::start_server(command, driver_port).await;

        let driver_url = format!("http://127.0.0.1:{driver_port}");
        let capabilities = json!({
            "goog:chromeOptions": {"args": chromium_flags(profile.path())},
            "goog:loggingPrefs": {"browser": "WARNING"},
        });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities.as_object().unwrap().clone());
        let client = builder.connect(&driver_url).await.unwrap();
        let session_id = client.session_id().await.unwrap().unwrap();
        Self {
            client,
            session_url: format!("{driver_url}/session/{session_id}"),
            driver_port,
            _driver: driver,
            _profile: profile,
        }
    }

    /// Opens the page of `app` at `path`.
    pub async fn open(&self, app: &App, path: &str) {
        self.goto(&format!("{}{path}", app.url)).await.unwrap();
    }

    /// Clicks the first link, button or summary whose text contains `label`.
    pub async fn click(&self, label: &str) {
        let clickable = "self::a or self::button or self::summary";
        let xpath = format!("//*[{clickable}][contains(normalize-space(.), '{label}')]");
        // A live update may replace the element at any moment, so a failed click is tried again.
        wait_until(&format!("{label} can be clicked"), async || {
            match self.find(Locator::XPath(&xpath)).await {
                Ok(element) => element.click().await.is_ok(),
                Err(_) => false,
            }
        })
        .await;
    }

    /// Types `keys` into the first element that matches the CSS selector.
    pub async fn type_into(&self, selector: &str, keys: &str) {
        let element = self.find(Locator::Css(selector)).await.unwrap();
        element.send_keys(keys).await.unwrap();
    }

    /// Types `keys` into the element that has the focus.
    pub async fn press(&self, keys: &str) {
        let element = self.active_element().await.unwrap();
        element.send_keys(keys).await.unwrap();
    }

    /// Runs JavaScript in the page, and returns what it returns.
    pub async fn run_script(&self, source: &str) -> Value {
        self.execute(source, Vec::new()).await.unwrap()
    }

    /// Does the same as [`Self::run_script`], but returns null if the script fails, as it may while
    /// a page is loading.
    pub async fn try_script(&self, source: &str) -> Value {
        self.execute(source, Vec::new()).await.unwrap_or_default()
    }

    /// Waits until the page shows `phrase`. Any run of white space counts as one space.
    pub async fn wait_for_text(&self, phrase: &str) {
        wait_until(&format!("the page says {phrase:?}"), async || {
            let shown = self.execute(PAGE_TEXT_SCRIPT, Vec::new()).await;
            shown.is_ok_and(|shown| text(&shown).contains(phrase))
        })
        .await;
    }

    /// Returns the text of the first element that matches the CSS selector. Any run of white space
    /// counts as one space.
    pub async fn text_of(&self, selector: &str) -> String {
        let element = self.find(Locator::Css(selector)).await.unwrap();
        let shown = element.text().await.unwrap();
        shown.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Asserts that axe finds nothing serious on the open page, in either theme.
    pub async fn assert_accessible(&self) {
        for theme in ["dark", "light"] {
            self.emulate(theme, DESKTOP_WIDTH).await;
            assert_empty(&self.accessibility_problems().await);
        }
    }

    /// Emulates a screen of this width whose user prefers the theme `light` or `dark`.
    pub async fn emulate(&self, theme: &str, width: u32) {
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": theme}]});
        self.send_devtools_command("Emulation.setEmulatedMedia", media)
            .await;
        let screen =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.send_devtools_command("Emulation.setDeviceMetricsOverride", screen)
            .await;
    }

    pub async fn disable_javascript(&self) {
        let parameters = json!({"value": true});
        self.send_devtools_command("Emulation.setScriptExecutionDisabled", parameters)
            .await;
    }

    /// Lists what axe finds serious on the page, and whether the page is wider than the screen.
    pub async fn accessibility_problems(&self) -> Vec<String> {
        let axe = std::fs::read_to_string(AXE_PATH).unwrap();
        let problems = self
            .run_script(&format!("{axe};{FIND_PROBLEMS_SCRIPT}"))
            .await;
        serde_json::from_value(problems).unwrap()
    }

    /// Returns the errors and warnings that the browser has logged since the last call. They
    /// include violations of the Content-Security-Policy.
    pub async fn take_logged_errors(&self) -> Vec<Value> {
        let log = self
            .post_to_driver("se/log", json!({"type": "browser"}))
            .await;
        array(&log["value"]).to_vec()
    }

    async fn send_devtools_command(&self, command: &str, parameters: Value) {
        let body = json!({"cmd": command, "params": parameters});
        self.post_to_driver("goog/cdp/execute", body).await;
    }

    async fn post_to_driver(&self, path: &str, body: Value) -> Value {
        let url = format!("{}/{path}", self.session_url);
        let response = http_client().post(url).json(&body).send().await.unwrap();
        response.error_for_status().unwrap().json().await.unwrap()
    }
}

impl Deref for Browser {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Browser {
    /// Asks the driver to quit, because killing it would leave Chromium running.
    fn drop(&mut self) {
        // `drop` cannot await, so this speaks HTTP over a blocking socket. Errors are ignored,
        // because the driver is killed afterwards in any case.
        if let Ok(mut driver) = TcpStream::connect(("127.0.0.1", self.driver_port)) {
            let _ = driver.write_all(b"GET /shutdown HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n");
            let _ = driver.read(&mut [0; 64]);
        }
    }
}

/// Returns the keys that type `text` and then press Enter.
pub fn with_enter(text: &str) -> String {
    format!("{text}{}", char::from(Key::Enter))
}

fn chromium_flags(profile: &Path) -> Vec<String> {
    let profile_flag = format!("--user-data-dir={}", profile.display());
    let mut flags = vec![
        "--headless",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--window-size=1360,900",
        "--no-proxy-server",
        &profile_flag,
        // No name resolves, so no request of a page or of the browser itself leaves the machine.
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--disable-background-networking",
        "--disable-component-update",
    ];
    if is_root() {
        // Chromium's sandbox does not run as root.
        flags.push("--no-sandbox");
    }
    flags.into_iter().map(str::to_owned).collect()
}
