// Comforts only: every page works without this script.

/** @type {[Intl.RelativeTimeFormatUnit, number, number][]} Unit, seconds in it, and used from. */
const UNITS = [
  ["day", 86400, 2 * 86400],
  ["hour", 3600, 3600],
  ["minute", 60, 60],
];
/** @type {[string, number][]} The same for the short ages in a list. */
const AGES = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
];
const RECONNECT_MS = 5000;
const SUGGEST_AFTER_MS = 200;

/** The server's clock decides when an ask expires, so times are told by it. */
const clockSkew = Number(document.body.dataset.now) - Date.now();

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(selector) {
  return [...document.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);
}

function tellTimes() {
  const relative = new Intl.RelativeTimeFormat("en");
  for (const time of document.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.title = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
    const seconds = (at.getTime() - Date.now() - clockSkew) / 1000;
    if ("age" in time.dataset) {
      const unit = AGES.find(([, length]) => -seconds >= length);
      time.textContent = unit ? `${Math.floor(-seconds / unit[1])} ${unit[0]}` : "now";
      continue;
    }
    if (!("relative" in time.dataset)) {
      time.textContent = time.title;
      continue;
    }
    const unit = UNITS.find(([, , from]) => Math.abs(seconds) >= from);
    if (unit) {
      time.textContent = relative.format(Math.round(seconds / unit[1]), unit[0]);
    } else {
      time.textContent = seconds > 1 ? "in under a minute" : "just now";
    }
  }
}

/** @param {number} waiting */
function showCount(waiting) {
  for (const count of all("[data-waiting]")) {
    count.textContent = count.dataset.waiting = String(waiting);
  }
  document.title = (waiting ? `(${waiting}) ` : "") + document.title.replace(/^\(\d+\) /, "");
}

// The inbox's list comes with the count that goes with it.
document.addEventListener("counted", (event) => event instanceof CustomEvent && showCount(event.detail));

/** @param {number | null} waiting With none, the stream is lost, and anything may have changed. */
function hear(waiting) {
  if (waiting !== null) showCount(waiting);
  document.dispatchEvent(new Event("asks-changed"));
}

/**
 * A browser allows only six connections to a server, so where it can, one tab listens for all.
 * @param {string} url
 */
function followCount(url) {
  const tabs = new BroadcastChannel(url);
  tabs.onmessage = (message) => hear(message.data);
  const tell = (/** @type {number | null} */ waiting) => {
    hear(waiting);
    tabs.postMessage(waiting);
  };
  const listen = () => {
    const source = new EventSource(url);
    source.onmessage = (message) => tell(JSON.parse(message.data).waiting);
    source.onerror = () => {
      tell(null);
      // A browser gives up for good on a proxy's error page, which a restart can cause.
      if (source.readyState === EventSource.CLOSED) setTimeout(listen, RECONNECT_MS);
    };
  };
  if (navigator.locks) {
    navigator.locks.request(url, () => new Promise(listen));
  } else {
    listen();
  }
}

/**
 * A tab may close itself only while it has no history, which posting a form would give it.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function answerAndClose(form, button) {
  const body = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => body.append(name, String(value)));
  form.ariaBusy = "true";
  try {
    const reply = await fetch(form.action, { method: "POST", body });
    if (reply.redirected) {
      if (new URL(reply.url).searchParams.has("done")) window.close();
      location.replace(reply.url);
      return;
    }
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const main = page.querySelector("main");
    if (!main) throw new Error(`the reply (${reply.status}) is not one of our pages`);
    document.querySelector("main")?.replaceWith(main);
    document.dispatchEvent(new Event("inserted"));
    const fault = main.querySelector("[role=alert][autofocus]");
    if (fault instanceof HTMLElement) fault.focus();
    fault?.scrollIntoView({ block: "center" });
  } catch {
    form.ariaBusy = "false";
    for (const notice of all("[data-unreachable]")) notice.hidden = false;
  }
}

/** @param {HTMLElement} button */
async function copy(button) {
  const text = button.closest("figure")?.querySelector("pre");
  if (!text) return;
  getSelection()?.selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Plain HTTP has no clipboard.
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/**
 * Offers the people whose address holds what is typed after the last comma. The page at `url` lists them.
 * @param {HTMLInputElement} input
 * @param {string} url
 */
function suggestPeople(input, url) {
  const list = document.body.appendChild(document.createElement("datalist"));
  list.id = `people-${document.querySelectorAll("datalist").length}`;
  input.setAttribute("list", list.id);
  const suggest = async () => {
    const [typed, earlier = "", last = ""] = input.value.match(/^(.*[,;]\s*)?(.*)$/s) ?? [];
    const reply = await fetch(`${url}?${new URLSearchParams({ q: last })}`);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const emails = [...page.querySelectorAll("[data-email]")].map((it) => it.getAttribute("data-email"));
    if (input.value === typed) list.replaceChildren(...emails.map((it) => new Option(earlier + it)));
  };
  let pause = 0;
  for (const event of ["focus", "input"]) {
    input.addEventListener(event, () => {
      clearTimeout(pause);
      pause = window.setTimeout(() => suggest().catch(() => {}), SUGGEST_AFTER_MS);
    });
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && "closes" in form.dataset)) return;
  if (event.submitter?.matches("[formmethod], [formaction]")) return;
  event.preventDefault();
  if (form.ariaBusy !== "true") answerAndClose(form, event.submitter);
});

