// Makes elements. A string only ever becomes a text node, so stored text cannot become markup.

const HAN = /\p{Script=Han}/u;

/** `h("a.quiet", {href, onclick}, "Edit")`. Children may be lists; falsy ones are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  return Object.assign(fill(element, rest), properties);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** As `h`, for text that people wrote. Without `lang`, Chinese may be drawn in Japanese forms. */
export function text(selector, ...rest) {
  const element = h(selector, ...rest);
  setLanguage(element, element.textContent);
  return element;
}

/** An `input` or a `textarea` whose language follows what is typed. */
export function textBox(selector, properties) {
  const box = h(selector, { autocomplete: "off", ...properties });
  box.addEventListener("input", () => setLanguage(box, box.value));
  setLanguage(box, box.value);
  return box;
}

/** Sets the custom property `--share`, which the style sheets turn into a length or a shade. */
export function withShare(element, share) {
  element.style.setProperty("--share", share);
  return element;
}

function setLanguage(element, words) {
  element.lang = HAN.test(words) ? "zh" : "en";
}
