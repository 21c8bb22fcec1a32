// Strings become text nodes, and nothing on this page is ever parsed as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const row = (...cells) =>
  element("tr", {}, ...cells.map((cell) => element("td", {}, ...[cell].flat())));
