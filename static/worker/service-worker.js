// Shows each push, and opens its card when it is tapped. It never answers, and handles no request.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (event) => {
  const { title, body, navigate, tag } = event.data?.json().notification ?? {};
  // A browser may end a subscription whose push shows nothing.
  const options = { body, tag, renotify: Boolean(tag), data: navigate, icon: "static/icon-192.png" };
  event.waitUntil(worker.registration.showNotification(title ?? "askfirst", options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.data ?? "pending"));
});
