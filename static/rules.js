// Shows what a rule would change while it is being typed. Without this script, a button does.

const PAUSE_MS = 500;

/**
 * @param {HTMLFormElement} form
 * @param {AbortSignal} signal
 */
async function preview(form, signal) {
  if (!form.checkValidity()) return;
  const body = new URLSearchParams({ preview: "true" });
  new FormData(form).forEach((value, name) => body.append(name, String(value)));
  const reply = await fetch(form.action, { method: "POST", body, signal });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const result = page.querySelector(".replay > *");
  result?.removeAttribute("autofocus");
  if (result) form.querySelector(".replay")?.replaceChildren(result);
  // The buttons for the tool's arguments stay if they are the same, since one may be under a finger.
  const [shown, latest] = [form.querySelector(".sample"), page.querySelector(".sample")];
  if (shown && latest && !shown.isEqualNode(latest)) shown.replaceWith(latest);
}

for (const form of document.querySelectorAll("form")) {
  if (!("previews" in form.dataset)) continue;
  let latest = new AbortController();
  form.addEventListener("input", () => {
    latest.abort();
    const { signal } = (latest = new AbortController());
    form.querySelector(".replay")?.replaceChildren();
    // A rule that is half typed, or a server that is away, just has no preview.
    setTimeout(() => signal.aborted || preview(form, signal).catch(() => {}), PAUSE_MS);
  });
}

export {};
