// One glyph, large, with its candidates and the drawn glyphs that gave its parts.

let inspected = null;

function sourceFigure(source) {
  return make("figure", { className: "source" }, framed(source.box, inked(source.path)), make("figcaption", {}, say("source")));
}

const showLarge = (...ink) => $("large").replaceChildren(framed(data.box, guides(), ...ink));
const inkOf = ({ path }) => settings.outline ? outlined(path) : [inked(path)];

/** Pointing at it shows it large, in the place of the one that is `shown`. */
function candidateCard(candidate, at, shown) {
  const kind = "shape" in candidate ? "inFont" : candidate.parts.length ? "fromParts" : "fromModel";
  const caption = make("small", {}, `${at + 1} · ${say(kind)}`);
  const card = make("button", { ariaPressed: candidate === shown }, framed(data.box, inked(candidate.path)), caption);
  card.onclick = () => pick(at);
  card.onpointermove = () => showLarge(...inkOf(candidate));
  card.onpointerleave = () => showLarge(...inkOf(shown));
  return card;
}

function donorCard(part) {
  const card = make("button", { title: say("samePart"), onclick: () => find(`#${part.key}`) });
  card.append(donorPicture(part), make("small", {}, say("yourGlyph", part.donor)));
  return card;
}

function remarkOn(glyph, shown) {
  if (glyph.built === "drawn") return say("drawn");
  if (glyph.built === "rejected") return say(verdictOf(glyph) === "rejected" ? "leftOut" : "comesBack");
  return (pickOf(glyph) ? shown.reasons : glyph.reasons).map(sayReason).join(" · ");
}

async function inspect(glyph) {
  inspected = glyph;
  $("inspector").style.visibility = glyph ? "" : "hidden";
  if (!glyph) return;
  const { candidates, source } = await outlinesOf(glyph.character);
  if (glyph !== inspected) return;
  const shown = candidates[pickOf(glyph)], parts = shown?.parts ?? [], isOwn = glyph.built === "drawn";
  showLarge(...shown ? inkOf(shown) : [typed(glyph.character, isOwn ? "" : "absent")]);
  $("character").textContent = glyph.character;
  $("code").textContent = codeOf(glyph.character);
  $("place").textContent = document.body.dataset.view === "glyphs" ? say("place", grid.at + 1, grid.list.length) : "";
  $("reasons").textContent = remarkOn(glyph, shown);
  Object.assign($("approve"), { ariaPressed: verdictOf(glyph) === "approved", disabled: isOwn || !shown });
  Object.assign($("reject"), { ariaPressed: verdictOf(glyph) === "rejected", disabled: isOwn });
  $("outline").ariaPressed = Boolean(settings.outline);
  $("candidates").replaceChildren(...isOwn ? [] : candidates.map((each, at) => candidateCard(each, at, shown)));
  $("share").textContent = parts.length ? say("share", Math.floor(100 * shown.share)) : say(isOwn || !shown ? "reference" : "noParts");
  const sources = () => source ? [sourceFigure(source)] : [];
  $("donors").replaceChildren(...parts.map(donorCard), ...sources());
  const large = parts.map(part => make("figure", {}, donorPicture(part, settings.outline), make("figcaption", {}, say("yourGlyph", part.donor))));
  $("beside").replaceChildren(...large, ...large.length < 2 ? sources() : []);
}
