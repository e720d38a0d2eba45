// The session's state as text: on the page, and on a board that floats before an operator in a headset.

import * as THREE from "../vendor/three.module.js";

const [WIDTH, HEIGHT, LINE, MARGIN] = [1024, 512, 38, 16];

function wrapped(context, text) {
  const rows = [""];
  for (const word of text.split(" ")) {
    const longer = `${rows.at(-1)}${word} `;
    if (context.measureText(longer).width > WIDTH - MARGIN && rows.at(-1)) rows.push(`${word} `);
    else rows[rows.length - 1] = longer;
  }
  return rows;
}

export class Panel {
  #element;
  #context;
  #drawn = "";

  constructor(element) {
    const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
    const map = Object.assign(new THREE.CanvasTexture(canvas), { colorSpace: THREE.SRGBColorSpace });
    Object.assign(map, { generateMipmaps: false, minFilter: THREE.LinearFilter });
    const material = new THREE.MeshBasicMaterial({ map, transparent: true, depthTest: false });
    [this.#element, this.#context] = [element, canvas.getContext("2d")];
    this.board = new THREE.Mesh(new THREE.PlaneGeometry(1.2, 0.6), material);
    this.board.visible = false;
  }

  /** Above the line of sight of an operator who stands in that view, so that it hides no work. */
  hang({ x, y, z, yaw, scale }) {
    this.board.position.set(x - 1.3 * Math.sin(yaw), y + 1.21 / scale + 0.1, z - 1.3 * Math.cos(yaw));
    this.board.rotation.y = yaw;
  }

  show(lines) {
    const text = `${this.board.visible}${lines.join("\n")}`;
    if (text === this.#drawn) return;
    this.#drawn = text;
    const rows = lines.map((textContent) => Object.assign(document.createElement("div"), { textContent }));
    this.#element.replaceChildren(...rows);
    if (this.board.visible) this.#paint(lines);
  }

  #paint(lines) {
    const context = this.#context;
    context.font = "28px sans-serif";
    const rows = lines.flatMap((line) => wrapped(context, line));
    context.clearRect(0, 0, WIDTH, HEIGHT);
    context.fillStyle = "#1b1f27d0";
    context.fillRect(0, 0, WIDTH, rows.length * LINE + 2 * MARGIN);
    for (const [number, row] of rows.entries()) {
      context.font = number ? "28px sans-serif" : "bold 36px sans-serif";
      context.fillStyle = number ? "#f2f4f8" : "#ffd166";
      context.fillText(row, MARGIN, MARGIN + (number + 0.8) * LINE);
    }
    this.board.material.map.needsUpdate = true;
  }
}
