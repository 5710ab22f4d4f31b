// Asks through each SDK, with and without streaming, and runs agents' loops. None is given an address.

const assert = require("node:assert");
const { anthropic } = require("@ai-sdk/anthropic");
const { openai } = require("@ai-sdk/openai");
const { Anthropic } = require("@anthropic-ai/sdk");
const { ChatAnthropic } = require("@langchain/anthropic");
const { ChatOpenAI } = require("@langchain/openai");
const { generateText, stepCountIs, streamText, tool } = require("ai");
const { OpenAI } = require("openai");
const { z } = require("zod");

const [CLAUDE, GPT] = ["claude-sonnet-4-6", "gpt-4o-mini"];
const messages = [{ role: "user", content: "Hello" }];

async function main() {
  const [claude, gpt] = [new Anthropic(), new OpenAI()];
  const message = { model: CLAUDE, max_tokens: 100, messages };
  const chat = { model: GPT, messages };
  const answers = [
    (await claude.messages.create(message)).content[0].text,
    await claude.messages.stream(message).finalText(),
    (await gpt.chat.completions.create(chat)).choices[0].message.content,
    await gpt.chat.completions.stream({ ...chat, stream_options: { include_usage: true } }).finalContent(),
    (await gpt.responses.create({ model: GPT, input: "Hello" })).output_text,
    (await gpt.responses.stream({ model: GPT, input: "Hello" }).finalResponse()).output[0].content[0].text,
  ];

  for (const model of [new ChatAnthropic({ model: CLAUDE }), new ChatOpenAI({ model: GPT })]) {
    let streamed = "";
    for await (const chunk of await model.stream("Hello")) streamed += chunk.text;
    answers.push(streamed, (await model.invoke("Hello")).text);
  }

  let searches = 0;
  const search = tool({ inputSchema: z.object({ query: z.string() }), execute: () => `Search ${++searches}` });
  for (const model of [anthropic(CLAUDE), openai(GPT), openai.chat(GPT)]) {
    const agent = { model, messages, tools: { search }, stopWhen: stepCountIs(20) };
    answers.push((await generateText(agent)).text, await streamText(agent).text);
  }

  for (const answer of answers) assert.match(answer, /an answer from the stand-in/);
  assert.equal(searches, 6 * 3);
  console.log(answers.length + searches, "calls");
}

main();
