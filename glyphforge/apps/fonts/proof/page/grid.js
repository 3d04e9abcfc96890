// The grid of glyphs. Only the rows in view exist, so its speed does not depend on the font's size.

const HEADING_HEIGHT = 52, CELL_MARGIN = 16, CAPTION_HEIGHT = 18, SMALLEST_CAPTIONED = 64;

const grid = { sections: [], list: [], rows: [], shown: new Map(), at: 0 };

function fillGrid(sections) {
  grid.sections = sections.filter(section => section.glyphs.length);
  grid.list = grid.sections.flatMap(section => section.glyphs);
  grid.at = 0;
  $("nothing").hidden = grid.list.length > 0;
  $("scroller").scrollTop = 0;
  layOutGrid();
}

function layOutGrid() {
  const width = $("scroller").clientWidth || innerWidth, size = Number($("cellSize").value);
  const picture = Math.min(Math.round(size * SIDE / data.em), width - CELL_MARGIN);
  const columns = Math.max(1, Math.floor(width / (picture + CELL_MARGIN)));
  grid.hasCaptions = size >= SMALLEST_CAPTIONED;
  const height = picture + CELL_MARGIN + (grid.hasCaptions ? CAPTION_HEIGHT : 0);
  let top = 0, first = 0;
  grid.rows = [];
  const addRow = row => {
    grid.rows.push({ top, first, ...row });
    top += row.height;
    first += row.count;
  };
  for (const section of grid.sections) {
    if (section.title) addRow({ section, height: HEADING_HEIGHT, count: 0 });
    for (let left = section.glyphs.length; left > 0; left -= columns) addRow({ height, count: Math.min(left, columns) });
  }
  $("rows").style.cssText = `height: ${top}px; --cell: ${100 / columns}%; --glyph: ${picture}px`;
  $("cellSizeShown").value = `${size} px`;
  redrawGrid();
}

function cellAt(at) {
  const glyph = grid.list[at], cell = make("div", { className: `cell ${verdictOf(glyph)}`, id: `cell-${at}` }, pictureOf(glyph.character));
  Object.assign(cell, { role: "option", ariaLabel: glyph.character, ariaSelected: at === grid.at });
  cell.dataset.at = at;
  const reasons = glyph.reasons.map(sayReason).join(", ");
  if (grid.hasCaptions) cell.append(make("small", { className: reasons ? "flagged" : "", title: reasons }, reasons || codeOf(glyph.character)));
  return cell;
}

function rowElement({ top, height, first, count, section }) {
  const row = make("div", { className: section ? "row heading" : "row", style: `top: ${top}px; height: ${height}px` });
  if (section?.part) row.append(donorPicture(section.part));
  if (section) row.append(make("b", {}, section.title), make("span", {}, section.glyphs.length.toLocaleString("en")));
  for (let at = first; at < first + count; at++) row.append(cellAt(at));
  return row;
}

function drawGrid() {
  const { scrollTop, clientHeight } = $("scroller"), margin = clientHeight / 4;
  const inView = new Set(grid.rows.filter(row => row.top + row.height > scrollTop - margin && row.top < scrollTop + clientHeight + margin));
  for (const [row, element] of grid.shown) {
    if (inView.has(row)) continue;
    element.remove();
    grid.shown.delete(row);
  }
  for (const row of inView) if (!grid.shown.has(row)) grid.shown.set(row, $("rows").appendChild(rowElement(row)));
}

function redrawGrid() {
  $("rows").replaceChildren();
  grid.shown.clear();
  drawGrid();
}

function redrawCells(character) {
  for (const cell of all(".cell")) if (cell.ariaLabel === character) cell.replaceWith(cellAt(Number(cell.dataset.at)));
}

const rowOf = at => grid.rows.find(row => at < row.first + row.count);

function moveCursor(to) {
  if (!grid.list.length) return;
  $(`cell-${grid.at}`)?.setAttribute("aria-selected", false);
  grid.at = Math.max(0, Math.min(to, grid.list.length - 1));
  const row = rowOf(grid.at), scroller = $("scroller");
  scroller.scrollTop = Math.min(row.top - HEADING_HEIGHT, Math.max(scroller.scrollTop, row.top + row.height - scroller.clientHeight));
  drawGrid();
  $(`cell-${grid.at}`)?.setAttribute("aria-selected", true);
  scroller.setAttribute("aria-activedescendant", `cell-${grid.at}`);
}

/** The place that is `count` rows below the cursor, in its column. */
function rowsBelow(count) {
  const rows = grid.rows.filter(row => row.count), from = rowOf(grid.at);
  const to = rows[Math.max(0, Math.min(rows.indexOf(from) + count, rows.length - 1))];
  return to ? to.first + Math.min(grid.at - from.first, to.count - 1) : 0;
}
