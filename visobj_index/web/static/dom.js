// Small helpers. Parts of a page get replaced, so all listening is done on the document.

export const one = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(event, element);
  });
}

/** What each button with a data-action does. */
export const actions = {};

on("click", "[data-action]", (event, button) => actions[button.dataset.action](button));
