// Keyboard, mouse and gamepad, read as one set of wishes.

const HAND_M_S = 0.24;
const TURN_RAD_S = 1;
const M_PER_PIXEL = 0.0008;
const RAD_PER_PIXEL = 0.004;
const SLOW = 0.5;
const CHOICES = { Digit1: [0], Digit2: [1], Digit3: [0, 1] };
const OURS = /^(Arrow.*|Space|Enter|Backspace|Delete|Digit[123]|Key[WASDQERFZXTGHCVMU])$/;
const NO_PAD = { axes: [0, 0, 0, 0], buttons: [] };

export const gamepad = () => navigator.getGamepads?.().find((pad) => pad?.mapping === "standard");

export class Keys {
  #chosen = [1];
  #down = new Set();
  /** So that a tap between two readings counts. */
  #tapped = new Set();
  /** The id of the page's button on which the pointer is down. */
  #pointedAt = null;
  #dragged = [0, 0, 0];
  #looked = [0, 0];

  /** `buttons` are the page's own for discarding and restoring. Like their keys, they must be held. */
  constructor(canvas, buttons, onUse) {
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("form")) return;
      if (OURS.test(event.code)) {
        event.preventDefault();
        onUse();
      }
      this.#chosen = CHOICES[event.code] ?? this.#chosen;
      if (event.repeat) return; // a key that has been held since before a reload is no press
      this.#tapped.add(event.code);
      this.#down.add(event.code);
    });
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    addEventListener("blur", () => this.#down.clear());
    for (const button of buttons) {
      button.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        this.#pointedAt = button.id;
        onUse();
      });
      button.addEventListener("contextmenu", (event) => event.preventDefault());
      button.addEventListener("pointerleave", () => this.#letGo());
    }
    for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, () => this.#letGo());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      onUse();
    });
    canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons === 1) this.#drag(movementX, 0, movementY);
      if (buttons === 2) this.#looked = [this.#looked[0] - movementX, this.#looked[1] - movementY];
    });
    canvas.addEventListener("wheel", ({ deltaY }) => this.#drag(0, -deltaY / 8, 0), { passive: true });
  }

  #letGo() {
    this.#pointedAt = null;
  }

  #drag(...pixels) {
    this.#dragged = this.#dragged.map((sum, axis) => sum + pixels[axis]);
  }

  /** Moves and turns are those since the last reading, in a headset's axes. */
  read(elapsedS) {
    const [tapped, dragged, looked] = [this.#tapped, this.#dragged, this.#looked];
    [this.#tapped, this.#dragged, this.#looked] = [new Set(), [0, 0, 0], [0, 0]];
    const key = (code) => this.#down.has(code) || tapped.has(code);
    const speed = key("ShiftLeft") || key("ShiftRight") ? SLOW : 1;
    const pair = (plus, minus) => speed * (key(plus) - key(minus));
    const pad = gamepad() ?? NO_PAD;
    const button = (number) => pad.buttons[number]?.value ?? 0;
    const sticks = pad.axes.map((value) => (Math.abs(value) > 0.12 ? value : 0));
    const bumped = [0, 1].filter((hand) => button(4 + hand) > 0.5); // a bumper gives the sticks to that hand
    const [forHand, forLegs] = bumped.length ? [sticks, NO_PAD.axes] : [NO_PAD.axes, sticks];
    const moves = [pair("ArrowRight", "ArrowLeft"), pair("KeyR", "KeyF"), pair("ArrowDown", "ArrowUp")];
    const pushes = [forHand[0], -forHand[3], forHand[1]];
    return {
      hands: bumped.length ? bumped : this.#chosen,
      walk: [pair("KeyD", "KeyA") || forLegs[0], pair("KeyW", "KeyS") || -forLegs[1]],
      turn: pair("KeyE", "KeyQ") || forLegs[2],
      move: moves.map(
        (move, axis) => HAND_M_S * elapsedS * (move + pushes[axis]) + M_PER_PIXEL * speed * dragged[axis],
      ),
      twist: [pair("KeyZ", "KeyX") - forHand[2], pair("KeyT", "KeyG")].map((turn) => TURN_RAD_S * elapsedS * turn),
      look: [RAD_PER_PIXEL * looked[0], RAD_PER_PIXEL * looked[1] - TURN_RAD_S * elapsedS * forLegs[3]],
      crouch: HAND_M_S * elapsedS * (pair("KeyC", "KeyV") + button(13) - button(12)),
      toggle: tapped.has("Space"),
      triggers: [button(6), button(7)],
      home: key("KeyH") || button(2) > 0.5,
      a: key("Enter") || button(0) > 0.5,
      b: key("Backspace") || button(1) > 0.5,
      // Taps do not count here, or a row of them would look like a hold on a slow page.
      discard: this.#down.has("Delete") || this.#pointedAt === "discard" || button(10) > 0.5,
      restore: this.#down.has("KeyU") || this.#pointedAt === "restore" || button(11) > 0.5,
      mute: key("KeyM") || button(3) > 0.5,
    };
  }
}
