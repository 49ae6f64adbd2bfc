// Keeps the page of a pass up to date, and tells a page that frames it how it stands.

/** The statuses that may still change. */
const LIVE = ["waiting_for_user", "waiting_for_others", "list"];
const FIRST_PAUSE_MS = 1500;
const LONGEST_PAUSE_MS = 10_000;

let pause = FIRST_PAUSE_MS;

/** @param {Document} page */
const factsOf = (page) => page.querySelector("main")?.dataset ?? {};

function tellFramer() {
  const { ask, status } = factsOf(document);
  const height = Math.ceil(document.documentElement.getBoundingClientRect().height);
  // The browser lets only the agent's own sites frame this page, so the parent is one of them.
  parent.postMessage({ askfirst: { ask, status, height } }, "*");
}

/** @param {string} address */
async function refresh(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(LONGEST_PAUSE_MS) });
  if (!reply.ok && reply.status !== 404) return;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const [shown, fresh, main] = [factsOf(document), factsOf(page), page.querySelector("main")];
  const isSame = shown.status === fresh.status && shown.version === fresh.version;
  if (!main || !fresh.status || isSame) return;
  document.querySelector("main")?.replaceWith(main);
  document.dispatchEvent(new Event("inserted"));
}

// A chat may hold many cards, and a browser allows only six open connections, so none is held.
async function follow() {
  const { follow: address, status } = factsOf(document);
  if (!address || !LIVE.includes(status ?? "")) return;
  if (!document.hidden) await refresh(address).catch(() => undefined);
  pause = Math.min(pause * 1.02, LONGEST_PAUSE_MS);
  setTimeout(follow, pause);
}

if (parent !== window) {
  document.body.classList.add("framed");
  new ResizeObserver(tellFramer).observe(document.documentElement);
  document.addEventListener("inserted", tellFramer);
  // A browser does not lay out a frame that is out of view, so no resize is reported there.
  tellFramer();
}
setTimeout(follow, pause);
