// Pending actions without reloads, and its keys. The page works without this script, which counts nothing
// and decides about no row: whenever an ask may have changed, it asks the server for the list again.

/** A key does not answer a card that appeared this recently: it was meant for the one before. */
const SETTLE_MS = 250;
const SEARCH_AFTER_MS = 200;
const SAID_FOR_MS = 10_000;
/** The least time between two refreshes, and the time to the next after a failure and after a success. */
const PACE_MS = 200;
const RETRY_MS = 3000;
const POLL_MS = 30_000;
const PATIENCE_MS = 30_000;
/** The most asks that the server answers together. */
const MOST_TICKED = 200;
const TOO_SOON = "Nothing was answered: this ask had only just appeared.";
const NO_REPLY = "askfirst did not reply. It is safe to try again.";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T[]}
 */
function every(selector, type, within = document) {
  return [...within.querySelectorAll(selector)].flatMap((it) => (it instanceof type ? [it] : []));
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement | undefined}
 */
function one(selector, within = document) {
  return every(selector, HTMLElement, within)[0];
}

const [inbox, said, pane, chosen] = [".inbox", "#said", ".pane", "#chosen"].flatMap((it) => one(it) ?? []);
const [finder] = every("#finder", HTMLFormElement);
const [search] = every("[name=q]", HTMLInputElement);
const [review, help] = every("#review, #keys", HTMLDialogElement);
const listPath = inbox.dataset.list ?? "";
/** The list and the card stand side by side. The stylesheet has the same width. */
const wide = matchMedia("(min-width: 62rem)");

/** The selected asks, on any page of the list as it is filtered now. */
const ticked = new Set(sessionStorage.getItem("ticked")?.match(/\w+/g));
/** @type {Map<string, HTMLElement>} The cards that were typed in, and are not being shown. */
const drafts = new Map();
/** @type {{ action: string, asks: string[] }[]} How to take back each answer, the latest last. */
const undos = [];
/** @type {WeakMap<Element, number>} How many pixels of a call, from its top, have been in view. */
const seen = new WeakMap();
let current = chosen.dataset.ask;
let listQuery = filtersOf(location.href);
let shownAt = 0;
let listScroll = 0;
let isSending = false;
let isPressedByKey = false;
let isFollowing = false;
let isDue = false;
/** @type {Promise<unknown>} */
let listTurn = Promise.resolve();
let followTimer = setTimeout(follow, POLL_MS);
let saidTimer = 0;
let searchTimer = 0;

// Talking to the server

/**
 * @param {string} url
 * @param {URLSearchParams} [body]
 * @param {boolean} mayLeave Nobody has asked for a refresh, so it must not take the page away.
 */
async function load(url, body, mayLeave = true) {
  const reading = { headers: { "Askfirst-Ticked": [...ticked].join() }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const reply = await fetch(url, body ? { method: "POST", body } : reading);
  const landed = new URL(reply.url);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  // The sign-in has ended. The server has kept what was typed.
  const isSignedOut = landed.pathname.endsWith("/login") || landed.searchParams.has("kept");
  if (!isSignedOut && one("main, #found", page)) return { page, landed };
  // Signing in leads back to what was asked for, which must be a page and not the bare list.
  if (isSignedOut && mayLeave) location.assign(body ? landed : url.replace(`${listPath}/list`, listPath));
  throw new Error(`the reply (${reply.status}) is not the page that was wanted`);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} [button]
 */
function fieldsOf(form, button) {
  const body = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => body.append(name, String(value)));
  return body;
}

/**
 * Sends one thing at a time, so that a second press cannot reach the next card.
 * @param {() => Promise<void>} work
 * @param {HTMLElement} [form]
 */
async function sending(work, form = inbox) {
  if (isSending) return;
  isSending = true;
  inbox.ariaBusy = form.ariaBusy = "true";
  try {
    await work();
  } catch {
    say(NO_REPLY);
  } finally {
    isSending = false;
    inbox.ariaBusy = form.ariaBusy = "false";
  }
}

/**
 * What a page that came back says was done, or why it was not.
 * @param {Document} page
 */
