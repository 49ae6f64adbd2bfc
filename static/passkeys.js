// A form or a button with `data-passkey` gets a challenge from that address, and is sent with the passkey's reply.

import { sendWith, toBytes, toText } from "./forms.js";

/** @type {Record<string, string>} */
const TROUBLES = {
  NotAllowedError: "No passkey was given, so nothing has changed.",
  InvalidStateError: "This device has one of your passkeys already.",
  SecurityError: "Passkeys work only at the server's public URL, and this page is at another address.",
};

/**
 * Has the browser make a passkey if the options name a user, and otherwise sign with one.
 * @param {any} options As the server wrote them, with bytes in base64.
 */
async function perform(options) {
  const publicKey = { ...options, challenge: toBytes(options.challenge) };
  for (const list of ["allowCredentials", "excludeCredentials"]) {
    publicKey[list] &&= options[list].map((/** @type {{id: string}} */ it) => ({ ...it, id: toBytes(it.id) }));
  }
  publicKey.user &&= { ...options.user, id: toBytes(options.user.id) };
  const credential = await navigator.credentials[options.user ? "create" : "get"]({ publicKey });
  if (!(credential instanceof PublicKeyCredential)) throw new Error(TROUBLES.NotAllowedError);
  const { id, rawId, type, response } = credential;
  /** @type {Record<string, unknown>} */
  const parts = { clientDataJSON: toText(response.clientDataJSON) };
  if (response instanceof AuthenticatorAttestationResponse) {
    parts.attestationObject = toText(response.attestationObject);
  } else if (response instanceof AuthenticatorAssertionResponse) {
    parts.authenticatorData = toText(response.authenticatorData);
    parts.signature = toText(response.signature);
    parts.userHandle = response.userHandle && toText(response.userHandle);
  }
  return { id, rawId: toText(rawId), type, response: parts };
}

/**
 * Posts `fields` to `url` for a challenge, and gives the value for a form's field `passkey`.
 * What it throws has a message for the person.
 * @param {string} url
 * @param {URLSearchParams} fields
 * @returns {Promise<string>}
 */
export async function usePasskey(url, fields) {
  if (!window.PublicKeyCredential) throw new Error("This browser cannot use passkeys at this address.");
  const reply = await fetch(url, { method: "POST", body: fields }).catch(() => null);
  const challenge = await reply?.json().catch(() => null);
  if (!reply?.ok || !challenge) {
    throw new Error(challenge?.detail ?? "askfirst gave no challenge. Reload the page, and try again.");
  }
  const credential = await perform(challenge.options).catch((error) => {
    throw new Error(TROUBLES[error.name] ?? `The passkey failed: ${error.message}`, { cause: error });
  });
  const signed = JSON.stringify({ ticket: challenge.ticket, credential });
  if (!challenge.more) return signed;
  const again = new URLSearchParams(fields);
  again.set("passkey", signed);
  return usePasskey(url, again);
}

// It takes the event on its way down, before a card's other scripts would send the form.
document.addEventListener(
  "submit",
  (event) => {
    const { target: form, submitter } = event;
    if (!(form instanceof HTMLFormElement)) return;
    const url = submitter?.dataset.passkey ?? form.dataset.passkey;
    if (!url) return;
    event.preventDefault();
    event.stopPropagation();
    sendWith(form, submitter, async (fields) => ({ passkey: await usePasskey(url, fields) }));
  },
  true,
);

for (const part of document.querySelectorAll("[data-with-passkeys]")) {
  part.toggleAttribute("hidden", !window.PublicKeyCredential);
}
