// Glyphs as SVG, in font units with y upwards. Paths have only relative m, l, q, c and z.

const [LEFT, TOP, SIDE] = data.box;
const EM_SQUARE = [LEFT + (SIDE - data.em) / 2, TOP - (SIDE - data.em) / 2, data.em];

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const framed = ([left, top, side], ...children) => shape("svg", { viewBox: `${left} ${-top} ${side} ${side}` }, ...children);
const inked = (path, kind = "") => shape("path", { d: path, class: kind, transform: "scale(1 -1)" });
const typed = (character, kind = "") => shape("text", { "font-size": data.em, class: kind }, character);

/** A glyph as the designer has marked it. The font draws it where it can, which is quickest. */
function pictureOf(character, box = data.box) {
  const glyph = glyphOf.get(character), pick = glyph ? pickOf(glyph) : 0, picture = framed(box);
  if (hasFont && !pick && glyph?.built !== "rejected") picture.append(typed(character));
  else outlinesOf(character).then(({ candidates }) => {
    picture.append(candidates[pick] ? inked(candidates[pick].path) : typed(character, "absent"));
  });
  return picture;
}

let clips = 0;

/** A drawn glyph, grey but for the part that it gave. */
function donorPicture({ donor, box }, asOutline = false) {
  const picture = framed(data.box);
  outlinesOf(donor).then(({ candidates: [own] }) => {
    if (!own) return;
    if (asOutline || !box) return picture.append(...asOutline ? outlined(own.path) : [inked(own.path)]);
    const [left, bottom, right, top] = box, id = `part-${clips++}`;
    const clip = shape("clipPath", { id }, shape("rect", { x: left, y: -top, width: right - left, height: top - bottom }));
    picture.append(clip, inked(own.path, "rest"), shape("g", { "clip-path": `url(#${id})` }, inked(own.path)));
  });
  return picture;
}

function outlined(path) {
  let x = 0, y = 0, start, points = "", controls = "", handles = "";
  for (const [, command, text] of path.matchAll(/([mlqcz])([^mlqcz]*)/g)) {
    if (command === "z") {
      [x, y] = start;
      continue;
    }
    const numbers = text.split(" ").map(Number), from = `${x} ${y}`, stops = [];
    for (let at = 0; at < numbers.length; at += 2) stops.push(`${x + numbers[at]} ${y + numbers[at + 1]}`);
    x += numbers.at(-2);
    y += numbers.at(-1);
    if (command === "m") start = [x, y];
    const end = stops.pop();
    points += `M${end}h0`;
    controls += stops.map(stop => `M${stop}h0`).join("");
    if (stops.length) handles += `M${from}L${stops[0]}M${stops.at(-1)}L${end}`;
  }
  return [inked(path, "contour"), inked(handles, "handles"), inked(controls, "controls"), inked(points, "points")];
}

function guides() {
  const [left, top, side] = EM_SQUARE, half = side / 2;
  return inked(`M${left} ${top}h${side}v${-side}h${-side}zm${half} 0v${-side}m${-half} ${half}h${side}`, "guide");
}