function wordsOf(page) {
  return one("#said p, .notice[role=status], .notice[autofocus], .message p", page)?.textContent ?? "";
}

/** @param {string} words */
function say(words, offersUndo = false) {
  const line = Object.assign(document.createElement("p"), { textContent: words });
  const button = Object.assign(document.createElement("button"), { textContent: "Undo", className: "plain" });
  button.onclick = undo;
  said.replaceChildren(...(words ? [line] : []), ...(offersUndo ? [button] : []));
  clearTimeout(saidTimer);
  saidTimer = setTimeout(() => said.matches(":focus-within") || say(""), SAID_FOR_MS);
}

// The list

const found = () => one("#found") ?? inbox;
const rows = () => every(".asks > li", HTMLElement);
const rowOf = (/** @type {string | undefined} */ id) => rows().find((it) => it.dataset.ask === id);

/** @param {string} url */
function filtersOf(url) {
  const query = new URL(url, location.href).searchParams;
  return String(new URLSearchParams([...query].filter(([name, value]) => value && !["ask", "answered"].includes(name))));
}

/** @param {string} [ask] */
function addressOf(ask) {
  const query = [listQuery, ask && `ask=${ask}`].filter(Boolean).join("&");
  return query ? `${listPath}?${query}` : listPath;
}

/**
 * Asks for one list at a time, so that an older one never replaces a newer.
 * @template T
 * @param {() => Promise<T>} work
 */
function inTurn(work) {
  const done = listTurn.then(work);
  listTurn = done.catch(() => {});
  return done;
}

/**
 * Puts a list from the server in place, by `show`, and takes from it all that is counted, ticked and ended.
 * @param {HTMLElement} list
 * @param {() => void} show
 */
function takeList(list, show) {
  show();
  for (const id of list.dataset.unticked?.split(",") ?? []) ticked.delete(id);
  document.dispatchEvent(new CustomEvent("counted", { detail: Number(list.dataset.count) }));
  showTicks();
  showCurrent();
}

/**
 * Shows another list, or this one from its start.
 * @param {string} url
 * @param {string} [wanted] The ask to stay on, if it is in the list.
 */
async function loadList(url, wanted) {
  const query = filtersOf(url);
  const loaded = inTurn(async () => {
    const checked = new Set(ticked);
    const { page } = await load(`${listPath}/list?${query}`);
    const list = one("#found", page);
    if (!list) return say(wordsOf(page));
    listQuery = query;
    if (document.activeElement !== search) search.value = new URLSearchParams(query).get("q") ?? "";
    const focused = document.activeElement?.closest("#found [form=finder]")?.getAttribute("name");
    // An ask that was ticked while this loaded may be one that the new filter hides.
    for (const id of ticked) if (!checked.has(id) && !one(`#row-${id}`, list)) ticked.delete(id);
    takeList(list, () => found().replaceWith(list));
    one(`#found [form=finder][name="${focused}"]`)?.focus();
    document.dispatchEvent(new Event("inserted"));
    return true;
  });
  if (!(await loaded.catch(() => say(NO_REPLY)))) return;
  const id = (rowOf(wanted) ?? rows()[0])?.dataset.ask;
  if (!id) inbox.classList.remove("reading");
  await choose(id);
}

/**
 * Makes `old` say what `fresh` does. It keeps its elements, and with them the focus and a press that has begun.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function copy(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement) || old.tagName !== fresh.tagName) return old.replaceWith(fresh);
  if ("still" in old.dataset) return;
  if (old instanceof HTMLSelectElement) return void (old === document.activeElement || old.replaceWith(fresh));
  // The page tells times by itself.
  if (old instanceof HTMLTimeElement && old.dateTime === fresh.getAttribute("datetime")) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  for (const extra of before.slice(after.length)) extra.remove();
  after.forEach((node, at) => (before[at] ? copy(before[at], node) : old.append(node)));
}

/** Brings the list up to date and moves nothing: the server is told which rows are shown, and keeps to them. */
async function refresh() {
  const wasOver = isOver();
  const got = await inTurn(async () => {
    const shown = rows().map((it) => it.dataset.ask);
    const screen = `shown=${shown.join()}&card=${current ?? ""}&newest=${found().dataset.newest}`;
    const list = one("#found", (await load(`${listPath}/list?${listQuery}&${screen}`, undefined, false)).page);
    if (!list) return "nothing";
    // In an empty list there is nothing that a new ask could move.
    if (shown.length === 0 && one(".asks > li", list)) return "first rows";
    takeList(list, () => copy(found(), list));
    return "same rows";
  }).catch(() => "nothing");
  clearTimeout(followTimer);
  followTimer = setTimeout(follow, got === "nothing" ? RETRY_MS : POLL_MS);
  if (got === "nothing") one("[data-stale]")?.removeAttribute("hidden");
  if (got === "first rows") await loadList(addressOf());
  // An Undo elsewhere has opened the ask again, and its card still says how it ended.
  if (wasOver && !isOver() && !isSending && !one(".answer", chosen)) {
    card()?.classList.add("spent");
    await choose(current);
  }
  return got !== "nothing";
}

