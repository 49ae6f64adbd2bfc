// What the scripts for passkeys and pushes share.

/** @param {string} text URL-safe base64. */
export function toBytes(text) {
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt(0));
}

/** @param {ArrayBuffer} bytes */
export function toText(bytes) {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * Gets more fields for a form, and sends it with those. If that fails, the form says why.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {(fields: URLSearchParams) => Promise<Record<string, string>>} getMore
 */
export async function sendWith(form, button, getMore) {
  if (form.ariaBusy === "true") return;
  const fields = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => fields.append(name, String(value)));
  for (const earlier of form.querySelectorAll("[data-added]")) {
    if (earlier instanceof HTMLInputElement) fields.delete(earlier.name, earlier.value);
    earlier.remove();
  }
  /** @param {HTMLElement} element */
  const add = (element) => {
    element.dataset.added = "";
    form.append(element);
  };
  form.ariaBusy = "true";
  try {
    const more = await getMore(fields);
    if (button instanceof HTMLButtonElement && button.name) more[button.name] = button.value;
    for (const [name, value] of Object.entries(more)) {
      add(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
    form.submit();
  } catch (error) {
    form.ariaBusy = "false";
    const textContent = error instanceof Error ? error.message : String(error);
    add(Object.assign(document.createElement("p"), { className: "fault", role: "alert", textContent }));
  }
}
