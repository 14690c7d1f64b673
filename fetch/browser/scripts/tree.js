// Reads the document as it is shown, with shadow roots in place.

const NOT_CONTENT = ["script", "style", "noscript"];

/** @type {WeakMap<Element, ShadowRoot>} Closed roots cannot be reached from their hosts. */
const shadowRoots = new WeakMap();
const nativeAttachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = nativeAttachShadow.call(this, options);
  shadowRoots.set(this, root);
  watchChanges(root);
  return root;
};

/** @param {Element} element */
function shadowRootOf(element) {
  return element.shadowRoot ?? shadowRoots.get(element);
}

/**
 * @param {Node} node
 * @returns {Iterable<Node>} The children that the node shows.
 */
function shownChildren(node) {
  if (node instanceof HTMLSlotElement) {
    const assigned = node.assignedNodes();
    if (assigned.length > 0) return assigned;
  }
  return (shadowRootOf(/** @type {Element} */ (node)) ?? node).childNodes;
}

/**
 * Like querySelectorAll, but it also looks inside shadow roots.
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {Element[]}
 */
function findAll(selector, root = document) {
  let found = [...root.querySelectorAll(selector)];
  for (const element of root.querySelectorAll("*")) {
    const shadow = shadowRootOf(element);
    if (shadow) found = found.concat(findAll(selector, shadow));
  }
  return found;
}

/** @param {string} selector */
function has(selector) {
  return findAll(selector).length > 0;
}

/** @param {Element} element */
function isVisible(element) {
  return element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
}

/**
 * Measures what a node shows: its characters of text, with a picture counted as a line.
 * @param {Node | null} node
 * @param {number} enough Counting may stop here.
 * @returns {number}
 */
function contentSize(node, enough = Infinity) {
  if (node instanceof Text) return node.data.trim().length;
  if (!(node instanceof Element) || NOT_CONTENT.includes(node.localName)) return 0;
  let size = ["img", "canvas", "video", "iframe"].includes(node.localName) ? 80 : 0;
  for (const child of shownChildren(node)) {
    if (size >= enough) break;
    size += contentSize(child, enough - size);
  }
  return size;
}
