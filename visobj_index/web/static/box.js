// Drawing a box on an image, to search for it or to enrol it.
import { actions, all, counted, on, one } from "./dom.js";
import { editing } from "./edits.js";
import { hideHits, showHits } from "./hits.js";
import { address, post } from "./server.js";
import { hush, say } from "./toast.js";
import { uploaded } from "./upload.js";

const LEAST_DRAG = 8; // px on the screen; less is a click
let drag;

const fields = () => all("#bounds input");
const currentBox = () => fields().map((field) => Number(field.value));
const size = () => [one(".stage").dataset.width, one(".stage").dataset.height].map(Number);

/** The parameters and the body that name this image and its box. */
function query() {
  const { photo } = one(".viewer").dataset;
  return photo ? [{ photo, box: currentBox() }] : [{ box: currentBox() }, uploaded];
}

function draw(box) {
  const [left, top, width, height] = box.map((value, n) => `${(100 * value) / size()[n % 2]}%`);
  Object.assign(one(".box").style, { left, top, width, height });
}

function setBox(box) {
  for (const element of all(".box, #bounds, #enrol")) element.hidden = !box;
  one("#box-hint").hidden = Boolean(box);
  if (!box) return;
  fields().forEach((field, n) => (field.value = Math.round(box[n])));
  draw(box);
}

async function search() {
  await showHits(...query());
  (one("#hits .tile") ?? one("#hits"))?.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

/** In pixels of the photo. */
function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = one(".stage").getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share, n) => Math.min(Math.max(share, 0), 1) * size()[n]);
}

on("pointerdown", ".stage", (event, stage) => {
  const scrolls = event.pointerType === "touch" && !stage.matches(".drawing");
  drag = event.button || scrolls ? null : { first: event, from: pointOf(event), moved: false };
});

on("pointermove", ".stage", (event, stage) => {
  if (!drag || !event.buttons) return;
  drag.moved ||= Math.hypot(event.clientX - drag.first.clientX, event.clientY - drag.first.clientY) > LEAST_DRAG;
  if (!drag.moved) return;
  stage.setPointerCapture(event.pointerId); // so the click that follows goes to no outline
  const [[x, y], [u, v]] = [drag.from, pointOf(event)];
  setBox([Math.min(x, u), Math.min(y, v), Math.max(1, Math.abs(x - u)), Math.max(1, Math.abs(y - v))]);
});

on("pointerup", ".stage", (event, stage) => {
  const drawn = drag?.moved;
  drag = null;
  if (!drawn) return;
  stage.classList.remove("drawing");
  hush();
  search();
});

on("dragstart", ".stage", (event) => event.preventDefault());
on("input", "#bounds", () => draw(currentBox()));
on("submit", "#bounds", (event) => {
  event.preventDefault();
  search();
});

on("submit", "#enrol", (event, form) => {
  event.preventDefault();
  editing(async () => {
    const [values, image] = query();
    const made = await (await post(address("/api/enroll", { ...values, name: one("input", form).value }), image)).json();
    form.reset();
    setBox(null);
    return { text: `Enrolled “${made.name}”, which is in ${counted(made.photos, "photo")}`, open: made.object_id };
  });
});

/** For a finger, which would scroll, and for the keyboard, which moves a first box by its numbers. */
actions.box = () => {
  one(".stage").classList.add("drawing");
  if (matchMedia("(pointer: coarse)").matches) return say("Drag across the picture");
  const [width, height] = size();
  setBox([width / 4, height / 4, width / 2, height / 2]);
  fields()[0].select();
  fields()[0].focus();
};

actions.unbox = () => {
  setBox(null);
  one(".stage").classList.remove("drawing");
  if (one(".viewer").dataset.photo) hideHits();
  else showHits({}, uploaded);
};

// An outline and its row in the list light up together.
for (const type of ["pointerover", "focusin"]) {
  on(type, "main", (event) => {
    const mark = event.target.closest("[data-mark]")?.dataset.mark;
    for (const element of all("[data-mark]")) element.classList.toggle("pointed", element.dataset.mark === mark);
  });
}