/** Refreshes the list soon. The slower the server is, the less often it is asked. */
async function follow() {
  isDue = true;
  if (isFollowing) return;
  isFollowing = true;
  while (isDue && !document.hidden) {
    isDue = false;
    const start = performance.now();
    await refresh();
    await new Promise((done) => setTimeout(done, Math.max(PACE_MS, 2 * (performance.now() - start))));
  }
  isFollowing = false;
}

function filter() {
  clearTimeout(searchTimer);
  return loadList(`${listPath}?${fieldsOf(finder)}`);
}

// Selecting. The value of each box names the asks that it selects, on all pages.

const asksOf = (/** @type {HTMLInputElement} */ box) => box.value.match(/\w+/g) ?? [];

function showTicks() {
  for (const box of every("#several .tick input", HTMLInputElement)) {
    const asks = asksOf(box);
    box.checked = asks.length > 0 && asks.every((id) => ticked.has(id));
    box.indeterminate = !box.checked && (box.name === "all" ? ticked.size > 0 : asks.some((id) => ticked.has(id)));
    const words = box.name === "all" && one("[data-ticked]");
    if (words) words.textContent = ticked.size ? `${ticked.size} selected` : box.ariaLabel;
  }
  one("#several")?.classList.toggle("has-ticks", ticked.size > 0);
  sessionStorage.setItem("ticked", [...ticked].join());
}

/** @param {HTMLInputElement} box */
function tick(box) {
  if (box.name === "all" && !box.checked) ticked.clear();
  for (const id of asksOf(box)) {
    if (!box.checked) ticked.delete(id);
    else if (ticked.size < MOST_TICKED) ticked.add(id);
    else if (!ticked.has(id)) say(`At most ${MOST_TICKED} asks can be selected.`);
  }
  showTicks();
}

// The card

const card = () => one(`#ask-${current}:not(.spent)`, chosen);
const isOver = () => Boolean(current && found().dataset.ended?.includes(current));
const isReading = () => wide.matches || inbox.matches(".reading");

function showCurrent() {
  for (const row of rows()) one("a", row)?.setAttribute("aria-current", String(row.dataset.ask === current));
  card()?.classList.toggle("ended", isOver());
}

/** @param {HTMLElement | undefined} shown */
function showCard(shown) {
  const leaving = one(".card", chosen);
  const hadFocus = chosen.contains(document.activeElement);
  if (leaving?.matches(".typed-in")) drafts.set(leaving.id, leaving);
  drafts.delete(shown?.id ?? "");
  chosen.replaceChildren(...(shown ? [shown] : []));
  chosen.inert = false;
  showCurrent();
  pane.scrollTo(0, 0);
  if (!wide.matches && isReading()) scrollTo(0, 0);
  if (hadFocus || (!wide.matches && isReading())) shown?.focus({ preventScroll: true });
  shownAt = performance.now();
  document.dispatchEvent(new Event("inserted"));
  look();
}

