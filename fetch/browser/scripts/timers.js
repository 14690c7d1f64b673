// Keeps track of the page's timers, so that a short one can be run early instead of being waited for.

const nativeSetTimeout = setTimeout.bind(window);
const nativeSetInterval = setInterval.bind(window);
const nativeClearTimer = clearTimeout.bind(window);
const nativeRequestFrame = requestAnimationFrame.bind(window);
const nativeNow = performance.now.bind(performance);
const nativeDateNow = Date.now;

/** The time that an idle callback is given, in milliseconds. */
const IDLE_PERIOD = 50;

/** How far the page's clock is ahead of the real one, in milliseconds. */
let skippedTime = 0;
/** Set once the page has been captured. */
let stopped = false;
/** Whether the page has asked for an animation frame that has not come yet. */
let frameRequested = false;

/** @typedef {{due: number, run: () => void, repeats: boolean}} Timer */
/** @type {Map<number, Timer>} The timers that have not run yet, by id. */
const timers = new Map();

// Code that checks the clock when its timer fires, as a debounce does, must find that the time has passed.
performance.now = () => nativeNow() + skippedTime;
Date.now = () => nativeDateNow() + Math.ceil(skippedTime);

/**
 * @param {typeof nativeSetTimeout} start
 * @param {boolean} repeats
 * @returns {(handler: TimerHandler, delay?: number, ...args: unknown[]) => number}
 */
function tracked(start, repeats) {
  return (handler, delay, ...args) => {
    if (typeof handler !== "function") return start(handler, delay);
    const run = () => {
      timers.delete(id);
      if (stopped) nativeClearTimer(id);
      else handler.apply(window, args);
    };
    const id = start(run, delay);
    timers.set(id, { due: nativeNow() + skippedTime + (Number(delay) || 0), run, repeats });
    return id;
  };
}

window.setTimeout = tracked(nativeSetTimeout, false);
window.setInterval = tracked(nativeSetInterval, true);
window.clearTimeout = window.clearInterval = (id) => {
  timers.delete(Number(id));
  nativeClearTimer(id);
};
// An idle callback is made a timer, so that the page is not taken before it has run.
window.requestIdleCallback = (callback) =>
  window.setTimeout(() => {
    const start = nativeNow();
    callback({ didTimeout: false, timeRemaining: () => Math.max(0, IDLE_PERIOD - (nativeNow() - start)) });
  }, 1);
window.cancelIdleCallback = window.clearTimeout;
window.requestAnimationFrame = (callback) => {
  frameRequested = true;
  return nativeRequestFrame((time) => stopped || callback(time + skippedTime));
};

/**
 * @param {Set<number>} [ignored] The ids of timers to leave out.
 * @returns {{id: number, timer: Timer, wait: number} | undefined} The timer that is due first.
 */
function nextTimer(ignored) {
  let first;
  for (const [id, timer] of timers) {
    if (ignored?.has(id)) continue;
    if (!first || timer.due < first.timer.due) first = { id, timer };
  }
  return first && { ...first, wait: Math.max(0, first.timer.due - nativeNow() - skippedTime) };
}

/**
 * Moves the clock on to a timer and runs it. An interval goes on at its own pace afterwards.
 * @param {{id: number, timer: Timer, wait: number}} next
 */
function runEarly({ id, timer, wait }) {
  skippedTime += wait;
  if (!timer.repeats) nativeClearTimer(id);
  try {
    timer.run();
  } catch (error) {
    reportError(error);
  }
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => nativeSetTimeout(resolve, milliseconds));
}

/** Waits until the browser has drawn a frame and told the page's observers of it. */
async function nextFrame() {
  frameRequested = false;
  await Promise.race([new Promise(nativeRequestFrame), sleep(1000)]);
  await sleep(0);
}

/** Stops the page's work, so that its tab costs nothing until the next page. */
function stop() {
  stopped = true;
  window.stop();
  for (const animation of document.getAnimations()) animation.cancel();
  // Without this, going to another #/route of the same address would keep the document and what it shows.
  History.prototype.replaceState.call(history, null, "", `${location.origin}/?crawl-idle-tab`);
  sessionStorage.clear();
  window.name = "";
  return true;
}
