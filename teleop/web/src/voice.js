// Voice between operators: one WebRTC call per pair, set up through the server and carried past it.

const RETRY_MS = 15000;

export class Voice {
  muted = false;
  #microphone = null;
  #calls = new Map();
  #seat = null;
  #iceServers = [];
  #send;

  /** Without a microphone, an operator still hears the others. */
  async listen() {
    const stream = await navigator.mediaDevices?.getUserMedia({ audio: true }).catch(() => null);
    this.#microphone = stream?.getAudioTracks()[0] ?? null;
  }

  get canSpeak() {
    return this.#microphone !== null;
  }

  toggleMute() {
    this.muted = !this.muted;
    if (this.#microphone) this.#microphone.enabled = !this.muted;
  }

  begin({ seat, ice_servers: iceServers }, send) {
    [this.#seat, this.#iceServers, this.#send] = [seat, iceServers, send];
    for (const other of this.#calls.keys()) this.#hangUp(other);
  }

  /** `voices` has a number for each seat whose client has voice. It changes when that client connects anew. */
  update(voices) {
    if (!this.#seat) return;
    for (const [other, call] of this.#calls) {
      if (call.peer.connectionState === "connected") call.wellAt = performance.now();
      const overdue = performance.now() - call.wellAt > RETRY_MS;
      if (call.number !== voices[other] || (overdue && this.#seat < other)) this.#hangUp(other);
    }
    for (const [other, number] of Object.entries(voices)) {
      if (this.#seat < other && !this.#calls.has(other)) this.#offer(this.#call(other, number));
    }
  }

  #call(other, number) {
    const peer = new RTCPeerConnection({ iceServers: this.#iceServers });
    const call = { peer, number, speaker: new Audio(), wellAt: performance.now(), steps: Promise.resolve() };
    call.tell = (data) => this.#send({ type: "signal", to: other, data: JSON.stringify(data) });
    peer.onicecandidate = ({ candidate }) => candidate && call.tell({ candidate });
    peer.ontrack = ({ track }) => Object.assign(call.speaker, { autoplay: true, srcObject: new MediaStream([track]) });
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

  /** One step at a time. If one fails, the call does, and is made anew. */
  #then(call, step) {
    call.steps = call.steps.then(step).catch((error) => console.warn("Voice:", error));
  }

  async #describe({ peer, tell }) {
    const [audio] = peer.getTransceivers();
    audio.direction = "sendrecv";
    await audio.sender.replaceTrack(this.#microphone);
    await peer.setLocalDescription();
    tell({ description: peer.localDescription });
  }

  #offer(call) {
    call.peer.addTransceiver("audio");
    this.#then(call, () => this.#describe(call));
  }

  hear({ from, number, data }) {
    const { description, candidate } = JSON.parse(data);
    if (description?.type === "offer") {
      this.#hangUp(from);
      this.#call(from, number);
    }
    const call = this.#calls.get(from);
    if (!call) return;
    this.#then(call, async () => {
      if (candidate) await call.peer.addIceCandidate(candidate);
      if (description) await call.peer.setRemoteDescription(description);
      if (description?.type === "offer") await this.#describe(call);
    });
  }

  /** A line for the panel, if there is anyone to talk to. */
  get lines() {
    const calls = [...this.#calls].map(([other, { peer }]) => `${other} ${peer.connectionState}`);
    const own = this.canSpeak ? (this.muted ? ["MUTED"] : []) : ["no microphone"];
    return calls.length ? [`Voice: ${[...calls, ...own].join(", ")}`] : [];
  }
}
