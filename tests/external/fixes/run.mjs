// Prints the prompt of each named program, with folders listed in an order that the seed picks.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { pathToFileURL } from "node:url";

const [seed, ...names] = process.argv.slice(2);
const turned = (all) => [...all.splice(Number(seed) + 1), ...all];
const [{ readdirSync }, { readdir }] = [fs, fs.promises];
fs.readdirSync = (...given) => turned(readdirSync(...given));
fs.promises.readdir = (...given) => readdir(...given).then(turned);
syncBuiltinESMExports();

for (const name of names) {
  const program = import(pathToFileURL(`${name}/app.mjs`));
  const prompt = await program.then(({ main }) => main()).catch((error) => `raises ${error}`);
  process.stdout.write(`${name}\n${prompt}\f`);
}
