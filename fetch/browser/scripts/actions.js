// What a reader would do on the page: scroll, click and type.

/** The least growth, as contentSize measures it, for which a click has brought more. A counter grows less. */
const MIN_GROWTH = 8;
/** The most screens to scroll through in one go. */
const MAX_SCREENS = 200;
/** The longest timer, in milliseconds, that is run early after a scroll. A longer one has another purpose. */
const MAX_SCROLL_TIMER = 1000;
/** After so many screens whose requests brought nothing, they are taken for analytics and not waited for. */
const MAX_WAITS_IN_VAIN = 3;

/** @type {number | undefined} The size of the content before the last scroll. */
let sizeBeforeScroll;
/** @type {number | undefined} Its size when scrolling stopped to wait for data, if it did. */
let sizeBeforeWait;
/** How many of those waits brought no content. */
let waitsInVain = 0;
/** @type {{element: Element, sizeBefore: number} | undefined} */
let lastClick;
/** @type {WeakSet<Element>} */
const clicked = new WeakSet();

/** How many requests the page's scripts have made. */
let dataRequests = 0;
beforeCall(window, "fetch", () => dataRequests++);
beforeCall(XMLHttpRequest.prototype, "send", () => dataRequests++);

/** Ends the animations that have an end, so that what is fading in can be seen. */
function finishAnimations() {
  for (const animation of document.getAnimations()) {
    const hasEnd = animation.playbackRate !== 0 && animation.effect?.getComputedTiming().endTime !== Infinity;
    if (hasEnd) animation.finish();
  }
}

/** Returns the page itself and its tallest box that scrolls, since an application often scrolls a panel instead. */
function scrollers() {
  const boxes = findAll("*").filter((element) =>
    element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY));
  boxes.sort((a, b) => b.clientHeight * b.clientWidth - a.clientHeight * a.clientWidth);
  return [document.scrollingElement ?? document.documentElement, ...boxes.slice(0, 1)];
}

/**
 * Runs the timer with which a page waits for scrolling to stop before it fills the screen.
 * @param {Set<number>} olderTimers The ids of the timers from before the scroll.
 */
async function runScrollTimer(olderTimers) {
  const next = nextTimer(olderTimers);
  if (!next || next.wait > MAX_SCROLL_TIMER) return;
  runEarly(next);
  await waitForQuiet();
  await waitForFrames();
}

/**
 * Scrolls to the end a screen at a time, so that all that loads on coming into view does. It stops early at a screen
 * that asks for data, and the next call goes on from there.
 * @returns {Promise<boolean>} False if nothing was done, because the last scroll brought nothing.
 */
async function scrollToEnd() {
  const size = contentSoFar();
  if (size === sizeBeforeWait) waitsInVain++;
  sizeBeforeWait = undefined;
  if (sizeBeforeScroll !== undefined && size <= sizeBeforeScroll) return false;
  sizeBeforeScroll = size;
  resetLimits();
  for (const box of scrollers()) {
    const end = box.scrollHeight - box.clientHeight;
    if (box.scrollTop > 0 && box.scrollTop >= end - 1) {
      // The browser has kept the end in view while content was added. It must come into view anew.
      box.scrollBy({ top: -2 * box.clientHeight, behavior: "instant" });
      await nextFrame();
    }
    for (let screens = 0; screens < MAX_SCREENS && box.scrollTop < end; screens++) {
      const before = box.scrollTop;
      const requestsBefore = dataRequests;
      const timersBefore = new Set(timers.keys());
      box.scrollBy({ top: box.clientHeight, behavior: "instant" });
      await nextFrame();
      if (box.scrollTop === before) break;
      await waitForQuiet();
      if (dataRequests === requestsBefore) await runScrollTimer(timersBefore);
      noteRows();
      const mayBringRows = waitsInVain < MAX_WAITS_IN_VAIN || replacingLists().length > 0;
      if (dataRequests !== requestsBefore && mayBringRows && box.scrollTop < end - 1) {
        // The data may be for a list that keeps only the rows in view, so it must arrive before the next screen.
        sizeBeforeScroll = undefined;
        sizeBeforeWait = contentSoFar();
        return true;
      }
    }
  }
  return true;
}

