// The photos that show a box, an image or an object.
import { actions, one } from "./dom.js";
import { address, post } from "./server.js";

let last;

export async function showHits(values, image) {
  const query = (last = { values, image });
  const section = one("#hits");
  section.hidden = false;
  section.innerHTML = "<h2>Searching…</h2>";
  try {
    const html = await (await post(address("/search/hits", values), image)).text();
    if (query === last) section.innerHTML = html;
  } catch (error) {
    if (query === last) hideHits();
    throw error;
  }
}

export function hideHits() {
  last = null;
  one("#hits").hidden = true;
}

actions.more = () => showHits({ object: one("#subject").dataset.object });
actions.everywhere = () => showHits({ ...last.values, all: true }, last.image);
