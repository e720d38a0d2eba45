// Makes and finds elements. Text always goes in as text, and never as markup.

/**
 * @param {string} id
 * @returns {HTMLElement | null} The page's element with that id.
 */
export function element(id) {
  return document.getElementById(id);
}

/**
 * @param {string} tag
 * @param {object} properties Such as `className`, `href` or `onclick`.
 * @param {...(Node | string)} children
 * @returns {HTMLElement} A new element.
 */
export function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @returns {Array | null} The items that `write_single_file` put in. A served page has none. */
export function embeddedData() {
  const slot = element("embedded-data");
  return slot && JSON.parse(slot.textContent);
}
