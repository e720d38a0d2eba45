// Voice between operators: one WebRTC call per pair. The server relays only the set-up.

const RETRY_MS = 15000;
const UNANSWERED = "Nobody hears you until you allow the microphone.";

/** The microphone, and a call with each other operator. */
export class Voice {
  muted = false;
  #microphone = null;
  #isAsking = false;
  #wantsMicrophone = false;
  /** By the other operator's seat. */
  #calls = new Map();
  #seat = null;
  #iceServers = [];
  #send;

  /** Ask for the microphone. Without one, an operator still hears the others. */
  async openMicrophone() {
    this.#wantsMicrophone = true;
    if (this.#microphone || this.#isAsking) return;
    this.#isAsking = true;
    const stream = await navigator.mediaDevices?.getUserMedia({ audio: true }).catch(() => null);
    this.#isAsking = false;
    this.#microphone = stream?.getAudioTracks()[0] ?? null;
    if (!this.#wantsMicrophone) this.closeMicrophone();
    if (!this.#microphone) return;
    this.#microphone.enabled = !this.muted;
    // Calls may have begun while the browser was asking.
    for (const call of this.#calls.values()) {
      this.#enqueue(call, () => call.peer.getSenders()[0]?.replaceTrack(this.#microphone));
    }
  }

  /** Give the microphone back, also if the browser grants it only later. */
  closeMicrophone() {
    this.#wantsMicrophone = false;
    this.#microphone?.stop();
    this.#microphone = null;
  }

  /** Whether there is a microphone. */
  get canSpeak() {
    return this.#microphone !== null;
  }

  /** What the operator must do to be heard. */
  get hints() {
    return this.#isAsking && this.#wantsMicrophone ? [UNANSWERED] : [];
  }

  /** One line for the panel, or none if there is nobody to talk to. */
  get lines() {
    if (this.#calls.size === 0) return [];
    const notes = [...this.#calls].map(([other, { peer }]) => `${other} ${peer.connectionState}`);
    if (!this.canSpeak) notes.push("no microphone");
    else if (this.muted) notes.push("MUTED");
    return [`Voice: ${notes.join(", ")}`];
  }

  /** Mute the microphone, or unmute it. */
  toggleMute() {
    this.muted = !this.muted;
    if (this.#microphone) this.#microphone.enabled = !this.muted;
  }

  /**
   * Start afresh on a new connection to the server.
   * @param {object} welcome The `welcome` message.
   * @param {(message: object) => void} send Sends a message to the server.
   */
  begin(welcome, send) {
    this.#seat = welcome.seat;
    this.#iceServers = welcome.ice_servers;
    this.#send = send;
    this.end();
  }

  /** Hang up on everybody. */
  end() {
    for (const other of this.#calls.keys()) this.#hangUp(other);
  }

  /**
   * End stale calls, and start the missing ones.
   * @param {Record<string, number>} voices A number for each seat whose client has voice.
   *   It changes when that client reconnects.
   */
  update(voices) {
    if (!this.#seat) return;
    const nowMs = performance.now();
    for (const [other, call] of this.#calls) {
      if (call.peer.connectionState === "connected") call.lastConnectedMs = nowMs;
      const reconnected = call.number !== voices[other];
      const overdue = nowMs - call.lastConnectedMs > RETRY_MS;
      if (reconnected || (overdue && this.#offersTo(other))) this.#hangUp(other);
    }
    for (const [other, number] of Object.entries(voices)) {
      if (!this.#offersTo(other) || this.#calls.has(other)) continue;
      const call = this.#newCall(other, number);
      call.peer.addTransceiver("audio");
      this.#enqueue(call, () => this.#sendDescription(call));
    }
  }

  /** @param {{from: string, number: number, data: string}} signal A `signal` message. */
  onSignal({ from, number, data }) {
    const { description, candidate } = JSON.parse(data);
    const isOffer = description?.type === "offer";
    if (isOffer) {
      this.#hangUp(from);
      this.#newCall(from, number);
    }
    const call = this.#calls.get(from);
    if (!call) return;
    this.#enqueue(call, async () => {
      if (candidate) await call.peer.addIceCandidate(candidate);
      if (description) await call.peer.setRemoteDescription(description);
      if (isOffer) await this.#sendDescription(call);
    });
  }

  /** The seat whose name sorts first makes the offer. */
  #offersTo(other) {
    return this.#seat < other;
  }

  #newCall(other, number) {
    const peer = new RTCPeerConnection({ iceServers: this.#iceServers });
    const speaker = new Audio();
    peer.onicecandidate = ({ candidate }) => {
      if (candidate) this.#signal(other, { candidate });
    };
    peer.ontrack = ({ track }) => {
      speaker.autoplay = true;
      speaker.srcObject = new MediaStream([track]);
    };
    const lastConnectedMs = performance.now();
    const call = { other, number, peer, speaker, lastConnectedMs, queue: Promise.resolve() };
    this.#calls.set(other, call);
    return call;
  }

  #hangUp(other) {
    const call = this.#calls.get(other);
    if (!call) return;
    call.peer.close();
    call.speaker.srcObject = null;
    this.#calls.delete(other);
  }

  #signal(other, data) {
    this.#send({ type: "signal", to: other, data: JSON.stringify(data) });
  }

  /** One step at a time. If one fails, the call never connects, and is made anew. */
  #enqueue(call, step) {
    call.queue = call.queue.then(step).catch((error) => console.warn("Voice:", error));
  }

  /** Send the offer, or the answer to one. */
  async #sendDescription({ other, peer }) {
    const [audio] = peer.getTransceivers();
    audio.direction = "sendrecv";
    await audio.sender.replaceTrack(this.#microphone);
    await peer.setLocalDescription();
    this.#signal(other, { description: peer.localDescription });
  }
}