// The button that was pressed says that it is being sent, for as long as its form is busy.
document.addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
  if (!(target instanceof HTMLFormElement) || !target.closest(".card, .review")) return;
  if (submitter?.matches("[formmethod]")) return;
  for (const button of all(".pressed")) button.classList.remove("pressed");
  submitter?.classList.add("pressed");
  if (!defaultPrevented) target.ariaBusy = "true";
});

// Going back can bring a page up as it was left.
addEventListener("pageshow", () => {
  for (const form of all("form[aria-busy]")) form.ariaBusy = "false";
});

// Someone who keeps tapping where the last card's button was has not read this one.
document.addEventListener("pointerdown", ({ target }) => {
  const buttons = target instanceof Element ? target.closest(".main-pair, .decide, .lesser, .standing") : null;
  for (const pause of buttons?.getAnimations({ subtree: true }) ?? []) pause.currentTime = 0;
});

/** An edited call is approved once, so no button may then say otherwise. */
function offerOnlyOnceIfEdited() {
  const editor = document.querySelector(".editor");
  if (!editor) return;
  // A form that came back refused holds the edit as if it had started with it.
  const isEdited = editor.matches(".typed-in") || editor.querySelector(".fault") !== null;
  for (const button of all("[value=approve]:is([name=always], [name=for_session])")) {
    button.toggleAttribute("disabled", isEdited);
  }
}

/** @param {Element} control */
function isChanged(control) {
  if (control instanceof HTMLSelectElement) {
    const start = [...control.options].findIndex((it) => it.defaultSelected);
    return control.selectedIndex !== Math.max(start, 0);
  }
  if (control instanceof HTMLInputElement && ["checkbox", "radio"].includes(control.type)) {
    return control.checked !== control.defaultChecked;
  }
  const isText = control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement;
  return isText && control.value !== control.defaultValue.replace(/\r\n?/g, "\n");
}

// Marks a card, and its editor, while they hold something that has not been sent.
document.addEventListener("input", ({ target }) => {
  if (!(target instanceof Element)) return;
  // Writing an answer to a question chooses it.
  const other = target.closest(".card")?.querySelector("[name=choice][value=other], [name=choice] [value=other]");
  if (target.matches("textarea[name=answer]")) {
    if (other instanceof HTMLInputElement) other.checked = true;
    if (other instanceof HTMLOptionElement) other.selected = true;
  }
  for (const part of [target.closest(".editor"), target.closest(".card")]) {
    part?.classList.toggle("typed-in", [...part.querySelectorAll("[name]")].some(isChanged));
  }
  offerOnlyOnceIfEdited();
});

document.addEventListener("inserted", () => {
  tellTimes();
  offerOnlyOnceIfEdited();
});

// A day in a filter is the reader's own, so the form says which zone that day is in.
document.addEventListener("submit", ({ target }) => {
  if (!(target instanceof HTMLFormElement)) return;
  const [zone, since, until] = ["zone", "since", "until"].map((it) => target.elements.namedItem(it));
  if (!(zone instanceof HTMLInputElement)) return;
  const day = [since, until].map((it) => it instanceof HTMLInputElement && it.value).find(Boolean);
  const minutes = -new Date(`${day}T12:00`).getTimezoneOffset();
  const length = new Date(Math.abs(minutes || 0) * 60_000).toISOString().slice(11, 16);
  zone.value = minutes ? (minutes < 0 ? "-" : "+") + length : "";
});

// By the second click of a double click, another card or Undo may be under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
});

for (const button of all("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => copy(button));
}

for (const input of document.querySelectorAll("input")) {
  if (input.dataset.suggest) suggestPeople(input, input.dataset.suggest);
}

// A page that shows a new key is the reply to a form. Reloading it must not make another key.
for (const marker of all("[data-address]")) {
  history.replaceState(null, "", marker.dataset.address);
}

tellTimes();
setInterval(tellTimes, 20_000);
if (document.body.dataset.live) followCount(document.body.dataset.live);
