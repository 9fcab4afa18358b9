// Builds elements. Strings only ever become text nodes, so nothing that a user wrote is parsed as markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("tag.class", {properties}?, ...children)`. Children that are false, null or empty are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

/** Replaces an element's children. Children that are in place already keep the focus. */
export function fill(element, ...children) {
  const nodes = present(children);
  const same =
    nodes.length === element.childNodes.length && nodes.every((node, i) => node === element.childNodes[i]);
  if (!same) element.replaceChildren(...nodes);
  return element;
}

/** Places an element over the box `[x, y, width, height]` of a parent that stands for `size`. */
export function place(element, [x, y, width, height], size) {
  const percent = (part, whole) => `${(100 * part) / whole}%`;
  Object.assign(element.style, {
    left: percent(x, size.width),
    top: percent(y, size.height),
    width: percent(width, size.width),
    height: percent(height, size.height),
  });
  return element;
}

/** Gives a `.stage` its shape. */
export function shaped(stage, { width, height }) {
  stage.style.setProperty("--ratio", width / height);
  return stage;
}
