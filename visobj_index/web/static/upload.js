// An image that is dropped, pasted or chosen, on any page. It stays in the browser, and is sent with each question.
import { all, on, one } from "./dom.js";
import { showHits } from "./hits.js";
import * as selection from "./selection.js";
import { post } from "./server.js";
import { hush, say } from "./toast.js";

export let uploaded;

async function look(file) {
  const megabytes = Number(one("#drop").dataset.megabytes);
  if (file.size > megabytes * 2 ** 20) throw new Error(`That file is past the limit of ${megabytes} MB.`);
  say("Looking…", { lasting: true });
  const html = await (await post("/search/contains", file)).text();
  hush();
  uploaded = file;
  selection.clear();
  if (location.pathname !== "/search") history.pushState(null, "", "/search");
  for (const link of all(".top nav a")) link.ariaCurrent = link.pathname === "/search" ? "page" : null;
  document.title = "Image search · visobj";
  one("main").innerHTML = html;
  scrollTo(0, 0);
  await showHits({}, file);
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  one("#drop").hidden = false;
});
addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) one("#drop").hidden = true;
});
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  one("#drop").hidden = true;
  look(event.dataTransfer.files[0]);
});
addEventListener("paste", (event) => {
  if (event.clipboardData.files.length) look(event.clipboardData.files[0]);
});
addEventListener("popstate", () => {
  if (uploaded && location.pathname !== "/search") location.reload();
});
on("change", "#file", (event, field) => {
  look(field.files[0]);
  field.value = "";
});
