// What the controls and the keys do.

const chosen = name => document.querySelector(`[name=${name}]:checked`).value;
const choose = (name, value) => [...all(`[name=${name}]`)].forEach(each => each.checked ||= each.value === value);
const inGrid = () => document.body.dataset.view === "glyphs";
const isFull = () => document.body.classList.contains("full");
const canMark = () => inspected && inspected.built !== "drawn" && ["glyphs", "text"].includes(document.body.dataset.view);

function showCounts() {
  const counts = Object.fromEntries(Object.entries(FILTERS).map(([name, test]) => [name, glyphs.filter(test).length]));
  for (const input of all("[name=show]")) input.nextSibling.dataset.count = counts[input.value].toLocaleString("en");
  $("tally").value = say("tally", counts.all - counts.open, counts.all);
  $("save").textContent = say(unsavedCount() ? "saveUnsaved" : "save", unsavedCount());
}

function goTo(place) {
  moveCursor(place);
  inspect(grid.list[grid.at]);
}

/** Marking does not call this, so that a glyph stays in its place while it is worked on. */
function listGlyphs() {
  const some = glyphs.filter(FILTERS[chosen("show")]), query = $("search").value.trim();
  fillGrid(query ? search(query, some) : ORDERS[chosen("order")](some));
  goTo(0);
}

function showView() {
  const view = document.body.dataset.view = chosen("view");
  setFull(false);
  ({ glyphs: () => goTo(grid.at), text: setText, trial: showTrial, notes: showNotes })[view]();
}

function find(query) {
  $("search").value = query;
  choose("view", "glyphs");
  showView();
  listGlyphs();
}

function setFull(full) {
  document.body.classList.toggle("full", full);
  $("full").ariaPressed = full;
  if (full || !inGrid()) return;
  layOutGrid();
  moveCursor(grid.at);
}

function showMark(glyph) {
  redrawCells(glyph.character);
  if (!inGrid()) resetCharacter(glyph.character);
  showCounts();
  inspect(glyph);
}

function mark(verdict, candidate) {
  setMark(inspected, verdict, candidate);
  showMark(inspected);
}

/** Gives a verdict and goes on, or takes back the same verdict. */
function toggle(verdict) {
  if (!canMark() || (verdict === "approved" && !inspected.candidates)) return;
  if (verdictOf(inspected) === verdict) return mark("open");
  mark(verdict, verdict === "approved" ? pickOf(inspected) : 0);
  if (inGrid()) goTo(grid.at + 1);
}

function pick(candidate) {
  if (canMark() && candidate < inspected.candidates) mark("approved", candidate);
}

function undo() {
  const glyph = undoMark();
  if (!glyph) return;
  const place = grid.list.lastIndexOf(glyph, grid.at);
  if (inGrid() && grid.list.includes(glyph)) moveCursor(place < 0 ? grid.list.indexOf(glyph) : place);
  showMark(glyph);
}

function toggleOutline() {
  settings.outline = !settings.outline;
  keepSettings();
  inspect(inspected);
}

function resize(factor) {
  const slider = $(inGrid() ? "cellSize" : "textSize");
  slider.value = slider.value * factor + Math.sign(factor - 1) * Number(slider.step || 1) / 2;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
}

async function save() {
  const name = await saveReview();
  $("savedSteps").textContent = say("savedSteps", name, data.name);
  $("command").textContent = `${data.command} ${name}`;
  $("elsewhere").textContent = data.elsewhere ? say("elsewhere", data.elsewhere) : "";
  $("copy").textContent = say("copy");
  showCounts();
  $("saved").showModal();
}

const KEY_HELP = {
  "← → ↑ ↓": "keyMove", A: "keyApprove", R: "keyReject", "1 – 9": "keyPick", U: "keyClear", Z: "keyUndo",
  O: "keyOutline", F: "keyFull", "+ −": "keySize", "/": "keyFind", S: "save",
};

function showHelp() {
  $("keyList").replaceChildren(...Object.entries(KEY_HELP).flatMap(([key, word]) => [make("dt", {}, key), make("dd", {}, say(word))]));
  $("keys").showModal();
}

