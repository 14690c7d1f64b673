// Reads the document as it is shown, with shadow roots in place, and writes it out as plain HTML.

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
  if (!(node instanceof Element) || ["script", "style", "noscript"].includes(node.localName)) return 0;
  let size = ["img", "canvas", "video", "iframe"].includes(node.localName) ? 80 : 0;
  for (const child of shownChildren(node)) {
    if (size >= enough) break;
    size += contentSize(child, enough - size);
  }
  return size;
}

/** @param {CSSStyleSheet} sheet */
function rulesOf(sheet) {
  return Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");
}

/**
 * Returns a <style> that holds css. The styles of a shadow root are kept to the element that they are put in.
 * @param {Document} copy
 * @param {string} css
 * @param {boolean} inShadow
 */
function makeStyle(copy, css, inShadow) {
  const style = copy.createElement("style");
  const scoped = css.replace(/:host\(/g, ":scope:is(").replace(/:host(?![-\w])/g, ":scope");
  style.textContent = (inShadow ? `@scope {\n${scoped}\n}` : css).replace(/<\/style/gi, "<\\/style");
  return style;
}

/**
 * Copies a node into a document that runs no scripts and loads nothing.
 * @param {Document} copy
 * @param {Node} node
 * @returns {Node}
 */
function copyNode(copy, node) {
  if (!(node instanceof Element) || node.localName === "template") return copy.importNode(node, true);
  if (node.localName === "noscript") return copy.createTextNode("");
  if (node instanceof HTMLStyleElement && node.sheet) {
    // Libraries add rules straight to the sheet, and leave the element empty.
    const inShadow = node.getRootNode() !== document;
    const css = node.textContent.trim();
    if (inShadow || !css) return makeStyle(copy, css || rulesOf(node.sheet), inShadow);
  }
  const element = copy.importNode(node, false);
  for (const child of shownChildren(node)) element.appendChild(copyNode(copy, child));
  for (const sheet of shadowRootOf(node)?.adoptedStyleSheets ?? []) {
    element.appendChild(makeStyle(copy, rulesOf(sheet), true));
  }
  return element;
}

/**
 * Makes the copy say that it is UTF-8, and keeps its links right if the page has changed its address.
 * @param {Document} copy
 * @param {Element} head
 * @param {string} requestedURL
 */
function fixHead(copy, head, requestedURL) {
  for (const sheet of document.adoptedStyleSheets) head.append(makeStyle(copy, rulesOf(sheet), false));
  if (location.href.split("#")[0] !== requestedURL.split("#")[0]) {
    const base = head.querySelector("base[href]") ?? copy.createElement("base");
    base.setAttribute("href", document.baseURI.split("#")[0]);
    head.prepend(base);
  }
  for (const old of head.querySelectorAll("meta[charset], meta[http-equiv=content-type i]")) old.remove();
  const charset = copy.createElement("meta");
  charset.setAttribute("charset", "utf-8");
  head.prepend(charset);
}

/**
 * @param {string} requestedURL
 * @param {number} maxLength Zero is no limit.
 * @returns {{html: string, tooLarge: boolean}}
 */
function capture(requestedURL, maxLength) {
  const copy = document.implementation.createHTMLDocument();
  const root = /** @type {Element} */ (copyNode(copy, document.documentElement));
  const head = root.querySelector("head") ?? root.insertBefore(copy.createElement("head"), root.firstChild);
  fixHead(copy, head, requestedURL);
  const html = (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>\n" : "") + root.outerHTML;
  const tooLarge = maxLength > 0 && html.length > maxLength;
  return { html: tooLarge ? "" : html.toWellFormed(), tooLarge };
}
