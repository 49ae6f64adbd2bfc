// The chat. A card appears wherever the stream names an ask, and the run goes on once that has ended.

import { useChat } from "@ai-sdk/react";
import "askfirst/card";
import type { ChatMessage } from "askfirst/chat";
import { createRoot } from "react-dom/client";

declare module "react" {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- React declares its elements in one.
  namespace JSX {
    interface IntrinsicElements {
      "askfirst-card": Attributes & { src: string; busy: boolean; onended: () => void };
    }
  }
}

function Chat({ saved }: { saved: ChatMessage[] }) {
  const { messages, sendMessage, status, error } = useChat<ChatMessage>({ messages: saved });
  const busy = status === "submitted" || status === "streaming";

  function show(part: ChatMessage["parts"][number], key: number) {
    if (part.type === "text") return <p key={key}>{part.text}</p>;
    if (part.type !== "data-askfirst") return null;
    const src = `/api/card/${part.data.ask}`;
    return <askfirst-card key={key} src={src} busy={busy} onended={() => sendMessage()} />;
  }

  return (
    <>
      <div role="log" aria-label="Conversation">
        {messages.map(({ id, role, parts }) => (
          <div key={id} className={role}>
            {parts.map(show)}
          </div>
        ))}
      </div>
      {error && <button onClick={() => location.reload()}>Something went wrong. Reload</button>}
      <form action={(form) => void sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Your message" autoComplete="off" required />
        <button disabled={busy}>Send</button>
      </form>
    </>
  );
}

// A card whose ask ended while the page was away fires `ended` as soon as it is shown again.
const root = createRoot(document.getElementById("chat") as HTMLElement);
void fetch("/api/chat").then(async (reply) => root.render(<Chat saved={await reply.json()} />));