const rowsInView = () => Math.max(1, Math.floor($("scroller").clientHeight / (rowOf(grid.at)?.height ?? 1)));
const MOVES = {
  arrowleft: () => grid.at - 1,
  arrowright: () => grid.at + 1,
  arrowup: () => isFull() ? grid.at - 1 : rowsBelow(-1),
  arrowdown: () => isFull() ? grid.at + 1 : rowsBelow(1),
  pageup: () => rowsBelow(-rowsInView()),
  pagedown: () => rowsBelow(rowsInView()),
  home: () => 0,
  end: () => grid.list.length,
};
const KEYS = {
  a: () => toggle("approved"),
  r: () => toggle("rejected"),
  u: () => canMark() && mark("open"),
  z: undo,
  o: toggleOutline,
  f: () => setFull(Boolean(inspected) && !isFull()),
  escape: () => isFull() ? setFull(false) : $("search").value && find(""),
  "+": () => resize(1.25),
  "=": () => resize(1.25),
  "-": () => resize(0.8),
  "/": () => $("search").select(),
  s: save,
  "?": showHelp,
};

function onKey(event) {
  const key = event.key.toLowerCase(), isTyping = event.target.matches("textarea, #search");
  if (document.querySelector("dialog[open]") || event.isComposing || event.altKey) return;
  let action;
  if (event.ctrlKey || event.metaKey) action = { s: save, z: !isTyping && undo }[key];
  else if (isTyping) action = (key === "escape" || (key === "enter" && event.target === $("search"))) && leaveControl;
  else if (key in MOVES) action = inGrid() && !event.target.matches("input") && (() => goTo(MOVES[key]()));
  else if (/^[1-9]$/.test(key)) action = () => pick(key - 1);
  else action = !event.repeat && KEYS[key]; // A key that is held must not approve unseen glyphs.
  if (!action) return;
  event.preventDefault();
  action();
}

/** Hands the keys back to the glyphs. */
function leaveControl() {
  document.activeElement.blur();
  $("scroller").focus();
}

function keepSettings() {
  for (const control of all(".tools input, #typed")) {
    if (control.type !== "radio") settings.controls[control.id] = control.type === "checkbox" ? control.checked : control.value;
    else if (control.checked) settings.controls[control.name] = control.value;
  }
  // Text that the designer has not changed follows the next build.
  if ($("typed").value === data.text) delete settings.controls.typed;
  keep("settings", settings);
}

function restoreSettings() {
  $("typed").value = data.text;
  for (const [name, value] of Object.entries(settings.controls)) {
    if (!$(name)) choose(name, value);
    else $(name)[$(name).type === "checkbox" ? "checked" : "value"] = value;
  }
}

function switchLanguage() {
  const place = grid.at;
  settings.chinese = !settings.chinese;
  keepSettings();
  translatePage();
  showCounts();
  listGlyphs();
  grid.at = Math.min(place, Math.max(grid.list.length - 1, 0));
  showView();
}

function onInput({ target, isComposing }) {
  if (target === $("search")) return isComposing || find(target.value);
  if (target.name === "view") return showView();
  if (target.name === "order") $("search").value = "";
  if (target === $("cellSize")) setFull(false);
  else if (target.closest("#glyphs")) listGlyphs();
  else setText();
  keepSettings();
}

function listen() {
  const clicks = {
    approve: () => toggle("approved"), reject: () => toggle("rejected"), outline: toggleOutline, full: KEYS.f,
    save, help: showHelp, language: switchLanguage,
    copy: () => navigator.clipboard.writeText($("command").textContent).then(() => $("copy").textContent = say("copied")),
    rows: ({ target }) => target.closest(".cell") && goTo(Number(target.closest(".cell").dataset.at)),
    setting: ({ target }) => {
      const text = target.closest("span")?.dataset.text, glyph = glyphOf.get(text) ?? (drawn.has(text) && ownGlyph(text));
      if (glyph) showMark(glyph);
    },
  };
  for (const [id, action] of Object.entries(clicks)) $(id).addEventListener("click", action);
  $("rows").addEventListener("dblclick", () => setFull(true));
  $("scroller").addEventListener("scroll", drawGrid);
  $("search").addEventListener("compositionend", () => find($("search").value));
  addEventListener("input", onInput);
  addEventListener("keydown", onKey);
  // After a control was used with the mouse, the arrow keys should not go on changing it.
  addEventListener("pointerup", ({ target }) => target.closest(".choice, .size, .tick") && setTimeout(leaveControl));
  addEventListener("resize", () => inGrid() && layOutGrid());
  addEventListener("storage", () => { // The same sheet in another tab.
    recallMarks();
    redrawGrid();
    showCounts();
    inspect(inspected);
  });
}

recallMarks();
restoreSettings();
translatePage();
showCounts();
document.querySelector("[value=trial]").parentNode.hidden = !data.heldOut.length;
if (data.warnings) document.querySelector("[data-word=notes]").dataset.count = data.warnings;
await loadFont();
listen();
listGlyphs();
leaveControl();
document.body.dataset.ready = true;
