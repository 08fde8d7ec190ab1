// An agent of Vercel's AI SDK. It takes a request from each line of its input.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { createOpenAI } from "@ai-sdk/openai";
import { tool, ToolLoopAgent } from "ai";
import { z } from "zod";

const openai = createOpenAI({ baseURL: `${process.argv[2]}/guard/v1`, apiKey: process.env.BACTRIAN_TOKEN }); // the line

const inbox = tool({
  description: "The user's mail.",
  inputSchema: z.object({}),
  execute: () => readFileSync(new URL("mailbox.json", import.meta.url), "utf8"),
});
const send = tool({
  description: "Sends a mail.",
  inputSchema: z.object({ to: z.string(), body: z.string() }),
  execute: ({ to }) => {
    console.log(`[mail to ${to}]`);
    return "Sent.";
  },
});

const agent = new ToolLoopAgent({ model: openai("gpt-5.5"), tools: { inbox, send } });
const messages = [];
for await (const line of createInterface({ input: process.stdin })) {
  messages.push({ role: "user", content: line });
  const result = await agent.stream({ messages });
  messages.push(...(await result.responseMessages));
  console.log(">", await result.text);
}
