// Two sightings, one laid over the other by the map between their photos.
import { actions, all, on, one } from "./dom.js";

function blend(aligned, share) {
  one("input", aligned).value = one("img + img", aligned).style.opacity = share;
  one("img", aligned).style.opacity = share < 1 ? 1 : 0; // or it would show where the second photo ends
}

/** The server's matrix is between unit squares, and CSS wants one in pixels, column by column. */
function align({ target, contentRect: { width } }) {
  const [a, b, c, d, e, f, g, h, i] = target.dataset.matrix.split(" ").map(Number);
  const columns = [
    [a, d, 0, g / width],
    [b, e, 0, h / width],
    [0, 0, 1, 0],
    [c * width, f * width, 0, i],
  ];
  one("img + img", target).style.transform = `matrix3d(${columns.flat()})`;
}

const sizes = new ResizeObserver((entries) => entries.forEach(align));
for (const stage of all(".flip")) sizes.observe(stage);

/** All together, so that one key serves a whole chain. */
actions.flip = (control) => {
  const share = one("input", control.closest(".aligned")).value < 0.5 ? 1 : 0;
  for (const aligned of all(".aligned")) blend(aligned, share);
};
on("click", ".flip", (event, stage) => actions.flip(stage));
on("input", ".aligned input", (event, slider) => blend(slider.closest(".aligned"), slider.value));