/** @param {Element} element */
function press(element) {
  const options = { bubbles: true, cancelable: true, composed: true, view: window };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    element.dispatchEvent(new PointerEvent(type, options));
  }
}

/** @param {Element} element */
function canBeClicked(element) {
  return isVisible(element) && !element.matches(":disabled, [aria-disabled=true], [aria-expanded=true]");
}

/**
 * Clicks the element that was clicked last if that brought more, or else the next one that selector matches.
 * @param {string} selector
 * @returns {boolean} False if there was nothing left to click.
 */
function clickNext(selector) {
  const size = contentSoFar();
  finishAnimations();
  const candidates = findAll(selector).filter(canBeClicked);
  let element = candidates.find((candidate) => !clicked.has(candidate));
  if (lastClick && candidates.includes(lastClick.element)) {
    // If the content shrank, the element is a switch, and another click brings the content back.
    const growth = size - lastClick.sizeBefore;
    if (growth <= -MIN_GROWTH) {
      press(lastClick.element);
      lastClick = undefined;
      return true;
    }
    if (growth >= MIN_GROWTH) element = lastClick.element;
  }
  if (!element) return false;
  lastClick = { element, sizeBefore: size };
  clicked.add(element);
  resetLimits();
  press(element);
  return true;
}

/**
 * Starts to load the pictures that would wait until they are scrolled to.
 * @returns {number} The height of the page.
 */
function loadPictures() {
  for (const picture of findAll("img[loading=lazy]")) picture.setAttribute("loading", "eager");
  window.scrollTo({ top: 0, behavior: "instant" });
  return document.documentElement.scrollHeight;
}

/**
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function enter(input, value) {
  if (input.type === "checkbox" || input.type === "radio") {
    if (!input.checked) input.click();
    return;
  }
  input.focus();
  input.select?.();
  // Inserting text raises the events that typing does, which frameworks need. It does not work on a <select>.
  if (!input.select || input.type === "hidden" || !document.execCommand("insertText", false, value)) {
    input.value = value;
  }
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {HTMLInputElement} input */
function submit(input) {
  if (input.form) {
    const button = input.form.querySelector("[type=submit], button:not([type])") ??
      [...input.form.querySelectorAll("button")].at(-1);
    if (button) press(button);
    else input.form.requestSubmit();
    return;
  }
  for (let box = input.parentElement; box; box = box.parentElement) {
    const buttons = [...box.querySelectorAll("button, [type=submit], [role=button]")].filter(isVisible);
    if (buttons.length > 0) return press(buttons[buttons.length - 1]);
  }
  input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", keyCode: 13, bubbles: true }));
}

/**
 * Fills in those of the fields that the page shows, found by name or id, and sends them.
 * @param {{name: string, value: string}[]} fields
 * @returns {Promise<string[]>} The names of the fields that were sent.
 */
async function fillIn(fields) {
  finishAnimations();
  const inputs = /** @type {HTMLInputElement[]} */ (findAll("input, textarea, select"));
  const filled = [];
  let last;
  for (const { name, value } of fields) {
    const input = inputs.find((candidate) => (candidate.name === name || candidate.id === name) &&
      (candidate.type !== "radio" || candidate.value === value) &&
      (candidate.type === "hidden" || isVisible(candidate)));
    if (!input) continue;
    enter(input, value);
    filled.push(name);
    last = input;
  }
  if (!last) return filled;
  resetLimits();
  await waitForQuiet(); // the page may enable its button only now
  nativeSetTimeout(() => submit(last)); // after this call has returned, since sending may replace the page
  return filled;
}
