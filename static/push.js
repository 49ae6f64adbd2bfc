// Subscribes this browser to pushes, and sends the subscription with the form that asked for it.

import { sendWith, toBytes } from "./forms.js";

/**
 * @param {string} worker
 * @param {string} key
 */
async function subscribe(worker, key) {
  // Safari asks only during the tap itself, so this comes first.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("Notifications are not allowed for this site. Allow them in the browser's settings.");
  }
  await navigator.serviceWorker.register(worker);
  const { pushManager } = await navigator.serviceWorker.ready;
  try {
    // An earlier one may have ended at the push service, or be for another server's key.
    await (await pushManager.getSubscription())?.unsubscribe();
    const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: toBytes(key) });
    const { endpoint = "", keys } = subscription.toJSON();
    return { endpoint, ...keys };
  } catch (error) {
    throw new Error(`This browser could not subscribe to pushes (${error}).`, { cause: error });
  }
}

const form = document.querySelector("[data-push-key]");
if (form instanceof HTMLFormElement && window.PushManager && navigator.serviceWorker) {
  form.querySelector("[data-without-push]")?.remove();
  form.querySelector("[data-with-push]")?.removeAttribute("hidden");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sendWith(form, event.submitter, () => subscribe(form.dataset.worker ?? "", form.dataset.pushKey ?? ""));
  });
}
