// The ticked cards. They stay chosen while a search shows others.
import { actions, all, on, one } from "./dom.js";

const chosen = new Map(); // each card's data, by its key
let lastKey;

export const selected = () => [...chosen.values()];

/** What an action is for: the ticked cards, or else the one with the focus. */
export function targets() {
  const focused = document.activeElement.closest("[data-key]");
  return chosen.size ? selected() : focused ? [{ ...focused.dataset }] : [];
}

export function show() {
  for (const card of all("main [data-key]")) one("input", card).checked = chosen.has(card.dataset.key);
  const bar = one("#selection");
  if (!bar) return;
  bar.hidden = !chosen.size;
  one("output", bar).textContent = `${chosen.size} selected`;
  for (const button of all("[data-needs]", bar)) {
    const [least, most] = button.dataset.needs.split("-");
    button.disabled = chosen.size < least || chosen.size > (most || Infinity);
  }
}

export function clear() {
  chosen.clear();
  show();
}

/** With `range`, all from the card that was toggled last. */
export function toggle(card, range) {
  const cards = all("main [data-key]");
  const here = cards.indexOf(card);
  const last = cards.findIndex((other) => other.dataset.key === lastKey);
  const from = range && last >= 0 ? last : here;
  const adding = !chosen.has(card.dataset.key);
  for (const { dataset } of cards.slice(Math.min(from, here), Math.max(from, here) + 1)) {
    if (adding) chosen.set(dataset.key, { ...dataset });
    else chosen.delete(dataset.key);
  }
  lastKey = card.dataset.key;
  show();
}

actions.deselect = clear;

on("click", "main [data-key]", (event, card) => {
  const ticked = event.target.matches("input");
  const byPointer = event.detail > 0 && !event.ctrlKey && !event.metaKey;
  if (!ticked && !(byPointer && (chosen.size || event.shiftKey))) return;
  if (!ticked) event.preventDefault();
  toggle(card, event.shiftKey);
  one("a", card).focus({ preventScroll: true });
});
