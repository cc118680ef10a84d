// Build elements. A string always becomes text, so nothing that a Package or a model wrote can become markup.

/** `h("a.button", { href, onclick }, "Text")`. The attributes are optional; lists of children are flattened. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, rest);
}

/** Like `h`, for SVG. */
export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replace an element's children, by the rules of `h`. */
export function put(element, ...children) {
  element.replaceChildren();
  // One at a time, since a long list is too many arguments for a call.
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

function fill(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, rest);
}
