// The page's data, and small helpers. The scripts are joined into one module, this one first.

const $ = id => document.getElementById(id);
const all = selector => document.querySelectorAll(selector);
const codeOf = character => "U+" + character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");

/** An element. Children that are strings become text, so that no text is ever read as markup. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const data = JSON.parse($("data").textContent);
const drawn = new Set(data.drawn);
/** Worst first, and then those that are left out of the font. `built` is what the build decided. */
const glyphs = data.glyphs.map(([character, stamp, built, candidates, reasons, parts, strokes]) => (
  { character, stamp, built, candidates, reasons, parts, strokes }
));
const glyphOf = new Map(glyphs.map(glyph => [glyph.character, glyph]));

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const packs = new Map();

/** A character's outlines. They are packed by code point, and unpacked when first needed. */
async function outlinesOf(character) {
  const number = Math.floor(character.codePointAt(0) / data.packSize), pack = $(`pack-${number}`);
  if (pack && !packs.has(number)) {
    const stream = new Blob([bytesOf(pack.textContent)]).stream().pipeThrough(new DecompressionStream("gzip"));
    packs.set(number, new Response(stream).json());
  }
  return (await packs.get(number))?.[character] ?? { candidates: [] };
}

let hasFont = false;

async function loadFont() {
  try {
    document.fonts.add(await new FontFace("Proofed", bytesOf($("font").textContent.split(",")[1])).load());
    hasFont = true;
  } catch {
    $("unloaded").hidden = false;
  }
}
