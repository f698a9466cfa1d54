// What the console adds when JavaScript is on: live updates, copy buttons and the "/" shortcut.
"use strict";

/** @type {{ morph(shown: Element, fresh: Element, options: object): void }} */
const morpher = /** @type {any} */ (window).Idiomorph;

/** Keeps relative times true on a page where nothing else changes. */
const AT_LEAST_EVERY_MS = 30_000;
const RECONNECT_AFTER_MS = 1_000;
/** When the server has too many streams, each try brings one update instead. */
const RECONNECT_IF_BUSY_AFTER_MS = 15_000;

/** @type {EventSource | undefined} */
let stream;
/** How the page was first arranged. The server keeps to that, so that nothing moves under the reader. */
const view = document.querySelector("[data-view]")?.getAttribute("data-view") ?? "";
let isUpdating = false;
let isStale = false;

/** @param {boolean} isOffline */
function showOffline(isOffline) {
  document.getElementById("offline")?.toggleAttribute("hidden", !isOffline);
}

/** What the reader has opened, typed or just copied stays as it is. */
const callbacks = {
  /** @type {(name: string) => boolean} */
  beforeAttributeUpdated: (name) => name !== "open",
  /** @type {(shown: Node, fresh: Node) => boolean} */
  beforeNodeMorphed: (shown, fresh) =>
    ![shown, fresh].every((node) => node instanceof Element && node.matches("[data-keep], [data-copy]")),
};

async function update() {
  isStale = true;
  if (isUpdating || document.hidden) return;
  isUpdating = true;
  try {
    while (isStale) {
      isStale = false;
      const response = await fetch(location.href, { headers: { "Rollcall-View": view } });
      // The sign-in has ended, or what the page was about has gone.
      if (response.redirected || response.status === 404) return location.reload();
      // A form that was refused is shown at an address that cannot be fetched.
      if (response.status === 405) return;
      if (!response.ok) return showOffline(true);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const shown of document.querySelectorAll("[data-live]")) {
        const fresh = page.getElementById(shown.id);
        if (fresh) morpher.morph(shown, fresh, { callbacks });
      }
      if (stream?.readyState === EventSource.OPEN) showOffline(false);
    }
  } catch {
    showOffline(true);
  } finally {
    isUpdating = false;
  }
}

/** A hidden tab holds no stream, since a browser allows only six connections to one server. */
function connect() {
  stream?.close();
  if (document.hidden) return;
  const opened = (stream = new EventSource("/events"));
  let wasOpen = false;
  let pause = RECONNECT_AFTER_MS;
  opened.addEventListener("busy", () => (pause = RECONNECT_IF_BUSY_AFTER_MS));
  opened.onmessage = update;
  opened.onopen = () => {
    wasOpen = true;
    void update();
  };
  // The server ends every stream after a while, so only a failure to connect again is a lost connection.
  opened.onerror = () => {
    opened.close();
    if (!wasOpen) {
      showOffline(true);
      void update();
    }
    setTimeout(() => stream === opened && connect(), pause);
  };
}

/** @param {HTMLElement} button */
async function copy(button) {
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
  if (target instanceof HTMLElement && target.matches("[data-copy]")) void copy(target);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});

// After Back, a browser would show the filter that was chosen last above the rows of the one before.
addEventListener("pageshow", () => document.forms.namedItem("filters")?.reset());

document.addEventListener("visibilitychange", connect);
setInterval(update, AT_LEAST_EVERY_MS);
connect();
