// Shares the keyboard between the robot and the page's controls.
// A control gets only the keys that work it, and hands the focus back to the scene once it is used.

import { element } from "../shared/dom.js";

const PRESSING = /^(Space|Enter|NumpadEnter)$/;
const STEPPING = /^Arrow/;

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether it is for the control that has the focus, and not for the robot.
 */
export function isForControl({ target, code }) {
  if (element("session").hidden || element("help").open) return true;
  if (target.matches("button")) return PRESSING.test(code);
  return target.matches("select, input, #log, #panel") && STEPPING.test(code);
}

/** Give the keys to the robot. */
export function focusScene() {
  element("stage").focus({ preventScroll: true, focusVisible: false });
}

/** Make the page's controls hand the focus back, and let `?` open the help. */
export function manageFocus() {
  const help = element("help");
  let usedPointer = false;
  addEventListener("pointerdown", () => {
    usedPointer = true;
  });
  addEventListener("click", ({ target }) => {
    if (target.closest("#session button, #tools button") && !help.open) focusScene();
  });
  addEventListener("change", ({ target }) => {
    // With the keyboard, each arrow is a change, and the next arrow is for the same control.
    if (usedPointer && target.closest("#session")) focusScene();
  });
  addEventListener("keydown", ({ key }) => {
    usedPointer = false;
    if (element("session").hidden || help.open) return;
    if (key === "Escape") focusScene();
    if (key === "?") help.showModal();
  });
  element("show-help").onclick = () => help.showModal();
  help.onclose = focusScene;
}
