// Text in the scene: the board that floats in a headset, and small labels.

import * as THREE from "../vendor/three.module.js";

const WIDTH_PX = 1024;
const HEIGHT_PX = 768;
const LINE_PX = 38;
const MARGIN_PX = 16;
const BACKGROUND = "#1b212be6";
const HEADLINE = { font: "bold 36px sans-serif", color: "#ffc45c" };
const TEXT = { font: "28px sans-serif", color: "#eef1f6" };
const ROBOT_EYES_M = 1.21;
const AHEAD_M = 1.3;
const ABOVE_EYES_M = 0.38;
const LABEL_PX = [384, 48];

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

/** A plane that shows a new canvas, in front of everything. */
function canvasPlane(widthPx, heightPx, widthM) {
  const canvas = document.createElement("canvas");
  canvas.width = widthPx;
  canvas.height = heightPx;
  const map = new THREE.CanvasTexture(canvas);
  map.colorSpace = THREE.SRGBColorSpace;
  map.generateMipmaps = false;
  map.minFilter = THREE.LinearFilter;
  const material = new THREE.MeshBasicMaterial({ map, transparent: true, depthTest: false });
  const geometry = new THREE.PlaneGeometry(widthM, (widthM * heightPx) / widthPx);
  return { mesh: new THREE.Mesh(geometry, material), context: canvas.getContext("2d") };
}

/**
 * @param {string} text A few words.
 * @param {string} color
 * @param {number} widthM
 * @returns {THREE.Mesh} Its origin is its bottom left corner.
 */
export function label(text, color, widthM) {
  const [widthPx, heightPx] = LABEL_PX;
  const { mesh, context } = canvasPlane(widthPx, heightPx, widthM);
  context.font = "bold 32px sans-serif";
  context.fillStyle = BACKGROUND;
  context.fillRect(0, 0, context.measureText(text).width + MARGIN_PX, heightPx);
  context.fillStyle = color;
  context.fillText(text, MARGIN_PX / 2, 0.72 * heightPx);
  mesh.geometry.translate(widthM / 2, mesh.geometry.parameters.height / 2, 0);
  return mesh;
}

/** Shows lines of text in a headset, on its `mesh`. */
export class Board {
  #context;
  #shown = "";

  constructor() {
    const { mesh, context } = canvasPlane(WIDTH_PX, HEIGHT_PX, 1.2);
    this.#context = context;
    this.mesh = mesh;
    this.mesh.visible = false;
    this.mesh.renderOrder = 2; // over the markers
  }

  /**
   * Put the board above the operator's line of sight, so that it hides no work.
   * @param {import("./link.js").View} view
   * @param {number} raisedM How much higher than usual.
   */
  place({ x, y, z, yaw, scale }, raisedM) {
    this.mesh.position.x = x - AHEAD_M * Math.sin(yaw);
    this.mesh.position.y = y + ROBOT_EYES_M / scale + ABOVE_EYES_M + raisedM;
    this.mesh.position.z = z - AHEAD_M * Math.cos(yaw);
    this.mesh.rotation.y = yaw;
  }

  /** @param {string[]} lines Plain text. The first line is the headline. */
  show(lines) {
    const content = JSON.stringify(lines);
    if (content === this.#shown || !this.mesh.visible) return;
    this.#shown = content;
    const context = this.#context;
    context.font = TEXT.font;
    const wrapped = lines.flatMap((line) => wrap(context, line));
    // The text grows upwards, away from the work. The buttons, which come last, always fit.
    const topPx = HEIGHT_PX - wrapped.length * LINE_PX - 2 * MARGIN_PX;
    context.clearRect(0, 0, WIDTH_PX, HEIGHT_PX);
    context.fillStyle = BACKGROUND;
    context.fillRect(0, topPx, WIDTH_PX, HEIGHT_PX - topPx);
    for (const [index, line] of wrapped.entries()) {
      const style = index === 0 ? HEADLINE : TEXT;
      context.font = style.font;
      context.fillStyle = style.color;
      context.fillText(line, MARGIN_PX, topPx + MARGIN_PX + (index + 0.8) * LINE_PX);
    }
    this.mesh.material.map.needsUpdate = true;
  }
}
