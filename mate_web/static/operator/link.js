// The WebSocket of docs/reference/teleop_protocol.md. It reconnects by itself when it breaks.

const PROTOCOL = 1;
const CLIENT = crypto.randomUUID();
const HEADER_BYTES = 48;
const TIMEOUT_MS = 5000;
const RETRY_MS = 500;
const SEEN_PERIOD_MS = 100;
// Silence is counted in checks, and not by the clock, since a busy page reads no messages either.
const LOST_CHECKS = 20;
const TIMEOUT_CHECKS = TIMEOUT_MS / SEEN_PERIOD_MS;
const MIN_INPUT_PERIOD_MS = 5.5; // a display may be faster than the server allows
const MIN_JOINTS_PERIOD_MS = 12.5; // an input with the joints of hands is larger
const MAX_SENT_PER_FRAME = 100; // or a stalled link would deliver its backlog as a flood
const CLOSE_REFUSED = 4000;
const CLOSE_TO_RECONNECT = 4001; // closing with 1000 would give up the seat
const UNREACHABLE = {
  code: "unreachable",
  message: "The server does not answer. Check that it is running, and then press the button again.",
};

/** @typedef {{code: string, message: string}} Refusal */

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

function openSocket() {
  return new WebSocket(`${location.origin.replace("http", "ws")}/ws`);
}

/**
 * Ask what a token is for, without taking its seat.
 * @param {string} token
 * @returns {Promise<object>} The `preview` message, or a `Refusal`.
 */
export function peek(token) {
  return new Promise((resolve) => {
    const socket = openSocket();
    socket.onopen = () => socket.send(JSON.stringify({ type: "peek", token }));
    socket.onmessage = ({ data }) => resolve(JSON.parse(data));
    socket.onclose = () => resolve(UNREACHABLE);
  });
}

/** The connection to the server. */
export class Link {
  /** @type {Frame | null} The newest frame, or null while the link is down. */
  frame = null;
  #hello;
  #handlers;
  #socket = null;
  #timer;
  #wasWelcomed = false;
  /** The server's newest. It ends the link only if the socket closes after it. */
  #refusal = null;
  /** What has arrived of a scene that comes in parts. */
  #sceneText = "";
  #silentChecks = 0;
  #lastSentMs = 0;
  #lastInputMs = 0;
  #seq = 0;
  #sentSinceFrame = 0;

  /**
   * @param {object} hello The fields of the `hello` message that say who joins.
   * @param {Record<string, Function>} handlers One for each type of message. Besides, `lost` is
   *   called while the server does not answer, and `refused` gets the `Refusal` that ends the link.
   */
  constructor(hello, handlers) {
    this.#hello = { type: "hello", protocol: PROTOCOL, client: CLIENT, scene: "shapes", ...hello };
    this.#handlers = handlers;
    this.#connect();
    this.#timer = setInterval(() => this.#keepAlive(), SEEN_PERIOD_MS);
  }

  /**
   * Reconnect if the inputs come from another device than the last hello said.
   * @param {{device: string, virtual: boolean}} controls
   */
  useDevice({ device, virtual }) {
    if (device === this.#hello.device) return;
    this.#hello.device = device;
    this.#hello.virtual = virtual;
    this.#connect();
  }

  /** @param {object} input The fields of an `input` message. It is dropped if it comes too soon. */
  sendInput(input) {
    const nowMs = performance.now();
    const hasJoints = input.left?.joints || input.right?.joints;
    const periodMs = hasJoints ? MIN_JOINTS_PERIOD_MS : MIN_INPUT_PERIOD_MS;
    if (nowMs - this.#lastInputMs < periodMs) return;
    this.#lastInputMs = nowMs;
    this.#seq += 1;
    this.#answerFrame({ type: "input", seq: this.#seq, ...input });
  }

  /** @param {object} message It is dropped while the link is down. */
  send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  #disconnect() {
    const socket = this.#socket;
    if (!socket) return;
    socket.onopen = null;
    socket.onmessage = null;
    socket.onclose = null;
    socket.close(CLOSE_TO_RECONNECT);
  }

  #connect() {
    this.#disconnect();
    const socket = openSocket();
    this.#socket = socket;
    this.#sceneText = "";
    this.frame = null;
    this.#silentChecks = 0;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(JSON.stringify(this.#hello));
    socket.onmessage = ({ data }) => this.#onMessage(data);
    socket.onclose = (event) => this.#onClose(socket, event);
  }

  #end(refusal) {
    clearInterval(this.#timer);
    this.#disconnect();
    this.#handlers.refused(refusal);
  }

  #onClose(socket, { code }) {
    this.frame = null;
    if (code === CLOSE_REFUSED || !this.#wasWelcomed) {
      this.#end(this.#refusal ?? UNREACHABLE);
      return;
    }
    this.#handlers.lost();
    setTimeout(() => {
      if (this.#socket === socket) this.#connect();
    }, RETRY_MS);
  }

  #onMessage(data) {
    this.#silentChecks = 0;
    if (data instanceof ArrayBuffer) {
      this.frame = unpackFrame(data);
      this.#sentSinceFrame = 0;
      return;
    }
    const message = JSON.parse(data);
    if (message.type === "welcome") this.#wasWelcomed = true;
    if (message.type === "refusal") this.#refusal = message;
    if (message.type === "scene") this.frame = null; // it is of the scene before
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
    }
    this.#silentChecks += 1;
    if (this.#silentChecks === LOST_CHECKS && this.#wasWelcomed) this.#handlers.lost();
    if (this.#silentChecks < TIMEOUT_CHECKS) return;
    if (this.#wasWelcomed) this.#connect();
    else this.#end(UNREACHABLE);
  }

  #answerFrame(message) {
    if (!this.frame) return;
    this.#sentSinceFrame += 1;
    if (this.#sentSinceFrame > MAX_SENT_PER_FRAME) return;
    this.#lastSentMs = performance.now();
    this.send({ ...message, frame: this.frame.number });
  }
}
