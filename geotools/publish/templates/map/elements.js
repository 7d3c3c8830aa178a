// A user's text only ever becomes text nodes.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (properties, ...children) => element("button", { type: "button", ...properties }, ...children);
const byId = (id) => document.getElementById(id);
