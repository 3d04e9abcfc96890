// Searching and grouping. Each gives sections: { title, part, glyphs }, where `part` is pictured.

// Unicode sorts its main block of hanzi by radical, and each radical's own character comes first.
const RADICALS = Array.from({ length: 214 }, (_, at) => String.fromCodePoint(0x2F00 + at).normalize("NFKC"));
const LAST_SORTED = "\u9FA5";
const SIDE_FORMS = "亻刂忄扌攵氵灬爫牜犭王礻糹纟罒耂艹衤覀訁讠贝车辶釒钅长门阝韦页风飞飠饣马鱼鸟麦黾齿龙龟见";
const FEWEST_STROKES = 4; // A shorter run of strokes is in too many characters to mean a part.
const LEAST_SHARE = 0.12; // of a glyph's outline. A smaller part is a dot or a single stroke.
const CODE_POINT = /(?:U\+|uni|\\?u|0x)?([0-9a-f]{4,6})/gi;

const radicalOf = character => character <= LAST_SORTED ? RADICALS.findLast(radical => radical <= character) : undefined;
const byCode = (one, other) => one.character.codePointAt(0) - other.character.codePointAt(0);
const mainParts = glyph => glyph.parts.filter(([, , share]) => share >= LEAST_SHARE).map(([key]) => key);
const hasPart = key => glyph => glyph.parts.some(([each]) => each === key);

const inkFrom = (key, some) => some.reduce((sum, glyph) => sum + glyph.parts.find(([each]) => each === key)[2], 0);

function grouped(some, keysOf) {
  const groups = new Map();
  for (const glyph of some) {
    for (const key of new Set(keysOf(glyph))) groups.get(key)?.push(glyph) ?? groups.set(key, [glyph]);
  }
  return [...groups];
}

const partSection = (key, members) => ({ title: say("partOf", data.parts[key].donor), part: data.parts[key], glyphs: members });

function withOthers(sections, some) {
  const placed = new Set(sections.flatMap(section => section.glyphs));
  return [...sections, { title: say("others"), glyphs: some.filter(glyph => !placed.has(glyph)) }];
}

const ORDERS = {
  worst: some => [{ glyphs: some }],
  byCode: some => [{ glyphs: [...some].sort(byCode) }],
  byPart: some => withOthers(
    grouped(some, mainParts)
      .filter(([, members]) => members.length > 1)
      .map(([key, members]) => [key, members, inkFrom(key, members)])
      .sort((one, other) => other[2] - one[2])
      .map(([key, members]) => partSection(key, members)),
    some,
  ),
  byRadical: some => withOthers(
    grouped(some, glyph => [glyph.radical ??= radicalOf(glyph.character)])
      .filter(([radical]) => radical)
      .sort(([one], [other]) => one < other ? -1 : 1)
      .map(([radical, members]) => ({ title: say("radical", radical), glyphs: members })),
    some,
  ),
};

/** A glyph of the designer's own, which can be looked at but not marked. */
const ownGlyph = character => ({ character, built: "drawn", reasons: [], parts: [] });

/** The characters of a query. One character also finds the glyphs that it is a part of. */
function search(query, some) {
  if (/^#\d+$/.test(query)) {
    const key = Number(query.slice(1));
    return data.parts[key] ? [partSection(key, some.filter(hasPart(key)))] : [];
  }
  const text = query.replace(CODE_POINT, (_, hex) => parseInt(hex, 16) <= 0x10FFFF ? String.fromCodePoint(parseInt(hex, 16)) : "");
  const characters = [...new Set(text.replace(/[\s,]/g, "").replace(/[\u2E80-\u2FDF]/g, radical => radical.normalize("NFKC")))];
  const found = characters.map(each => glyphOf.get(each) ?? (drawn.has(each) && ownGlyph(each))).filter(Boolean);
  const sections = [{ title: say("found"), glyphs: found }];
  if (characters.length !== 1) return sections;

  const [character] = characters, radical = radicalOf(character);
  const strokes = glyphOf.get(character)?.strokes ?? data.strokes[character] ?? "";
  const add = (title, test, part) => sections.push({ title, part, glyphs: some.filter(glyph => glyph.character !== character && test(glyph)) });
  add(say("fromDonor", character), glyph => glyph.parts.some(([, donor]) => donor === character));
  if (character === radical || SIDE_FORMS.includes(character)) {
    add(say("radical", radical), glyph => (glyph.radical ??= radicalOf(glyph.character)) === radical);
  }
  if (strokes.length >= FEWEST_STROKES) add(say("withStrokes", character), glyph => glyph.strokes.includes(strokes));
  for (const key of mainParts(glyphOf.get(character) ?? ownGlyph(character))) add(partSection(key).title, hasPart(key), data.parts[key]);
  return sections;
}

const FILTERS = {
  all: () => true,
  open: glyph => verdictOf(glyph) === "open",
  flagged: glyph => glyph.reasons.length > 0,
  approved: glyph => verdictOf(glyph) === "approved",
  rejected: glyph => verdictOf(glyph) === "rejected",
};
