// The page's half of telling when it is ready. The program knows which requests are open, and calls settle whenever
// none is.

/** How much waiting for timers is skipped, in milliseconds: more while the page still looks unfinished. */
const TIMER_BUDGET = 3000;
const UNFINISHED_TIMER_BUDGET = 10000;
/** These end the wait on a page whose timers or changes never stop. */
const MAX_EARLY_TIMERS = 40;
const MAX_BUSY_ROUNDS = 150;
/** How long an answer may take to reach the page, in milliseconds. That of a worker's request never does. */
const DELIVERY_TIMEOUT = 1500;

/** The size, as contentSize measures it, of a page that is not blank. */
const LEAST_CONTENT = 20;

const PLACEHOLDERS =
  "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=skeleton i], [class*=spinner i]";

/** What has been used of the limits since the page loaded or was last acted on. */
let used = { time: 0, timers: 0, rounds: 0 };
/** Goes up whenever the page does something. */
let activity = 0;
/** Whether the page has observers that hear of changes only when a frame is drawn. */
let observesLayout = false;
/** Whether the page has tried to open a WebSocket, which cannot work. */
let triedWebSocket = false;
/** @type {Map<string, number>} How many answers have arrived for each URL, less those that settle has waited for. */
const delivered = new Map();

const changes = new MutationObserver(() => activity++);

/** @param {Node} root */
function watchChanges(root) {
  changes.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter: ["src", "href"] });
}
watchChanges(document);

/**
 * Calls listener before every call of a method.
 * @param {Record<string, Function>} prototype
 * @param {string} method
 * @param {() => void} listener
 */
function beforeCall(prototype, method, listener) {
  const native = prototype[method];
  prototype[method] = function (/** @type {unknown[]} */ ...args) {
    listener();
    return native.apply(this, args);
  };
}

// React works in slices that change nothing until the last one, and passes from each to the next by a message.
beforeCall(MessagePort.prototype, "postMessage", () => activity++);
beforeCall(IntersectionObserver.prototype, "observe", () => (observesLayout = true));
beforeCall(ResizeObserver.prototype, "observe", () => (observesLayout = true));

window.WebSocket = new Proxy(WebSocket, {
  construct(target, args, newTarget) {
    triedWebSocket = true;
    return Reflect.construct(target, args, newTarget);
  },
});

// A spinner would have the browser draw sixty frames a second.
addEventListener("animationstart", ({ target }) => {
  for (const animation of /** @type {Element} */ (target).getAnimations({ subtree: true })) {
    if (animation.effect?.getTiming().iterations === Infinity) animation.pause();
  }
}, { capture: true });

/** @param {PerformanceEntryList} entries */
function noteDelivered(entries) {
  for (const { name } of entries) {
    const url = name.split("#")[0];
    delivered.set(url, (delivered.get(url) ?? 0) + 1);
  }
}
const deliveries = new PerformanceObserver((list) => noteDelivered(list.getEntries()));
deliveries.observe({ type: "resource" });

/** @param {string[]} urls The requests that the program has answered. */
async function waitForDelivery(urls) {
  const giveUp = nativeNow() + DELIVERY_TIMEOUT;
  for (const url of urls) {
    noteDelivered(deliveries.takeRecords());
    while (!delivered.get(url) && nativeNow() < giveUp) {
      await sleep(5);
      noteDelivered(deliveries.takeRecords());
    }
    delivered.set(url, Math.max(0, (delivered.get(url) ?? 0) - 1));
  }
}

const postTask = scheduler.postTask.bind(scheduler);

/** Waits until the page has gone a moment without doing anything. */
async function waitForQuiet() {
  for (;;) {
    const before = activity;
    await sleep(4);
    await postTask(() => {}, { priority: "background" }); // runs only when no other task is waiting
    if (activity === before || used.rounds++ >= MAX_BUSY_ROUNDS) return;
  }
}

/** Draws the frames that the page is waiting for. An animation asks for them without end, so three must do. */
async function waitForFrames() {
  for (let frames = 0; frames < 3; frames++) {
    if (!frameRequested && !(observesLayout && frames === 0)) return;
    await nextFrame();
    await waitForQuiet();
  }
}

const nativeFetch = fetch.bind(window);

/**
 * Returns once the page's requests so far have reached the browser's main process. On a busy machine, settle's answer
 * would overtake them. It makes one more request, which takes the same way and which the program refuses.
 */
async function flushRequests() {
  await nativeFetch(`${location.origin}/?crawl-flush`).catch(() => {});
}

/** Reports whether the page shows no more than a word such as "Loading". */
function isBlank() {
  return contentSize(document.body, LEAST_CONTENT) < LEAST_CONTENT;
}

/** Reports whether the page shows nothing yet, or a sign that it is loading. */
function looksUnfinished() {
  return isBlank() || findAll(PLACEHOLDERS).some(isVisible);
}

/** Returns the next timer if the limits allow running it early. */
function shortTimer() {
  const next = nextTimer();
  if (!next || used.timers >= MAX_EARLY_TIMERS) return undefined;
  const time = used.time + next.wait;
  return time <= TIMER_BUDGET || (time <= UNFINISHED_TIMER_BUDGET && looksUnfinished()) ? next : undefined;
}

/**
 * Waits until the page is quiet, and says what it may still be waiting for.
 * @param {string[]} answered The URLs answered since the last call.
 * @param {boolean} runTimer Whether to run the next short timer first. The program allows that only while no request
 *   is open, or the timer might be the timeout of one.
 * @returns {Promise<"loading" | "timer" | "unfinished" | "ready">}
 */
async function settle(answered, runTimer) {
  const next = runTimer && shortTimer();
  if (next) {
    used.time += next.wait;
    used.timers++;
    runEarly(next);
  }
  await waitForDelivery(answered);
  await waitForQuiet();
  if (document.readyState !== "complete") return "loading";
  if (shortTimer()) return "timer";
  await waitForFrames();
  if (shortTimer()) return "timer";
  if (looksUnfinished()) return "unfinished";
  await flushRequests();
  return "ready";
}

/** Gives the page its limits anew, to react to a click or to scrolling. */
function resetLimits() {
  used = { time: 0, timers: 0, rounds: 0 };
}
