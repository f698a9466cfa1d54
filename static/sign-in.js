// A server never sees a link's fragment, so the sign-in page adds it to where the reader goes next.
"use strict";

const destination = document.querySelector("input[name=next]");
if (destination instanceof HTMLInputElement && !destination.value.includes("#")) {
  destination.value += location.hash;
  const provider = document.querySelector("a[href^='/auth/start']");
  provider?.setAttribute("href", `/auth/start?${new URLSearchParams({ next: destination.value })}`);
}
