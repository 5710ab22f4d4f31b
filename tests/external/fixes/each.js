// Renders each Handlebars text on standard input with each set of data.
const handlebars = require("handlebars");

const { Texts, Data } = JSON.parse(require("fs").readFileSync(0, "utf8"));
handlebars.registerPartial("part", "Give times in UTC.");
const templates = Texts.map((text) => handlebars.compile(text));
console.log(JSON.stringify(templates.map((template) => Data.map((data) => template(data)))));
