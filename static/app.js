// What the console adds when JavaScript is on: live updates, copy buttons and the "/" shortcut.
"use strict";

/** @type {{ morph(shown: Element, fresh: Element, options: object): void }} */
const idiomorph = /** @type {any} */ (window).Idiomorph;

/** The page updates at least this often, so that relative times stay true. */
const MAX_UPDATE_INTERVAL_MS = 30_000;
const RECONNECT_AFTER_MS = 1_000;
/** A server with too many streams ends a new one at once. Each attempt then brings one update. */
const RECONNECT_IF_BUSY_AFTER_MS = 15_000;

/**
 * The stream on which the server announces that something has changed.
 * @type {EventSource | undefined}
 */
let stream;
/** The page's first arrangement. Updates keep to it, so that nothing moves under the reader. */
const initialView = document.querySelector("[data-view]")?.getAttribute("data-view") ?? "";
let isUpdating = false;
let isUpdateNeeded = false;

/** @param {boolean} isOffline */
function showOffline(isOffline) {
  document.getElementById("offline")?.toggleAttribute("hidden", !isOffline);
}

/** These keep an update from changing what the reader has unfolded, typed or just copied. */
const morphCallbacks = {
  /** @type {(name: string) => boolean} */
  beforeAttributeUpdated: (name) => name !== "open",
  /** @type {(shown: Node, fresh: Node) => boolean} */
  beforeNodeMorphed: (shown, fresh) =>
    ![shown, fresh].every((node) => node instanceof Element && node.matches("[data-keep], [data-copy]")),
};

/**
 * Morphs each `data-live` element into its version in a fresh copy of the page.
 * @param {Document} page
 */
function morphInto(page) {
  for (const shown of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh) idiomorph.morph(shown, fresh, { callbacks: morphCallbacks });
  }
}

/**
 * Changes the page. If a set's grid is on the screen, this then scrolls so that the grid is where
 * it was, because the sections above it come and go during a rollout.
 * @param {() => void} changePage
 */
function keepingGridInPlace(changePage) {
  const before = document.getElementById("grid")?.getBoundingClientRect();
  changePage();
  const after = document.getElementById("grid")?.getBoundingClientRect();
  const wasOnScreen = before && before.top < innerHeight && before.bottom > 0;
  if (wasOnScreen && after && scrollY > 0) scrollBy(0, after.top - before.top);
}

/**
 * Fetches the page again, and updates what is shown. A call that comes during an update makes that
 * update fetch once more, so that only one runs at a time.
 */
async function updatePage() {
  isUpdateNeeded = true;
  if (isUpdating || document.hidden) return;
  isUpdating = true;
  try {
    while (isUpdateNeeded) {
      isUpdateNeeded = false;
      const response = await fetch(location.href, { headers: { "Rollcall-View": initialView } });
      // The sign-in has ended, or what the page was about has gone.
      if (response.redirected || response.status === 404) return location.reload();
      // A form that was refused is shown at an address that cannot be fetched.
      if (response.status === 405) return;
      if (!response.ok) return showOffline(true);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      keepingGridInPlace(() => morphInto(page));
      if (stream?.readyState === EventSource.OPEN) showOffline(false);
    }
  } catch {
    showOffline(true);
  } finally {
    isUpdating = false;
  }
}

/**
 * Opens the event stream, in place of any earlier one. A hidden tab holds no stream, since a
 * browser allows only six connections to one server.
 */
function connect() {
  stream?.close();
  if (document.hidden) return;
  const newStream = (stream = new EventSource("/events"));
  let wasOpen = false;
  let reconnectDelay = RECONNECT_AFTER_MS;
  newStream.addEventListener("busy", () => (reconnectDelay = RECONNECT_IF_BUSY_AFTER_MS));
  newStream.onmessage = updatePage;
  newStream.onopen = () => {
    wasOpen = true;
    void updatePage();
  };
  // The server ends every stream after a while, so the connection counts as lost only if a stream
  // never opened.
  newStream.onerror = () => {
    newStream.close();
    if (!wasOpen) {
      showOffline(true);
      void updatePage();
    }
    setTimeout(() => stream === newStream && connect(), reconnectDelay);
  };
}

/**
 * Copies the command beside a button to the clipboard, or selects it if that is not allowed.
 * @param {HTMLElement} button
 */
async function copyCommand(button) {
  const code = button.parentElement?.querySelector("code");
  if (!code) return;
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Browsers give the clipboard only to https and localhost.
    getSelection()?.selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.matches("[data-copy]")) void copyCommand(target);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});

// After Back, a browser restores what was chosen last in a form, although the page shows the result
// of the earlier choice. Resetting the form makes the two agree.
addEventListener("pageshow", () => {
  for (const form of document.forms) {
    if (form.method === "get") form.reset();
  }
});

document.addEventListener("visibilitychange", connect);
setInterval(updatePage, MAX_UPDATE_INTERVAL_MS);
connect();