/** @param {string | undefined} id */
async function choose(id) {
  current = id;
  showCurrent();
  history.replaceState(history.state, "", addressOf(inbox.matches(".reading") ? id : undefined));
  if (!id) return showCard(undefined);
  if (card()) return void (chosen.inert = false);
  if (!isReading()) return;
  const draft = drafts.get(`ask-${id}`);
  if (draft) return showCard(draft);
  if (chosen.contains(document.activeElement)) (wide.matches ? one(`#row-${id}`) : undefined)?.focus();
  chosen.inert = true;
  try {
    const { page } = await load(`${listPath}/${id}?listed`);
    if (id === current) showCard(one(".card, .message", page));
  } catch {
    if (id === current) showCard(undefined);
    say(NO_REPLY);
  }
}

/**
 * Chooses the ask and, on a narrow screen, puts its card in place of the list.
 * @param {string | undefined} id
 */
function open(id) {
  if (!isReading()) {
    listScroll = scrollY;
    history.pushState("opened", "", addressOf(id));
    // The card that is there was never in view, or is another's.
    inbox.classList.add("reading");
    showCard(one(`#ask-${id}`, chosen));
  }
  inbox.classList.add("reading");
  return choose(id);
}

function backToList() {
  inbox.classList.remove("reading");
  history.replaceState(null, "", addressOf());
  scrollTo(0, listScroll);
  one(`#row-${current}`)?.focus();
}

/** @param {1 | -1} step */
async function move(step) {
  const all = rows();
  const at = all.findIndex((it) => it.dataset.ask === current);
  const row = all[at + step];
  const older = step > 0 ? one(".pages [rel=next]") : undefined;
  if (!row) return older?.click();
  one("a", row)?.focus();
  await (isReading() ? open : choose)(row.dataset.ask);
}

/** Goes on to the nearest ask that still waits for this person. */
async function moveOn() {
  const all = rows();
  const at = all.findIndex((it) => it.dataset.ask === current);
  const next = [...all.slice(at + 1), ...all.slice(0, at).reverse()].find((it) => !it.matches(".settled, .for-others"));
  if (!next) return loadList(`${listPath}?${listQuery.replace(/(^|&)cursor=\w+/, "")}`);
  if (wide.matches) one("a", next)?.focus();
  await choose(next.dataset.ask);
}

// What has been in view

function look() {
  const call = one(".call", chosen);
  if (!call || !isReading() || document.hidden) return;
  const { top } = call.getBoundingClientRect();
  const bottom = Math.min(innerHeight, one(".stays", chosen)?.getBoundingClientRect().top ?? Infinity);
  const before = seen.get(call) ?? 0;
  if (top + before >= -1) seen.set(call, Math.max(before, bottom - top));
}

/**
 * What lies beneath a fold that has just opened has not been seen.
 * @param {Element} fold
 */
function forgetFrom(fold) {
  const call = fold.closest(".call");
  if (!call) return;
  const offset = (fold.closest("div.fold") ?? fold).getBoundingClientRect().top - call.getBoundingClientRect().top;
  seen.set(call, Math.min(seen.get(call) ?? 0, offset));
}

/** Brings on the first part of the call that has not been in view. False if there is none. */
function showUnseen() {
  const call = one(".call", chosen);
  if (!call) return false;
  const folds = every("details.fold:not([open]), .fold > details:not([open])", HTMLDetailsElement, call);
  for (const fold of folds) {
    fold.open = true;
    forgetFrom(fold);
  }
  look();
  const { top, height } = call.getBoundingClientRect();
  const upTo = seen.get(call) ?? 0;
  if (upTo >= height - 1) return folds.length > 0;
  (wide.matches ? pane : window).scrollBy(0, top + upTo - 48);
  look();
  return true;
}

// Answering

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function answer(form, button) {
  const [id, sent] = [current ?? "", card()];
  const { page, landed } = await load(form.action, fieldsOf(form, button));
  if (!landed.searchParams.has("answered")) return showResult(id, page, form.action.endsWith("/undo"));
  sent?.classList.remove("typed-in");
  sent?.classList.add("spent");
  drafts.delete(`ask-${id}`);
  undos.push({ action: `${listPath}/${id}/undo`, asks: [id] });
  await refresh();
  say(wordsOf(page), Boolean(one("#said form button", page)));
  if (id === current) await moveOn();
}

