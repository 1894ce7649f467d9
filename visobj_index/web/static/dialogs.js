// Questions to the user. Each gives null if it is cancelled.
import { actions, all, on, one } from "./dom.js";
import { address, page } from "./server.js";

async function ask(dialog) {
  const { id } = document.activeElement;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  document.getElementById(id)?.focus({ preventScroll: true }); // an update may have replaced the element meanwhile
  return dialog.returnValue || null;
}

export async function askName(name) {
  const field = one("#naming input");
  field.value = name;
  const answer = ask(one("#naming"));
  field.select();
  return (await answer) && field.value.trim();
}

export function askToMerge(text) {
  one("#confirming p").textContent = text;
  return ask(one("#confirming"));
}

let leftOut;

/** The id of an object other than this one. */
export async function askObject(objectId) {
  leftOut = objectId;
  one("#picking input").value = "";
  await offer("");
  return ask(one("#picking"));
}

async function offer(search) {
  const { html } = await page(address("/", { search, kind: search ? "all" : "object" }));
  if (search !== one("#picking input").value) return;
  for (const unwanted of all(`.cards input, [data-object="${leftOut}"]`, html)) unwanted.remove();
  for (const element of all(".cards [id], [data-key]", html)) ["id", "data-key"].forEach((name) => element.removeAttribute(name));
  one("#picking .choices").replaceChildren(one(".cards li", html) ? one(".cards", html) : "No other object matches.");
}

on("input", "#picking input", (event, field) => offer(field.value));
on("click", "#picking [data-object]", (event, card) => {
  event.preventDefault();
  one("#picking").close(card.dataset.object);
});
on("submit", "#picking form", (event) => {
  event.preventDefault();
  one("#picking .cards a")?.focus();
});

actions.cancel = (button) => button.closest("dialog").close();
actions.keys = () => ask(one("#shortcuts"));
