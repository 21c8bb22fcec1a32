// Shows openapi.json as a page.

import { byId, element, row } from "./elements.js";

const code = (text) => element("code", {}, text);
const joined = (lists, word) => lists.flatMap((list, at) => (at ? [word, ...list] : list));

// A schema's type, as a list of strings and links.
function typeOf(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return [element("a", { href: `#${name}` }, name)];
  }
  if (schema.anyOf) return joined(schema.anyOf.map(typeOf), " or ");
  if (schema.enum) return joined(schema.enum.map((value) => [code(value)]), " or ");
  if ("const" in schema) return [code(schema.const)];
  if (schema.prefixItems) return ["[", ...joined(schema.prefixItems.map(typeOf), ", "), "]"];
  if (schema.items) {
    return [schema.maxItems ? `list of up to ${schema.maxItems} ` : "list of ", ...typeOf(schema.items)];
  }
  return [schema.format ?? schema.type ?? "any"];
}

function table(headings, rows) {
  const head = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows));
}

function curlLine(path, { example }, needsToken) {
  const lines = [
    `curl ${new URL(`.${path}`, location.href)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $TELESCOPE_API_TOKEN"'] : []),
    "-H 'Content-Type: application/json'",
    `-d '${JSON.stringify(example)}'`,
  ];
  return element("pre", {}, lines.join(" \\\n  "));
}

function routeCard(path, method, { description, requestBody, responses, security }) {
  const body = requestBody?.content["application/json"];
  const answers = Object.entries(responses).map(([status, response]) =>
    row(status, [`${response.description} (`, ...typeOf(Object.values(response.content)[0].schema), ")"]),
  );
  return element(
    "section",
    { className: "card" },
    element("h3", {}, code(`${method.toUpperCase()} ${path}`)),
    element("p", {}, description),
    ...(body ? [element("p", {}, "Body: ", ...typeOf(body.schema)), curlLine(path, body, security?.length)] : []),
    table(["Status", "Meaning and body"], answers),
  );
}

function schemaCard(name, { description = "", properties, required = [] }) {
  const fields = Object.entries(properties).map(([key, field]) =>
    row(
      [code(key), required.includes(key) ? element("small", { className: "quiet" }, "required") : ""],
      [...typeOf(field), element("small", { className: "quiet" }, field.description ?? "")],
    ),
  );
  return element(
    "section",
    { className: "card", id: name },
    element("h3", {}, name),
    element("p", {}, ...description.split("`").map((piece, at) => (at % 2 ? code(piece) : piece))),
    table(["Field", "Type"], fields),
  );
}

const { paths, components } = await (await fetch("openapi.json")).json();
for (const [path, methods] of Object.entries(paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    byId("routes").append(routeCard(path, method, operation));
  }
}
for (const [name, schema] of Object.entries(components.schemas)) {
  byId("schemas").append(schemaCard(name, schema));
}
