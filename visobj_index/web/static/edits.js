// Name, merge, hide, split, reject and undo.
import { askName, askObject, askToMerge } from "./dialogs.js";
import { actions, all, counted, one } from "./dom.js";
import { refresh } from "./live.js";
import * as selection from "./selection.js";
import { address, get, post } from "./server.js";
import { button, link, say } from "./toast.js";

const PATIENCE_MS = 500;
const UNDONE = {
  name: "naming of",
  merge: "merge into",
  split: "split of",
  reject: "rejection in",
  hide: "hiding of",
  unhide: "return of",
  enroll: "enrolment of",
};

const subject = () => one("#subject")?.dataset;
const chosenObjects = () => (subject() ? [subject()] : selection.targets());
const titleOf = (row) => row.name ?? `${row.kind} ${row.object_id}`;
const send = async (id, action, body) => (await post(`/api/objects/${id}/${action}`, JSON.stringify(body))).json();

const latestEdits = async (limit) => (await get(`/api/edits?limit=${limit}`)).map((edit) => edit.edit_id);

/** Run some edits, show the outcome, and offer to take back just those. */
export async function editing(work) {
  if (document.body.ariaBusy) return;
  document.body.ariaBusy = "true";
  const slow = setTimeout(() => say("Saving…", { lasting: true }), PATIENCE_MS);
  try {
    const [before = 0] = await latestEdits(1);
    const { text, open } = await work();
    const made = (await latestEdits(1000)).filter((id) => id > before);
    selection.clear();
    await refresh();
    const extras = [open && link("Open", `/objects/${open}`), made.length && button("Undo", () => takeBack(made))];
    say(text, { extras: extras.filter(Boolean) });
  } finally {
    clearTimeout(slow);
    document.body.ariaBusy = null;
  }
}

async function undo() {
  const { action, object_id, detail } = await (await post("/api/undo")).json();
  const name = ["name", "enroll"].includes(action) && detail ? ` as “${detail}”` : "";
  return { text: `Took back the ${UNDONE[action]} object ${object_id}${name}` };
}

function takeBack(made) {
  return editing(async () => {
    if (String(await latestEdits(made.length)) !== String(made)) throw new Error("There have been other edits since.");
    for (let left = made.length; left > 1; left--) await undo();
    const last = await undo();
    return made.length > 1 ? { text: `Took back ${counted(made.length, "edit")}` } : last;
  });
}

function merge(first, others) {
  return editing(async () => {
    const merged = await send(first, "merge", { others: others.map(Number) });
    return { text: `Merged ${counted(others.length + 1, "object")} into ${titleOf(merged)}`, open: !subject() && merged.object_id };
  });
}

actions.undo = () => editing(undo);

actions.name = async () => {
  const [thing, ...others] = chosenObjects();
  if (!thing || others.length) return say("Choose one object to name");
  const name = await askName(thing.name);
  if (name === null || name === thing.name) return;
  const alike = name ? await get(address("/api/objects", { search: name, kind: "all", limit: 1000 })) : [];
  const holder = alike.find((row) => row.name === name && row.object_id !== Number(thing.object));
  if (holder) {
    const text = `An object in ${counted(holder.photos, "photo")} is called “${name}” already.`;
    return (await askToMerge(text)) && merge(holder.object_id, [thing.object]);
  }
  await editing(async () => {
    await send(thing.object, "name", { name: name || null });
    return { text: name ? `Named “${name}”` : "Took the name away" };
  });
};

actions.merge = async () => {
  const [first, ...others] = chosenObjects().map((thing) => thing.object);
  if (!first) return say("Select the objects to merge");
  const rest = others.length ? others : [await askObject(first)];
  if (rest[0]) await merge(first, rest);
};

actions.hide = async () => {
  const things = chosenObjects();
  if (!things.length) return say("Select the objects to hide");
  const hidden = !things[0].hidden;
  await editing(async () => {
    for (const thing of things) await send(thing.object, "hide", { hidden });
    const what = things.length > 1 ? counted(things.length, "object") : things[0].title;
    return { text: `${hidden ? "Hid" : "Brought back"} ${what}` };
  });
};

/** The chosen sightings, as the API takes them: whole photos, or one place in one photo. */
function places() {
  const chosen = selection.targets();
  if (!chosen.length) throw new Error("Select some sightings first.");
  const photos = [...new Set(chosen.map((seen) => Number(seen.photo)))];
  const what = counted(chosen.length, "sighting");
  if (chosen.length === 1) return { what, body: { photos, at: chosen[0].at.split(",").map(Number) } };
  const isLeft = ({ dataset }) => photos.includes(Number(dataset.photo)) && !chosen.some((seen) => seen.key === dataset.key);
  if (all("[data-key]").some(isLeft)) throw new Error("A photo shows this more than once. Select all of its sightings, or just one.");
  return { what, body: { photos } };
}

actions.split = () =>
  editing(async () => {
    const { what, body } = places();
    const made = await send(subject().object, "split", body);
    return { text: `Split off ${what} as ${titleOf(made)}`, open: made.object_id };
  });

actions.reject = () =>
  editing(async () => {
    const { what, body } = places();
    await send(subject().object, "reject", body);
    return { text: `Rejected ${what}` };
  });

/** One sighting alone is compared with the cover, or the cover with another. */
actions.why = () => {
  const [a, second] = selection.targets();
  const others = [subject(), ...all("[data-key]").map((card) => card.dataset)];
  const b = second ?? others.find((other) => other.photo !== a?.photo);
  if (!a || !b) return say("Select two sightings");
  location.assign(address(`/objects/${subject().object}/link`, { a: a.photo, b: b.photo, at_a: a.at, at_b: b.at }));
};
