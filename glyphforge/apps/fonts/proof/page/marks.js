// The designer's marks, how the browser keeps them, and the review file that carries them to a build.

const STORE = `glyphforge-proof ${location.pathname}`;

function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`${STORE} ${name}`));
  } catch {
    return null;
  }
}

function keep(name, value) {
  try {
    localStorage.setItem(`${STORE} ${name}`, JSON.stringify(value));
  } catch {
    $("unstored").hidden = false;
  }
}

const settings = { chinese: /^zh\b/i.test(navigator.language), controls: {}, ...recall("settings") };

/**
 * By character, each glyph that the designer has marked: { stamp, verdict, candidate, saved }.
 * A stamp changes with the glyph and with the build's verdict on it, so a mark outlasts a rebuild
 * only while it still means the same. `saved` is the mark as the last review file had it.
 */
let marks;
const undoable = [];

function recallMarks() {
  marks = new Map((recall("marks") ?? []).filter(([character, mark]) => glyphOf.get(character)?.stamp === mark.stamp));
}

const verdictOf = glyph => marks.get(glyph.character)?.verdict ?? glyph.built;
const pickOf = glyph => marks.get(glyph.character)?.candidate ?? 0;
const spelled = mark => `${mark.verdict} ${mark.candidate}`;
const unsavedCount = () => [...marks.values()].filter(mark => spelled(mark) !== mark.saved).length;

function putMark(glyph, verdict, candidate) {
  const saved = marks.get(glyph.character)?.saved ?? spelled({ verdict: glyph.built, candidate: 0 });
  marks.set(glyph.character, { stamp: glyph.stamp, verdict, candidate, saved });
  keep("marks", [...marks]);
}

function setMark(glyph, verdict, candidate = 0) {
  undoable.push([glyph, verdictOf(glyph), pickOf(glyph)]);
  putMark(glyph, verdict, candidate);
}

/** Gives the glyph whose mark went back. */
function undoMark() {
  const last = undoable.pop();
  if (last) putMark(...last);
  return last?.[0];
}

async function reviewFile() {
  const having = verdict => glyphs.filter(glyph => verdictOf(glyph) === verdict);
  const isCleared = glyph => marks.has(glyph.character) && (verdictOf(glyph) === "open" || (glyph.built === "rejected" && verdictOf(glyph) === "approved"));
  const characters = some => some.map(glyph => glyph.character).sort().join("");
  const approved = await Promise.all(having("approved").map(async glyph => {
    const { path, shape } = (await outlinesOf(glyph.character)).candidates[pickOf(glyph)];
    return [glyph.character, { path, shapes: shape === undefined ? [] : [shape] }];
  }));
  return {
    ...data.review,
    rejected: characters(having("rejected")),
    cleared: characters(glyphs.filter(isCleared)),
    approved: Object.fromEntries(approved),
  };
}

/** Each file has a name of its own, or the browser would rename it and the command be wrong. */
async function saveReview() {
  const file = new Blob([JSON.stringify(await reviewFile(), null, 1)], { type: "application/json" });
  const time = new Date().toLocaleString("sv").replace(/[-:]/g, "").replace(" ", "-");
  const name = `review-${time}.json`;
  make("a", { href: URL.createObjectURL(file), download: name }).click();
  for (const mark of marks.values()) mark.saved = spelled(mark);
  keep("marks", [...marks]);
  return name;
}
