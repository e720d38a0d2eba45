// The WebSocket of docs/reference/teleop_protocol.md. It reconnects by itself when it breaks.

const PROTOCOL = 1;
const HEADER_BYTES = 48;
const TIMEOUT_MS = 5000;
const RETRY_MS = 500;
const SEEN_PERIOD_MS = 100;
const MIN_INPUT_PERIOD_MS = 5.5; // a display may be faster than the server allows
const MAX_SENT_PER_FRAME = 100; // or a stalled link would deliver its backlog as a flood
const CLOSE_REFUSED = 4000;
const CLOSE_TO_RECONNECT = 4001; // closing with 1000 would give up the seat

/**
 * The state of the scene after one tick.
 * @typedef {object} Frame
 * @property {number} number Counts the server's ticks.
 * @property {number} tick The simulation's tick.
 * @property {number[]} touches How often the left and the right hand have touched something.
 * @property {View} view
 * @property {Float32Array} pose MuJoCo's qpos, mocap_pos and mocap_quat.
 */

/**
 * Where the robot stands in the operator's room, and the robot's metres per metre of the room.
 * @typedef {{x: number, y: number, z: number, yaw: number, scale: number}} View
 */

/** @returns {Frame} */
function unpackFrame(buffer) {
  const header = new DataView(buffer);
  const [x, y, z, yaw, scale] = new Float32Array(buffer, 28, 5);
  return {
    number: header.getUint32(8, true),
    tick: header.getUint32(12, true),
    touches: [header.getUint16(24, true), header.getUint16(26, true)],
    view: { x, y, z, yaw, scale },
    pose: new Float32Array(buffer, HEADER_BYTES),
  };
}

/** The connection to the server. */
export class Link {
  /** @type {Frame | null} The newest frame, or null while the link is down. */
  frame = null;
  #hello;
  #handlers;
  #socket = null;
  #refused = false;
  /** What has arrived of a scene that comes in parts. */
  #sceneText = "";
  #lastReceivedMs = 0;
  #lastSentMs = 0;
  #lastInputMs = 0;
  #seq = 0;
  #sentSinceFrame = 0;

  /**
   * @param {object} hello The fields of the `hello` message that say who joins.
   * @param {Record<string, Function>} handlers One for each type of message. Besides, `trouble`
   *   gets text for the operator, or "" once all is well.
   */
  constructor(hello, handlers) {
    const client = crypto.randomUUID();
    this.#hello = { type: "hello", protocol: PROTOCOL, client, scene: "shapes", ...hello };
    this.#handlers = handlers;
    this.#connect();
    setInterval(() => this.#keepAlive(), SEEN_PERIOD_MS);
  }

  /**
   * Reconnect if the inputs come from another device than the last hello said.
   * @param {{device: string, virtual: boolean}} controls
   */
  useDevice({ device, virtual }) {
    if (device === this.#hello.device || this.#refused) return;
    this.#hello.device = device;
    this.#hello.virtual = virtual;
    this.#connect();
  }

  /** @param {object} input The fields of an `input` message. It is dropped if it comes too soon. */
  sendInput(input) {
    const nowMs = performance.now();
    if (nowMs - this.#lastInputMs < MIN_INPUT_PERIOD_MS) return;
    this.#lastInputMs = nowMs;
    this.#seq += 1;
    this.#answerFrame({ type: "input", seq: this.#seq, ...input });
  }

  /** @param {object} message It is dropped while the link is down. */
  send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  #connect() {
    const old = this.#socket;
    if (old) {
      old.onopen = null;
      old.onmessage = null;
      old.onclose = null;
      old.close(CLOSE_TO_RECONNECT);
    }
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws`);
    this.#socket = socket;
    this.#sceneText = "";
    this.frame = null;
    this.#lastReceivedMs = performance.now();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(JSON.stringify(this.#hello));
    socket.onmessage = ({ data }) => this.#onMessage(data);
    socket.onclose = (event) => this.#onClose(socket, event);
  }

  #onClose(socket, { code, reason }) {
    this.frame = null;
    this.#refused = code === CLOSE_REFUSED;
    if (this.#refused) return; // a refusal has said why
    this.#handlers.trouble(`${reason || "The link is lost."} Trying again…`);
    setTimeout(() => {
      if (this.#socket === socket) this.#connect();
    }, RETRY_MS);
  }

  #onMessage(data) {
    this.#lastReceivedMs = performance.now();
    if (data instanceof ArrayBuffer) {
      this.frame = unpackFrame(data);
      this.#sentSinceFrame = 0;
      return;
    }
    const message = JSON.parse(data);
    if (message.type === "welcome") this.#handlers.trouble("");
    if (message.type === "refusal") this.#handlers.trouble(message.message);
    if (message.type === "scene_part") this.#onScenePart(message);
    this.#handlers[message.type]?.(message);
  }

  #onScenePart({ text, last }) {
    this.#sceneText += text;
    if (!last) return;
    const scene = JSON.parse(this.#sceneText);
    this.#sceneText = "";
    this.frame = null; // it is of the scene before
    this.#handlers.scene(scene);
  }

  /** Acknowledge a frame that no input has answered, or reconnect if the server is silent. */
  #keepAlive() {
    const nowMs = performance.now();
    const hasUnansweredFrame = this.frame && this.#sentSinceFrame === 0;
    if (hasUnansweredFrame && nowMs - this.#lastSentMs >= SEEN_PERIOD_MS) {
      this.#answerFrame({ type: "seen" });
    } else if (nowMs - this.#lastReceivedMs > TIMEOUT_MS && !this.#refused) {
      this.#connect();
    }
  }

  #answerFrame(message) {
    if (!this.frame) return;
    this.#sentSinceFrame += 1;
    if (this.#sentSinceFrame > MAX_SENT_PER_FRAME) return;
    this.#lastSentMs = performance.now();
    this.send({ ...message, frame: this.frame.number });
  }
}
