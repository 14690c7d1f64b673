// Keeps the rows that scrolling or clicking takes out of a list, as a virtual list or a "next" button does.

/** The longest text of a row. Anything longer is a part of the page's layout. */
const MAX_ROW_TEXT = 5000;
/** The shortest text whose loss is counted. Labels and counters are shorter. */
const MIN_PASSAGE = 40;

/**
 * @typedef {object} List
 * @property {Element} element
 * @property {Map<string, Element>} shown The rows at the last look, by their text.
 * @property {Map<string, Node>} seen A copy of every row so far, in order, by its text.
 * @property {boolean} replacesRows Whether rows have given way to others.
 */
/** @type {Map<string, List>} The lists by their place in the page, since a list's element may be replaced too. */
const lists = new Map();
/** @type {Set<string>} The longer texts that the page has shown. */
const passages = new Set();
/** The value of activity at the last look. */
let activityAtLastLook = -1;

/**
 * @param {Element} element
 * @returns {Map<string, Element>} Its children of the commonest name, by their text.
 */
function rowsOf(element) {
  const groups = Map.groupBy(element.children, (child) => child.localName);
  const [rows = []] = [...groups.values()].sort((a, b) => b.length - a.length);
  const byText = new Map(rows.map((row) => [row.textContent.trim(), row]));
  byText.delete("");
  return [...byText.keys()].some((text) => text.length > MAX_ROW_TEXT) ? new Map() : byText;
}

/**
 * @param {List} list
 * @param {Map<string, Element>} rows What the list shows now.
 * @param {string} pageText
 */
function updateList(list, rows, pageText) {
  const added = [...rows].filter(([text]) => !list.seen.has(text));
  const gone = [...list.shown].filter(([text]) => !rows.has(text) && !pageText.includes(text));
  // A row or two whose text has changed may only have been opened, or have counted something.
  const removed = gone.filter(([, row]) => !row.isConnected);
  if (added.length > 0 && (removed.length >= 2 || gone.length >= 3)) list.replacesRows = true;

  for (const [text, row] of list.shown) {
    const wasFilledIn = !rows.has(text) && row.isConnected && row.textContent.includes(text);
    if (wasFilledIn || (!list.replacesRows && !rows.has(text))) list.seen.delete(text);
  }
  for (const [text, row] of added) list.seen.set(text, copyNode(inertDocument(), row));
  list.shown = rows;
}

/**
 * @param {Node} node
 * @param {string} place
 * @param {string} pageText
 */
function noteRowsBelow(node, place, pageText) {
  if (node instanceof Text && node.data.trim().length >= MIN_PASSAGE) passages.add(node.data.trim());
  if (!(node instanceof Element) || NOT_CONTENT.includes(node.localName)) return;
  let list = lists.get(place);
  if (!list && node.childElementCount >= 2) {
    list = { element: node, shown: new Map(), seen: new Map(), replacesRows: false };
    lists.set(place, list);
  }
  if (list) {
    list.element = node;
    updateList(list, rowsOf(node), pageText);
    if (list.replacesRows) return; // what is in the rows is kept with them
  }
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const child of shownChildren(node)) {
    const count = (counts.get(child.nodeName) ?? 0) + 1;
    counts.set(child.nodeName, count);
    noteRowsBelow(child, `${place}/${child.nodeName}${count}`, pageText);
  }
}

/** Takes a look at the page's lists. It is called before anything that may change them. */
function noteRows() {
  if (activity === activityAtLastLook || !document.body) return;
  activityAtLastLook = activity;
  noteRowsBelow(document.body, "", document.body.textContent);
}

/** @returns {List[]} */
function replacingLists() {
  return [...lists.values()].filter((list) => list.replacesRows && list.element.isConnected);
}

/** Measures the page's content, with the rows that it no longer shows. */
function contentSoFar() {
  noteRows();
  let size = contentSize(document.body);
  for (const { seen, shown } of replacingLists()) {
    for (const [text, row] of seen) size += shown.has(text) ? 0 : contentSize(row);
  }
  return size;
}

/** @returns {Map<Node, Node[]>} The children of each list that has replaced rows, with all its rows among them. */
function restoredLists() {
  if (activityAtLastLook >= 0) noteRows();
  return new Map(replacingLists().map(({ element, shown, seen }) => {
    /** @type {Node[]} */
    const children = [...element.childNodes];
    /** @type {Set<Node>} */
    const rows = new Set(shown.values());
    const others = children.filter((child) => !rows.has(child));
    const allRows = [...seen].map(([text, copy]) => shown.get(text) ?? copy);
    const firstRow = children.findIndex((child) => rows.has(child));
    return [element, others.toSpliced(Math.max(0, firstRow), 0, ...allRows)];
  }));
}

/**
 * @param {Element} copy The page as it is captured.
 * @returns {number} The length of the passages that the page showed earlier, and that the copy lacks.
 */
function lostText(copy) {
  if (passages.size === 0) return 0;
  const missing = new Set(passages);
  const texts = copy.ownerDocument.createTreeWalker(copy, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) missing.delete(/** @type {Text} */ (texts.currentNode).data.trim());
  return [...missing].reduce((length, passage) => length + passage.length, 0);
}
