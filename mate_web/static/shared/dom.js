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
