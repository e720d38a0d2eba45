// The socket, as docs/teleop_protocol.md describes it. It comes back by itself when it breaks.

const PROTOCOL = 1;
const HEADER_BYTES = 48;
const SILENCE_MS = 5000;
const RETRY_MS = 500;
const SEEN_MS = 100;
const SOONEST_MS = 5.5; // a display may be faster than the server allows
const MOST_PER_FRAME = 100; // or a stalled link would deliver its backlog as a flood

function unpack(buffer) {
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

/** Calls `on[type]` for each message, and `on.trouble` with text for the operator, or with "" once all is well. */
export class Link {
  frame = null;
  #hello;
  #on;
  #socket = null;
  #ended = false;
  #heardAt = 0;
  #sentAt = 0;
  #inputAt = 0;
  #seq = 0;
  #sinceFrame = 0;

  constructor(hello, on) {
    this.#hello = { type: "hello", protocol: PROTOCOL, client: crypto.randomUUID(), scene: "shapes", ...hello };
    this.#on = on;
    this.#open();
    setInterval(() => this.#keepUp(), SEEN_MS);
  }

  /** Say that the inputs come from another device from now on. */
  useDevice({ device, virtual }) {
    if (device === this.#hello.device || this.#ended) return;
    Object.assign(this.#hello, { device, virtual });
    this.#open();
  }

  #open() {
    const old = this.#socket;
    if (old) {
      old.onclose = old.onmessage = old.onopen = null;
      old.close(4001); // not 1000, which would give up the seat
    }
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws`);
    [this.#socket, this.frame, this.#heardAt] = [socket, null, performance.now()];
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(JSON.stringify(this.#hello));
    socket.onmessage = ({ data }) => this.#hear(data);
    socket.onclose = ({ code, reason }) => {
      this.frame = null;
      this.#ended = code === 4000;
      if (this.#ended) return; // a refusal has said why
      this.#on.trouble(`${reason || "The link is lost."} Trying again…`);
      setTimeout(() => this.#socket === socket && this.#open(), RETRY_MS);
    };
  }

  #hear(data) {
    this.#heardAt = performance.now();
    if (data instanceof ArrayBuffer) {
      [this.frame, this.#sinceFrame] = [unpack(data), 0];
      return;
    }
    const message = JSON.parse(data);
    if (message.type === "welcome") this.#on.trouble("");
    if (message.type === "refusal") this.#on.trouble(message.message);
    this.#on[message.type]?.(message);
  }

  #keepUp() {
    const now = performance.now();
    if (now - this.#sentAt >= SEEN_MS && this.frame && this.#sinceFrame === 0) this.#answer({ type: "seen" });
    else if (now - this.#heardAt > SILENCE_MS && !this.#ended) this.#open();
  }

  #answer(message) {
    if (!this.frame || ++this.#sinceFrame > MOST_PER_FRAME) return;
    this.#sentAt = performance.now();
    this.send({ ...message, frame: this.frame.number });
  }

  sendInput(tracking) {
    if (performance.now() - this.#inputAt < SOONEST_MS) return;
    this.#inputAt = performance.now();
    this.#answer({ type: "input", seq: ++this.#seq, ...tracking });
  }

  send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }
}
