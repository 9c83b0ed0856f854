// A chat through AG-UI's own client, which tries each run again if it breaks off.
// Arguments: the folder that holds node_modules, the endpoint, and the runs as JSON.

import { createRequire } from "node:module";

const [folder, url, runs] = process.argv.slice(2);
const { HttpAgent } = createRequire(`${folder}/`)("@ag-ui/client");
const agent = new HttpAgent({ url, threadId: "t" });
const report = [];

for (const [id, { message, ...answer }] of JSON.parse(runs).entries()) {
  const messages = [
    ...agent.messages,
    ...(message ? [{ id: `${id}`, role: "user", content: message }] : []),
  ];
  const resume = agent.pendingInterrupts.map((it) => ({ interruptId: it.id, ...answer }));
  let result;
  let tries = 0;
  while (!result && tries++ < 3) {
    agent.setMessages(messages);
    const onRunFinishedEvent = ({ event }) => void (result = event.result);
    await agent.runAgent({ resume }, { onRunFinishedEvent }).catch(console.error);
  }
  const interrupts = agent.pendingInterrupts.map(({ reason, metadata }) => [
    reason,
    metadata.options,
  ]);
  report.push({ text: agent.messages.at(-1).content, status: result?.status, interrupts, tries });
}
console.log(JSON.stringify(report));
