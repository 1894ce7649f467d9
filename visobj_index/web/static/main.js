// Each module adds its own listeners.
import "./box.js";
import "./edits.js";
import "./flip.js";
import "./keys.js";
import "./upload.js";

// A crop that cannot be had leaves its tile blank, and not a broken picture.
addEventListener("error", ({ target }) => target.matches?.(".tile img") && (target.hidden = true), true);
