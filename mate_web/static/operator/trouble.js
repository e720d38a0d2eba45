// What the page says in place of the status, once that can no longer be trusted.

/**
 * @typedef {object} Trouble
 * @property {string} headline
 * @property {string} fate What is known of the last take.
 * @property {string} text The fate, and what comes next.
 * @property {"warning" | "bad"} tone
 */

const AT_STAKE = {
  recording: "A take was being recorded.",
  review: "A take was waiting to be kept or discarded.",
  saving: "A take was being written.",
};

function fateOfTake({ phase, kept }) {
  const safe = kept > 0 ? ` Takes that were kept, and are safe on the disk: ${kept}.` : "";
  if (!(phase in AT_STAKE)) return `No take was being recorded.${safe}`;
  const unknown =
    "It is not known whether it is saved: a server that still runs keeps it, " +
    "and one that was killed has lost it.";
  return `${AT_STAKE[phase]} ${unknown}${safe}`;
}

/**
 * @param {object | null} status The last one that came.
 * @returns {Trouble} For a server that has gone without a word.
 */
export function linkLost(status) {
  const fate = status ? fateOfTake(status) : "";
  const text = `The server does not answer. ${fate} This page keeps trying.`;
  return { headline: "No connection", fate, text, tone: "bad" };
}

/**
 * @param {{message: string, saved: boolean}} stopped The server's last message.
 * @returns {Trouble}
 */
export function serverStopped({ message, saved }) {
  const text = `${message} To go on, ask for a new link once it runs again.`;
  return {
    headline: "The server has stopped",
    fate: message,
    text,
    tone: saved ? "warning" : "bad",
  };
}

/**
 * @param {object | null} status The last one from a server that was never heard to stop.
 * @returns {string} A line for when another server answers at its address.
 */
export function serverRestarted(status) {
  const news = "The server has been started again.";
  if (status?.phase === "saving")
    return `${news} Check in the store whether the last take is in it.`;
  if (!(status?.phase in AT_STAKE)) return news;
  return `${news} If it was killed, the take that was not yet kept is lost.`;
}
