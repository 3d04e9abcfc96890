// The views that are read: the designer's text, the blind test and the build's notes.

const WATERFALL = [36, 24, 16, 12], LONGEST_WATERFALL = 400;
const graphemes = new Intl.Segmenter();

function setCharacter(text) {
  const glyph = glyphOf.get(text), [first] = text;
  const isAbsent = glyph ? glyph.built === "rejected" && verdictOf(glyph) === "open" : !drawn.has(first) && !glyphOf.has(first);
  const span = make("span", { className: isAbsent ? "absent" : glyph ? `generated ${verdictOf(glyph)}` : "" });
  const needsOutline = glyph && verdictOf(glyph) === "approved" && (pickOf(glyph) || glyph.built === "rejected");
  span.append(needsOutline ? pictureOf(text, EM_SQUARE) : text);
  span.dataset.text = text;
  return span;
}

function setText() {
  const size = Number($("textSize").value), setting = $("setting");
  const texts = Array.from(graphemes.segment($("typed").value), each => each.segment);
  const paragraph = (size, some) => make("p", { style: `font-size: ${size}px` }, ...some.map(setCharacter));
  const smaller = $("waterfall").checked ? WATERFALL.filter(each => each < size) : [];
  setting.replaceChildren(paragraph(size, texts), ...smaller.map(each => paragraph(each, texts.slice(0, LONGEST_WATERFALL))));
  setting.classList.toggle("vertical", chosen("direction") === "vertical");
  setting.classList.toggle("tinted", $("tint").checked);
  setting.style.setProperty("--descent", `${EM_SQUARE[1] / data.em - 1}em`);
  $("textSizeShown").value = `${size} px`;
}

/** Sets one character anew wherever it is, and shows it as the current one. */
function resetCharacter(character) {
  for (const span of all("#setting span")) {
    span.classList.remove("current");
    if (span.dataset.text !== character) continue;
    const anew = setCharacter(character);
    anew.classList.add("current");
    span.replaceWith(anew);
  }
}

function showTrial() {
  const figure = (path, caption) => make("figure", {}, framed(data.box, inked(path)), make("figcaption", {}, say(caption)));
  $("pairs").replaceChildren(...data.heldOut.map(([own, made]) => make("div", {}, figure(own, "yours"), figure(made, "generated"))));
}

function showNotes() {
  const listed = (title, lines) => lines.length ? [make("h2", {}, say(title)), ...lines.map(line => make("p", { lang: "en" }, line))] : [];
  const inFont = glyphs.filter(glyph => glyph.built !== "rejected");
  $("notes").replaceChildren(
    make("p", {}, say("summary", inFont.length, inFont.filter(FILTERS.flagged).length)),
    make("p", {}, say("howItWorks")),
    ...listed("missed", data.missed),
    ...listed("messages", data.messages),
  );
}
