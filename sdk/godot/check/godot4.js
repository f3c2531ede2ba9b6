// Godot 4 cannot be run where the tests are. This parses its add-on, and lets
// it use only the engine's names that were looked up in the class reference.
import { readdirSync, readFileSync } from "node:fs";
import Parser from "tree-sitter";
import GDScript from "tree-sitter-gdscript";

const folder = "godot4/addons/telemd";
const list = "check/godot4-names.txt";

// Each line of the list is a class, and then its members.
const known = new Set();
for (const line of readFileSync(list, "utf8").split("\n")) {
  if (line.startsWith("#")) continue;
  const [owner, ...members] = line.split(" ");
  known.add(owner);
  for (const member of members) known.add(member).add(`${owner}.${member}`);
}

const parser = new Parser();
parser.setLanguage(GDScript);

function* walk(node) {
  yield node;
  for (const child of node.children) yield* walk(child);
}

function declares(node) {
  const { parent } = node;
  if (parent.type === "for_statement") return parent.firstNamedChild.id === node.id;
  if (parent.type.endsWith("_parameter")) return parent.firstNamedChild.id === node.id;
  return node.type === "name" || parent.type === "parameters";
}

// A member of a class or a singleton is looked up with its owner.
function fullName(node, own) {
  const member = node.parent.type === "attribute_call" && !node.previousNamedSibling ? node.parent : node;
  const owner = member.parent.type === "attribute" ? member.previousNamedSibling?.text : "";
  return /^[A-Z]\w+$/.test(owner ?? "") && !own.has(owner) ? `${owner}.${node.text}` : node.text;
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".gd"))) {
  const source = readFileSync(`${folder}/${file}`, "utf8");
  const nodes = [...walk(parser.parse(source, undefined, { bufferSize: source.length + 1 }).rootNode)];
  const names = nodes.filter((node) => node.type === "identifier" || node.type === "name");
  const own = new Set(names.filter(declares).map((node) => node.text));
  const fail = (node, problem) => {
    console.error(`${folder}/${file}:${node.startPosition.row + 1}: ${problem}`);
    process.exitCode = 1;
  };
  for (const node of nodes) if (node.type === "ERROR" || node.isMissing) fail(node, "bad syntax");
  for (const node of names) {
    const name = fullName(node, own);
    if (!own.has(name) && !known.has(name)) fail(node, `${name} is not in ${list}`);
  }
}
