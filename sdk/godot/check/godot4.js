// Godot 4 cannot be run where the tests are. This parses its add-on, and lets
// it use only the engine's members that were looked up, with as many arguments as they take.
import { readdirSync, readFileSync } from "node:fs";
import Parser from "tree-sitter";
import GDScript from "tree-sitter-gdscript";

const folder = "godot4/addons/telemd";
const list = "check/godot4-api.txt";

// Each line of the list is a class, and then its members.
const known = new Set();
const engineMethods = [];
for (const line of readFileSync(list, "utf8").split("\n")) {
  if (line.startsWith("#")) continue;
  const [owner, ...members] = line.split(" ");
  known.add(owner);
  for (const member of members) {
    const [name, types] = member.split(/[()]/);
    known.add(name).add(`${owner}.${name}`);
    if (types === undefined) continue;
    const parameters = types.split(",").filter(Boolean);
    const least = parameters.filter((type) => /\w$/.test(type)).length;
    const most = parameters.includes("...") ? Infinity : parameters.length;
    engineMethods.push({ name, least, most }, { name: `${owner}.${name}`, least, most });
  }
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

function ownMethod(definition) {
  const parameters = definition.namedChildren.find((child) => child.type === "parameters").namedChildren;
  const name = definition.childForFieldName("name")?.text ?? "_init";
  const least = parameters.filter((parameter) => !parameter.type.includes("default")).length;
  return { name: name === "_init" ? "new" : name, least, most: parameters.length };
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
  // Variables have no types, so a call on one need only fit some method of its name.
  const methods = nodes.filter((node) => /^(function|constructor)_definition$/.test(node.type)).map(ownMethod).concat(engineMethods);
  for (const call of nodes.filter((node) => node.type === "call" || node.type === "attribute_call")) {
    const name = fullName(call.firstNamedChild, own);
    const given = call.lastNamedChild.namedChildren.filter((child) => child.type !== "comment").length;
    if (!methods.some((method) => method.name === name && given >= method.least && given <= method.most)) {
      fail(call, `no ${name} takes ${given} arguments`);
    }
  }
}
