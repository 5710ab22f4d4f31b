// Renders the Handlebars template on standard input with every value set, or with every condition false.
const fs = require("fs");
const path = require("path");
const handlebars = require("handlebars");

const [folder, truth] = [process.argv[2], process.argv[3] === "true"];
const source = fs.readFileSync(0, "utf8");

// Any field of it exists, and prints as its own path.
const anything = (name) =>
  new Proxy(Object.create(null), {
    get: (_, key) =>
      key === Symbol.toPrimitive || key === "toHTML"
        ? () => `<${name}>`
        : typeof key === "symbol" ? undefined : anything(`${name}.${key}`),
    getOwnPropertyDescriptor: () => ({ configurable: true, enumerable: true }),
  });

function section(...given) {
  const options = given.pop();
  if (!options.fn) return `<${options.name} ${given.map((it) => `${it}`)}>`;
  const body = truth === (options.name !== "unless") ? options.fn : options.inverse;
  return body(this, { blockParams: [anything("item"), anything("key")] });
}

class Names extends handlebars.Visitor {
  BlockStatement(node) {
    handlebars.registerHelper(node.path.original, section);
    super.BlockStatement(node);
  }

  PartialStatement(node) {
    const name = node.name.original;
    if (handlebars.partials[name] !== undefined) return;
    const isIt = (file) => [name, `_${name}`].includes(file.split(".")[0]) || file === name;
    const file = fs.readdirSync(folder).find(isIt);
    const text = file ? fs.readFileSync(path.join(folder, file), "utf8") : `<${name}>\n`;
    handlebars.registerPartial(name, text);
    this.accept(handlebars.parse(text));
  }
}

handlebars.registerHelper("helperMissing", section);
handlebars.registerHelper("role", (name) => `\n${name}:\n`);
new Names().accept(handlebars.parse(source));
process.stdout.write(handlebars.compile(source)(anything("")));