/**
 * Shows the card that came back from a refused answer, an Undo or a Withdraw.
 * @param {string} id
 * @param {Document} page
 * @param {boolean} wasUndo
 */
async function showResult(id, page, wasUndo) {
  const shown = one(".card", page);
  const fault = shown && one("[role=alert][autofocus]", shown);
  // An Undo may open asks that have no row any longer.
  await (wasUndo && shown && one(".answer", shown) ? loadList(addressOf(), id) : refresh());
  say(fault ? "" : wordsOf(page));
  if (!shown) return;
  one(`#ask-${id}`, chosen)?.remove();
  shown.classList.toggle("typed-in", Boolean(fault));
  drafts.set(shown.id, shown);
  await open(id);
  fault?.focus();
  fault?.scrollIntoView({ block: "center" });
}

function undo() {
  return sending(async () => {
    const last = undos.at(-1);
    if (!last) return say("Nothing has been answered on this page.");
    const body = new URLSearchParams({ csrf: every("[name=csrf]", HTMLInputElement)[0].value, all: last.asks.join() });
    const { page } = await load(last.action, body);
    undos.pop();
    if (!one("#found", page)) return showResult(last.asks[0], page, true);
    await loadList(addressOf(), current);
    say(wordsOf(page));
  });
}

/**
 * Sends the form of the selected asks, or of their review.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function answerSeveral(form, button) {
  const body = fieldsOf(form, button);
  if (form.id === "several") {
    const typed = [...ticked].find((id) => drafts.has(`ask-${id}`) || one(`#ask-${id}.typed-in`));
    if (typed) {
      say("Nothing was answered. You have typed in this selected card, and only its own buttons send that.");
      return open(typed);
    }
    for (const name of ["ask", "many"]) body.delete(name);
    body.set("all", [...ticked].join());
  }
  const { page } = await load(addressOf(), body);
  const calls = one(".review", page);
  if (calls) {
    review.replaceChildren(calls);
    document.dispatchEvent(new Event("inserted"));
    review.showModal();
    return review.scrollTo(0, 0);
  }
  review.close();
  if (!one("#found", page)) return say(wordsOf(page));
  undos.push({ action: `${listPath}/undo`, asks: [...body.getAll("ask"), ...(body.get("all")?.split(",") ?? [])] });
  ticked.clear();
  // A vote leaves its ask in the list, with a card that no longer fits it.
  if (undos.at(-1)?.asks.includes(current ?? "")) card()?.classList.add("spent");
  await loadList(addressOf(), current);
  say(wordsOf(page), true);
}

/** @param {"approve" | "decline"} decision */
function press(decision, isFromField = false) {
  const shown = card();
  if (!isReading()) return open(current);
  if (!shown || isSending) return;
  const reply = decision === "approve" ? one(".reply [name]", shown) : undefined;
  if (reply && !isFromField && !shown.matches(".typed-in")) return reply.focus();
  const button = one(`[name=decision][value=${decision}]`, shown);
  if (!button) return;
  if (!button.matches("[data-once]") && !reply) {
    button.focus();
    return say("This answer stands until it is withdrawn, so press its button.");
  }
  if (performance.now() - shownAt < SETTLE_MS) return say(TOO_SOON);
  if (decision === "approve" && showUnseen()) return say("Here is more of the call. Approve it once you have seen it all.");
  isPressedByKey = true;
  button.click();
  isPressedByKey = false;
}

/** @param {string} selector */
function fillIn(selector) {
  const control = isReading() ? one(selector, chosen) : undefined;
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
  if (control instanceof HTMLInputElement) control.select();
}

// Events

