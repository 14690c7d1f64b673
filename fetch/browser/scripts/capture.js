// Writes out the document as plain HTML.

/** @type {Document | undefined} */
let inert;

/** Returns the document that holds copies. It runs no scripts and loads nothing. */
function inertDocument() {
  inert ??= document.implementation.createHTMLDocument();
  return inert;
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
 * @param {Document} copy
 * @param {Node} node
 * @param {Map<Node, Node[]>} [otherChildren] What to copy in place of some elements' children.
 * @returns {Node}
 */
function copyNode(copy, node, otherChildren) {
  if (!(node instanceof Element) || node.localName === "template") return copy.importNode(node, true);
  if (node.localName === "noscript") return copy.createTextNode("");
  if (node instanceof HTMLStyleElement && node.sheet) {
    // Libraries add rules straight to the sheet, and leave the element empty.
    const inShadow = node.getRootNode() !== document;
    const css = node.textContent.trim();
    if (inShadow || !css) return makeStyle(copy, css || rulesOf(node.sheet), inShadow);
  }
  const element = copy.importNode(node, false);
  for (const child of otherChildren?.get(node) ?? shownChildren(node)) {
    element.appendChild(copyNode(copy, child, otherChildren));
  }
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
 * @returns {{html: string, tooLarge: boolean, lostText: number, blank: boolean, triedWebSocket: boolean}}
 */
function capture(requestedURL, maxLength) {
  const copy = inertDocument();
  const root = /** @type {Element} */ (copyNode(copy, document.documentElement, restoredLists()));
  const head = root.querySelector("head") ?? root.insertBefore(copy.createElement("head"), root.firstChild);
  fixHead(copy, head, requestedURL);
  const html = (document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>\n" : "") + root.outerHTML;
  const tooLarge = maxLength > 0 && html.length > maxLength;
  return {
    html: tooLarge ? "" : html.toWellFormed(), tooLarge, lostText: lostText(root), blank: isBlank(), triedWebSocket,
  };
}
