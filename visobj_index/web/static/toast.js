// One message at a time, at the foot of the window.
import { one } from "./dom.js";

const SHOWN_MS = 9000;
let timer;

/** `extras` are links and buttons. */
export function say(text, { failed = false, lasting = false, extras = [] } = {}) {
  const toast = one("#toast");
  toast.hidden = false;
  toast.classList.toggle("failed", failed);
  toast.replaceChildren(Object.assign(document.createElement("span"), { textContent: text }), ...extras);
  clearTimeout(timer);
  if (!lasting) timer = setTimeout(hush, SHOWN_MS);
}

export function hush() {
  one("#toast").hidden = true;
}

export const link = (textContent, href) => Object.assign(document.createElement("a"), { textContent, href });
export const button = (textContent, onclick) => Object.assign(document.createElement("button"), { textContent, onclick });

// Whatever fails, in any action, is told here.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say(event.reason.message, { failed: true });
});
