// A workflow that waits on a durable promise. It prints the port that it listens on.

import { createServer } from "node:http2";
import { createEndpointHandler, workflow } from "@restatedev/restate-sdk";

const approval = workflow({
  name: "Approval",
  handlers: {
    run: async (context) => await context.promise("answer"),
    answer: async (context, answer) => await context.promise("answer").resolve(answer),
  },
});

const server = createServer(createEndpointHandler({ services: [approval] }));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
