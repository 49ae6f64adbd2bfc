// Pending actions without reloads, and its keys. Every request here is one that the page's own
// links and forms make, so the page works without this script.

/** A key does not answer a card that appeared this recently: it was meant for the one before. */
const SETTLE_MS = 250;
const SEARCH_AFTER_MS = 200;
const SAID_FOR_MS = 10_000;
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
/** @type {{ action: string, asks: string[], stands?: boolean }[]} How to take back each answer, the latest last. */
const undos = [];
/** @type {WeakMap<Element, number>} How many pixels of a call, from its top, have been in view. */
const seen = new WeakMap();
let current = chosen.dataset.ask;
let listQuery = filtersOf(location.href);
let shownAt = 0;
let listScroll = 0;
let isSending = false;
let isPressedByKey = false;
let listTurn = 0;
let saidTimer = 0;
let searchTimer = 0;

// Talking to the server

/**
 * @param {string} url
 * @param {URLSearchParams} [body]
 */
async function load(url, body) {
  const reply = await fetch(url, body && { method: "POST", body });
  const landed = new URL(reply.url);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  // The sign-in has ended. The server has kept what was typed.
  if (landed.pathname.endsWith("/login") || landed.searchParams.has("kept")) location.assign(landed);
  else if (one("main", page)) return { page, landed };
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

const rows = () => every(".asks > li", HTMLElement);
const isOpen = (/** @type {HTMLElement} */ row) => !row.matches(".settled");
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
 * @param {Document} page
 * @param {string | undefined} wanted The ask to stay on, if it is in the list.
 */
async function showList(page, wanted) {
  const found = one("#found", page);
  if (!found) return say(wordsOf(page));
  const focused = document.activeElement?.closest("#found [form=finder]")?.getAttribute("name");
  one("#found")?.replaceWith(found);
  one(`#found [form=finder][name="${focused}"]`)?.focus();
  enhance();
  const id = (rowOf(wanted) ?? rows()[0])?.dataset.ask;
  if (!id) inbox.classList.remove("reading");
  await choose(id);
}

/**
 * @param {string} url
 * @param {string} [wanted]
 */
async function loadList(url, wanted) {
  const turn = ++listTurn;
  try {
    const { page } = await load(`${listPath}?${filtersOf(url)}`);
    if (turn !== listTurn) return;
    listQuery = filtersOf(url);
    if (document.activeElement !== search) search.value = new URLSearchParams(listQuery).get("q") ?? "";
    await showList(page, wanted);
  } catch {
    say(NO_REPLY);
  }
}

function filter() {
  clearTimeout(searchTimer);
  return loadList(`${listPath}?${fieldsOf(finder)}`);
}

/**
 * A row that has ended stays where it is, so that nothing moves under the pointer.
 * @param {string} id
 * @param {string} word
 */
function settle(id, word, tone = "neutral") {
  const row = rowOf(id);
  const badge = row && one(".badge", row);
  row?.classList.add("settled");
  if (badge) Object.assign(badge, { textContent: word, className: `badge ${tone}` });
  ticked.delete(id);
  showTicks();
}

// Selecting

/** @param {HTMLInputElement} box */
function asksOf(box) {
  if (box.name === "ask") return [box.value];
  const group = every("[name=ask]", HTMLInputElement, box.closest(".group") ?? box).map((it) => it.value);
  const settled = new Set(rows().flatMap((it) => (isOpen(it) ? [] : it.dataset.ask)));
  return (box.name === "all" ? box.value.split(",") : group).filter((id) => !settled.has(id));
}

function showTicks() {
  for (const box of every("#several .tick input", HTMLInputElement)) {
    const asks = asksOf(box);
    box.checked = asks.length > 0 && asks.every((id) => ticked.has(id));
    box.indeterminate = !box.checked && (box.name === "all" ? ticked.size > 0 : asks.some((id) => ticked.has(id)));
    box.disabled = box.closest(".settled") !== null;
    const words = box.name === "all" && one("[data-ticked]");
    if (!words) continue;
    box.ariaLabel = (box.ariaLabel ?? "").replace(/\d+$/, String(asks.length));
    words.textContent = ticked.size ? `${ticked.size} selected` : box.ariaLabel;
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
    else say(`At most ${MOST_TICKED} asks can be selected.`);
  }
  showTicks();
}

// The card

const card = () => one(`#ask-${current}`, chosen);
const isReading = () => wide.matches || inbox.matches(".reading");

/** @param {HTMLElement | undefined} shown */
function showCard(shown) {
  const leaving = one(".card", chosen);
  const hadFocus = chosen.contains(document.activeElement);
  if (leaving?.matches(".typed-in")) drafts.set(leaving.id, leaving);
  drafts.delete(shown?.id ?? "");
  chosen.replaceChildren(...(shown ? [shown] : []));
  chosen.inert = false;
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
  for (const row of rows()) one("a", row)?.setAttribute("aria-current", String(row.dataset.ask === id));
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

/** Goes on to the nearest ask that is still open. */
async function moveOn() {
  const all = rows();
  const at = all.findIndex((it) => it.dataset.ask === current);
  const next = [...all.slice(at + 1), ...all.slice(0, at).reverse()].find(isOpen);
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
  const done = every("#said form", HTMLFormElement, page)[0];
  if (!landed.searchParams.has("answered")) return showResult(id, page, form.action.endsWith("/undo"));
  sent?.classList.remove("typed-in");
  drafts.delete(`ask-${id}`);
  settle(id, done?.dataset.word ?? "Answered", done?.dataset.tone);
  undos.push({ action: `${listPath}/${id}/undo`, asks: [id], stands: !button?.matches("[name=decision]") });
  say(wordsOf(page), Boolean(done && one("button", done)));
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
  say(fault ? "" : wordsOf(page));
  if (!shown) return;
  // Undo of one's own answer or vote leaves the ask open, and may open others with it.
  if (wasUndo && one(".answer", shown)) await loadList(location.href, id);
  else if (wasUndo && one(".notice[role=status]", page)) settle(id, "Taken back");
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
    if (one("#found", page)) {
      await loadList(location.href, current);
      return say(wordsOf(page));
    }
    // Taking back a standing no opens the asks that it had declined.
    if (last.stands) await loadList(location.href, current);
    await showResult(last.asks[0], page, true);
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
    body.delete("ask");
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
  say(wordsOf(page), true);
  await showList(page, current);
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

document.addEventListener("tally", (event) => {
  if (!(event instanceof CustomEvent)) return;
  for (const id of event.detail.ended) {
    if (!rowOf(id)?.matches(".settled")) settle(id, "Ended");
    drafts.get(`ask-${id}`)?.classList.add("ended");
  }
  // In an empty inbox there is nothing that a new ask could move.
  if (event.detail.waiting > 0 && one(".quiet-day")) loadList(location.href);
});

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

function enhance() {
  for (const part of every("[data-with-script]", HTMLElement)) part.hidden = false;
  // An ask that a new filter hides must not be answered with those that it shows.
  const narrowing = new URLSearchParams(listQuery);
  for (const name of ["cursor", "group"]) narrowing.delete(name);
  if (String(narrowing) !== (sessionStorage.getItem("ticked-under") ?? "")) {
    for (const id of ticked) if (!rowOf(id)) ticked.delete(id);
  }
  sessionStorage.setItem("ticked-under", String(narrowing));
  // What was selected before may have been answered since, which only the whole list can tell.
  const all = every("[name=all]", HTMLInputElement)[0]?.value.split(",") ?? [];
  if (!listQuery && all.length < MOST_TICKED) {
    for (const id of ticked) if (!all.includes(id)) ticked.delete(id);
  }
  showTicks();
  document.dispatchEvent(new Event("inserted"));
}

history.scrollRestoration = "manual";
every("[name=keys]", HTMLInputElement)[0].checked = localStorage.getItem("keys") !== "off";
if (one("p", said)) saidTimer = setTimeout(() => say(""), SAID_FOR_MS);
inbox.classList.add("scripted");
enhance();
choose(current);
look();

export {};
