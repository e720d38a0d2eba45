// Counts and searches, as all pages write and read them.

/**
 * @param {number} count
 * @returns {string} Such as "2,500".
 */
export function countText(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string} Such as "1 variant" or "2 variants".
 */
export function countOf(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {string} text
 * @returns {string} The same for texts that differ only in letter case, spacing or Unicode form.
 */
export function folded(text) {
  // Lower case alone would tell "ß" from "SS", and upper case alone "ẞ" from "ß".
  return text.normalize("NFKC").toLowerCase().toUpperCase().replace(/\s+/g, " ").trim();
}
