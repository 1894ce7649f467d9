// Keeping the page current: while photos are added, after an edit, and as a search is typed.
import { all, counted, on, one } from "./dom.js";
import * as selection from "./selection.js";
import { get, page } from "./server.js";

const PULSE_MS = 1000;
const TYPING_MS = 150;
let shown; // the state of the index that the page shows
let latest; // the newest request for the page
let typing;

/** Fetch the page again, and replace the live regions that have changed. */
export async function refresh() {
  latest = page(location.href);
  let asked, answer;
  while (asked !== latest) answer = await (asked = latest); // an older answer must not follow a newer one
  if (!answer.used) show(Object.assign(answer, { used: true }));
}

function show({ ok, html }) {
  const regions = all("[data-live]", html);
  const focus = { id: document.activeElement.id, place: all("main .cards a").indexOf(document.activeElement) };
  if (!ok || !regions.every((region) => document.getElementById(region.id))) one("main").replaceWith(one("main", html));
  else for (const region of regions) renew(document.getElementById(region.id), region);
  document.title = html.title;
  selection.show();
  if (document.activeElement === document.body) {
    const cards = all("main .cards a");
    (document.getElementById(focus.id) ?? cards[Math.min(focus.place, cards.length - 1)])?.focus({ preventScroll: true });
  }
}

/** Pictures that are loaded already move over, so that nothing flickers. */
function renew(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  document.adoptNode(fresh);
  const loaded = new Map(all("img", old).map((image) => [image.src, image]));
  for (const image of all("img", fresh)) {
    if (loaded.has(image.src)) image.replaceWith(loaded.get(image.src));
    loaded.delete(image.src);
  }
  old.replaceWith(fresh);
}

async function pulse() {
  const { done, total, revision } = await get("/api/progress");
  one("#progress").hidden = !total;
  one("#progress span").textContent = `Indexing ${done.toLocaleString("en")} of ${counted(total, "file")}`;
  Object.assign(one("#progress progress"), { max: total || 1, value: done });
  const state = `${revision} ${total > 0}`;
  const busy = selection.selected().length || one("dialog[open]"); // cards must not move under the user's hand
  if (state !== shown && !busy && one("[data-live]")) {
    await refresh();
    shown = state;
  }
}

async function keepUp() {
  if (!document.hidden) await pulse().catch(() => (one("#progress").hidden = true));
  setTimeout(keepUp, PULSE_MS);
}
setTimeout(keepUp, PULSE_MS / 4);

on("input", "[data-search]", (event, form) => {
  clearTimeout(typing);
  typing = setTimeout(() => form.requestSubmit(), TYPING_MS);
});

on("submit", "[data-search]", (event, form) => {
  event.preventDefault();
  const url = new URL(form.action);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", url);
  refresh();
});
