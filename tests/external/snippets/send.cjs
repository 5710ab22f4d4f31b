// Makes the call of each job on standard input, with the job's code as its arguments.

const { createAmazonBedrock } = require("@ai-sdk/amazon-bedrock");
const { createAnthropic } = require("@ai-sdk/anthropic");
const { createOpenAI } = require("@ai-sdk/openai");
const { Anthropic } = require("@anthropic-ai/sdk");
const { BedrockRuntimeClient, ConverseCommand } = require("@aws-sdk/client-bedrock-runtime");
const { ChatAnthropic } = require("@langchain/anthropic");
const { ChatBedrockConverse } = require("@langchain/aws");
const { ChatOpenAI } = require("@langchain/openai");
const { NodeHttpHandler } = require("@smithy/node-http-handler");
const { generateText, jsonSchema } = require("ai");
const { OpenAI } = require("openai");

const schema = { type: "object", properties: {} };
const bedrock = (endpoint) => new BedrockRuntimeClient({ endpoint, requestHandler: new NodeHttpHandler() });

function given(code, tool, turn = (role, content) => ({ role, content })) {
  const names = Object.fromEntries(code.match(/\b[A-Z_]{4,}\b/g).map((name) => [name, name]));
  const earlier = [turn("user", "LAST_QUESTION"), turn("assistant", "LAST_ANSWER")];
  for (const [, name] of code.matchAll(/\.(\w+_ANSWER)/g)) names[name] = [turn("assistant", name)];
  names.EARLIER_TURNS = code.includes('"assistant"') ? earlier.slice(0, 1) : earlier;
  Object.assign(names, { HISTORY: earlier, OTHER_TOOLS: [], LAST_TOOL: tool });
  return new Function(...Object.keys(names), `return {${code}};`)(...Object.values(names));
}

const senders = {
  anthropic(code, model, baseURL) {
    const tool = { name: "last_tool", input_schema: schema };
    return new Anthropic({ baseURL }).messages.create({ model, max_tokens: 9, ...given(code, tool) });
  },
  chat: (code, model, baseURL) => new OpenAI({ baseURL }).chat.completions.create({ model, ...given(code) }),
  responses: (code, model, baseURL) => new OpenAI({ baseURL }).responses.create({ model, ...given(code) }),
  converse(code, modelId, url) {
    const tool = { toolSpec: { name: "last_tool", inputSchema: { json: schema } } };
    const turn = (role, text) => ({ role, content: [{ text }] });
    return bedrock(url).send(new ConverseCommand({ modelId, ...given(code, tool, turn) }));
  },
  langchain(code, model, baseURL) {
    const { messages, ...options } = given(code);
    if (model.startsWith("us.")) return new ChatBedrockConverse({ model, client: bedrock(baseURL) }).invoke(messages);
    if (model.startsWith("gpt")) return new ChatOpenAI({ model, configuration: { baseURL }, ...options }).invoke(messages);
    return new ChatAnthropic({ model, anthropicApiUrl: baseURL }).invoke(messages);
  },
  vercel(code, model, baseURL) {
    const create = model.startsWith("us.") ? createAmazonBedrock : model.startsWith("gpt") ? createOpenAI : createAnthropic;
    return generateText({ model: create({ baseURL })(model), ...given(code, { inputSchema: jsonSchema(schema) }) });
  },
};

(async () => {
  for (const { sender, code, model, url } of JSON.parse(require("node:fs").readFileSync(0, "utf8"))) {
    await senders[sender](code, model, url);
  }
})();
