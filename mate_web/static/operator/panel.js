// The session's status as text: on the page, and on a board that floats in a headset.

import * as THREE from "../vendor/three.module.js";

const WIDTH_PX = 1024;
const HEIGHT_PX = 512;
const LINE_PX = 38;
const MARGIN_PX = 16;
const BACKGROUND = "#1b1f27d0";
const HEADLINE = { font: "bold 36px sans-serif", color: "#ffd166" };
const TEXT = { font: "28px sans-serif", color: "#f2f4f8" };
const ROBOT_EYES_M = 1.21;
const AHEAD_M = 1.3;
const ABOVE_EYES_M = 0.1;

function wrap(context, text) {
  const lines = [];
  let line = "";
  for (const word of text.split(" ")) {
    const tooLong = context.measureText(`${line}${word} `).width > WIDTH_PX - MARGIN_PX;
    if (tooLong && line) {
      lines.push(line);
      line = "";
    }
    line += `${word} `;
  }
  lines.push(line);
  return lines;
}

function textElement(text) {
  const element = document.createElement("div");
  element.textContent = text;
  return element;
}

/** Shows lines of text. Its `board` is the three.js mesh for a headset. */
export class Panel {
  #element;
  #context;
  #shown = "";

  /** @param {HTMLElement} element Where the lines go on the page. */
  constructor(element) {
    const canvas = document.createElement("canvas");
    canvas.width = WIDTH_PX;
    canvas.height = HEIGHT_PX;
    const map = new THREE.CanvasTexture(canvas);
    map.colorSpace = THREE.SRGBColorSpace;
    map.generateMipmaps = false;
    map.minFilter = THREE.LinearFilter;
    const material = new THREE.MeshBasicMaterial({ map, transparent: true, depthTest: false });
    this.#element = element;
    this.#context = canvas.getContext("2d");
    this.board = new THREE.Mesh(new THREE.PlaneGeometry(1.2, 0.6), material);
    this.board.visible = false;
  }

  /**
   * Put the board above the operator's line of sight, so that it hides no work.
   * @param {import("./link.js").View} view
   */
  placeBoard({ x, y, z, yaw, scale }) {
    this.board.position.x = x - AHEAD_M * Math.sin(yaw);
    this.board.position.y = y + ROBOT_EYES_M / scale + ABOVE_EYES_M;
    this.board.position.z = z - AHEAD_M * Math.cos(yaw);
    this.board.rotation.y = yaw;
  }

  /** @param {string[]} lines Plain text. The first line is the headline. */
  show(lines) {
    const content = JSON.stringify([this.board.visible, lines]);
    if (content === this.#shown) return;
    this.#shown = content;
    this.#element.replaceChildren(...lines.map(textElement));
    if (this.board.visible) this.#renderBoard(lines);
  }

  #renderBoard(lines) {
    const context = this.#context;
    context.font = TEXT.font;
    const wrapped = lines.flatMap((line) => wrap(context, line));
    context.clearRect(0, 0, WIDTH_PX, HEIGHT_PX);
    context.fillStyle = BACKGROUND;
    context.fillRect(0, 0, WIDTH_PX, wrapped.length * LINE_PX + 2 * MARGIN_PX);
    for (const [index, line] of wrapped.entries()) {
      const style = index === 0 ? HEADLINE : TEXT;
      context.font = style.font;
      context.fillStyle = style.color;
      context.fillText(line, MARGIN_PX, MARGIN_PX + (index + 0.8) * LINE_PX);
    }
    this.board.material.map.needsUpdate = true;
  }
}
