// The part of the address after the #, which holds the token, the episode and the time.

/** Whether the page is in a notebook. It then has no address, and shares the mouse wheel. */
export const IS_FRAMED = location.protocol === "about:";

function fields() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @returns {{token: string, episode: string, timeS: number | null}} */
export function readAddress() {
  const found = fields();
  const timeS = Number.parseFloat(found.get("t"));
  return {
    token: found.get("token") ?? "",
    episode: found.get("episode") ?? "",
    timeS: Number.isFinite(timeS) ? timeS : null,
  };
}

/**
 * @param {{episode?: string, t?: string | null}} changes Null removes a field.
 * @param {boolean} isNewEntry Whether Back should return to the address as it was.
 */
export function writeAddress(changes, isNewEntry = false) {
  if (IS_FRAMED) return;
  const changed = fields();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) changed.delete(name);
    else changed.set(name, value);
  }
  if (isNewEntry) history.pushState(null, "", `#${changed}`);
  else history.replaceState(null, "", `#${changed}`);
}
