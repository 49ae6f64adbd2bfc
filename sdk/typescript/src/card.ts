// <askfirst-card src="…">: your user's card, in a frame that fits it. Importing this defines it.

/// <reference lib="dom" />

/** The `detail` of the event `ended`. It only says when to go on, and is never a yes. */
export interface Ended {
  ask: string;
  status: "approved" | "declined" | "answered" | "expired" | "closed";
}

const ENDINGS = ["approved", "declined", "answered", "expired", "closed"];

// A page that is rendered on a server imports this too.
const Base = globalThis.HTMLElement ?? (Object as unknown as typeof HTMLElement);

/**
 * `src` is a pass's `url`, or a route of yours that redirects to one. While the element has the
 * attribute `busy`, it keeps `ended` back, so that a chat is not continued in the middle of a reply.
 */
export class AskFirstCard extends Base {
  static readonly observedAttributes = ["src", "busy"];

  readonly #frame = document.createElement("iframe");
  readonly #told = new Set<string>();
  #untold?: Ended;
  #status?: string;
  #listening?: AbortController;

  constructor() {
    super();
    this.#frame.title = "Your approval";
    this.#frame.referrerPolicy = "no-referrer";
    this.#frame.style.cssText = "display: block; width: 100%; height: 12rem; border: 0";
    this.attachShadow({ mode: "open" }).append(this.#frame);
  }

  connectedCallback(): void {
    this.style.display ||= "block";
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    addEventListener("message", (event) => this.#hear(event), { signal });
    // A page changes its theme with an attribute near its root.
    const themes = new MutationObserver(() => this.#followScheme());
    for (const it of [document.documentElement, document.body]) {
      themes.observe(it, { attributes: true });
    }
    signal.addEventListener("abort", () => themes.disconnect());
    this.#followScheme();
  }

  disconnectedCallback(): void {
    this.#listening?.abort();
  }

  attributeChangedCallback(name: string, before: string | null, now: string | null): void {
    if (name === "busy") this.#tellSoon();
    else if (now !== before) this.#load();
  }

  #load(): void {
    [this.#status, this.#untold] = [undefined, undefined];
    this.#frame.src = this.getAttribute("src") ?? "about:blank";
  }

  /** A frame takes its scheme from its element. A page that names none is light, whatever the system is. */
  #followScheme(): void {
    const { colorScheme } = getComputedStyle(this);
    const meta = document.querySelector<HTMLMetaElement>("meta[name=color-scheme]");
    this.#frame.style.colorScheme = colorScheme === "normal" ? meta?.content || "light" : "";
  }

  #hear({ source, data }: MessageEvent): void {
    if (source !== this.#frame.contentWindow || !data?.askfirst) return;
    const { ask, status, height } = data.askfirst;
    if (height > 0) this.#frame.style.height = `${Number(height)}px`;
    // The pass has run out while the ask waited, and a route of yours gives a new one.
    if (status === "no_pass" && this.#status?.startsWith("waiting")) return this.#load();
    this.#status = String(status);
    if (!ENDINGS.includes(status) || this.#told.has(ask)) return;
    this.#untold = { ask, status };
    this.#tellSoon();
  }

  /** Each card tells in a task of its own, so that the page can make the next one busy first. */
  #tellSoon(): void {
    setTimeout(() => {
      const detail = this.#untold;
      if (!detail || this.hasAttribute("busy")) return;
      this.#untold = undefined;
      this.#told.add(detail.ask);
      this.dispatchEvent(new CustomEvent("ended", { detail, bubbles: true }));
    });
  }
}

declare global {
  interface HTMLElementTagNameMap {
    "askfirst-card": AskFirstCard;
  }
}

if (globalThis.customElements && !customElements.get("askfirst-card")) {
  customElements.define("askfirst-card", AskFirstCard);
}
