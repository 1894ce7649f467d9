// The keyboard. A letter presses the control that names it in aria-keyshortcuts.
import { actions, all, one } from "./dom.js";
import * as selection from "./selection.js";

function move(key) {
  const here = document.activeElement.closest(".cards a");
  const cards = all("a", here?.closest(".cards") ?? one("dialog[open] .cards") ?? one("main .cards"));
  const across = cards.filter((card) => card.parentElement.offsetTop === cards[0].parentElement.offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[key];
  const next = here ? cards[cards.indexOf(here) + step] : cards.find((card) => card.getBoundingClientRect().top > 0);
  next?.focus();
}

function escape() {
  if (one("#bounds:not([hidden])")) actions.unbox();
  selection.clear();
  if (document.activeElement.matches("input")) document.activeElement.blur();
}

/** What the key does now, if anything. */
function meaning(event) {
  const { key, target } = event;
  const [inDialog, typing] = [one("dialog[open]"), target.matches("input:not([type=checkbox], [type=range], [type=file])")];
  if (key === "Escape") return !inDialog && escape;
  if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey && !typing && !inDialog && actions.undo;
  if (event.altKey) return null;
  const leavesSearch = key === "ArrowDown" && target.matches("[type=search]");
  const hasCards = one(inDialog ? "dialog[open] .cards" : "main .cards");
  if (key.startsWith("Arrow")) return hasCards && (leavesSearch || !typing) && (() => move(key));
  if (typing || inDialog || event.repeat) return null;
  const card = target.closest("[data-key]");
  if (key === " ") return card && (() => selection.toggle(card, event.shiftKey));
  const control = one(`[aria-keyshortcuts="${CSS.escape(key.toLowerCase())}"]`);
  if (!control) return null;
  if (control.dataset.action) return () => actions[control.dataset.action](control); // its bar may be hidden
  return () => (control.matches("input") ? control.focus() : control.click());
}

document.addEventListener("keydown", (event) => {
  const act = event.key && meaning(event);
  if (!act) return;
  event.preventDefault();
  act();
});