/** @type {Record<string, () => unknown>} */
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  a: () => press("approve"),
  d: () => press("decline"),
  u: undo,
  e: () => fillIn(":is(.editor, .reply) [name]"),
  n: () => fillIn("[name=note]"),
  x: () => one(`[name=ask][value="${current}"]`)?.click(),
  "*": () => one("[name=all]")?.click(),
  A: () => ticked.size && one("[name=review]")?.click(),
  D: () => ticked.size && one("#several [value=decline]")?.click(),
  "/": () => {
    if (!wide.matches && isReading()) backToList();
    search.focus();
    search.select();
  },
  "?": () => help.showModal(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (one("dialog[open]") || event.isComposing || !(target instanceof HTMLElement)) return;
  const isField = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  if (key === "Escape") {
    if (isField) (chosen.contains(target) ? card() : one(`#row-${current}`))?.focus();
    else if (!wide.matches && isReading()) backToList();
    else return;
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey) && chosen.contains(target)) {
    // A note is as likely to say no as yes.
    if (target.matches("[name=note]")) say("Nothing was answered. Press a button to send the note with your answer.");
    else if (!event.repeat && target.closest(".editor, .reply")) press("approve", true);
  } else if (isField || event.ctrlKey || event.metaKey || event.altKey || localStorage.getItem("keys") === "off") {
    return;
  } else {
    // Caps Lock must not turn an answer to one ask into an answer to all that are selected.
    const action = KEYS[/^[a-z]$/i.test(key) ? key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : key];
    if (!action || key.length > 1) return;
    if (!event.repeat || "jk".includes(key)) action();
  }
  event.preventDefault();
});

inbox.addEventListener("click", (event) => {
  const target = event.target;
  if (!(target instanceof Element) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const link = target.closest("a");
  if (target.matches("#said p")) {
    // On a phone it covers the navigation.
    say("");
  } else if (target.closest("[data-help]")) {
    help.showModal();
  } else if (link?.matches(".asks a")) {
    open(link.parentElement?.dataset.ask);
  } else if (link?.matches("[data-list-link]")) {
    history.pushState(null, "", link.href);
    loadList(link.href).then(() => (wide.matches ? one(`#row-${current}`)?.focus() : scrollTo(0, 0)));
  } else if (link?.matches("[data-back]")) {
    if (history.state === "opened") history.back();
    else backToList();
  } else if (link?.matches("[data-cancel]")) {
    review.close();
  } else {
    return;
  }
  event.preventDefault();
});

inbox.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!(form instanceof HTMLFormElement) || help.contains(form)) return;
  if (submitter?.matches("[formmethod]") || "leaves" in form.dataset || said.contains(form)) return;
  event.preventDefault();
  if (form === finder) filter().then(() => one(`#row-${current}`)?.focus());
  else if (submitter?.getAnimations().length && !isPressedByKey) say(TOO_SOON);
  else sending(() => (chosen.contains(form) ? answer : answerSeveral)(form, submitter), form);
});

inbox.addEventListener("change", ({ target }) => {
  if (target instanceof Element && target.matches("#found [form=finder]")) {
    history.pushState(null, "", location.href);
    filter();
  }
  if (!(target instanceof HTMLInputElement)) return;
  if (target.matches("#several .tick input")) tick(target);
  if (help.contains(target)) localStorage.setItem("keys", target.checked ? "on" : "off");
});

search.addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(filter, SEARCH_AFTER_MS);
});

addEventListener("popstate", async () => {
  const ask = new URLSearchParams(location.search).get("ask");
  if (filtersOf(location.href) !== listQuery) await loadList(location.href, ask ?? undefined);
  if (!ask) return backToList();
  inbox.classList.add("reading");
  choose(ask);
});

for (const type of ["asks-changed", "visibilitychange"]) document.addEventListener(type, follow);
addEventListener("online", follow);

for (const type of ["scroll", "visibilitychange"]) document.addEventListener(type, look, true);
addEventListener("resize", look);
wide.addEventListener("change", () => choose(current));
chosen.addEventListener(
  "toggle",
  ({ target }) => {
    if (target instanceof HTMLDetailsElement && target.open && !target.matches(".skipped")) forgetFrom(target);
    look();
  },
  true,
);

history.scrollRestoration = "manual";
every("[name=keys]", HTMLInputElement)[0].checked = localStorage.getItem("keys") !== "off";
if (one("p", said)) saidTimer = setTimeout(() => say(""), SAID_FOR_MS);
inbox.classList.add("scripted");
for (const part of every("[data-with-script]", HTMLElement)) part.hidden = false;
// What was selected before this page was loaded may have ended since, or may not fit its filter.
if (ticked.size) sending(async () => void ((await refresh()) || ticked.clear()));
choose(current);
look();

export {};
