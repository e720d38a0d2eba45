// A WebXR session: its poses and buttons as an input, and pulses for its controllers.

const SIDES = ["left", "right"];
// Of the xr-standard gamepad.
const [TRIGGER, SQUEEZE, STICK, PRIMARY, SECONDARY] = [0, 1, 3, 4, 5];

export const STICK_NAMES = { discard: "Hold left stick in", restore: "Hold right stick in" };

const newSpace = () => crypto.getRandomValues(new Uint32Array(1))[0];
const within = (value, low) => Math.min(1, Math.max(low, value || 0));

function flat(pose) {
  if (!pose) return null;
  const { position: p, orientation: q } = pose.transform;
  return [p.x, p.y, p.z, q.x, q.y, q.z, q.w];
}

export class Headset {
  names = { a: "A", b: "B", x: "X", ...STICK_NAMES };
  virtual = false;
  #session;
  #reference;
  #space = newSpace();
  /** A headset calls a position emulated once it has lost sight of the controller. An emulator calls every one so. */
  #seesControllers = false;

  static async available() {
    return (await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false)) ?? false;
  }

  static async enter(renderer, onEnd) {
    const session = await navigator.xr.requestSession("immersive-vr", { requiredFeatures: ["local-floor"] });
    await renderer.xr.setSession(session);
    session.addEventListener("end", onEnd);
    return new Headset(session, renderer.xr.getReferenceSpace());
  }

  constructor(session, reference) {
    [this.#session, this.#reference] = [session, reference];
    reference.addEventListener("reset", () => {
      this.#space = newSpace();
    });
  }

  get device() {
    return `WebXR: ${/\(([^)]*)\)/.exec(navigator.userAgent)?.[1] ?? "unknown"}`.slice(0, 200);
  }

  #controller(side) {
    return [...this.#session.inputSources].find((each) => each.handedness === side && each.gamepad && !each.hand);
  }

  #hand(frame, side) {
    const controller = this.#controller(side);
    if (!controller?.gripSpace) return {};
    const { buttons, axes } = controller.gamepad;
    const pose = frame.getPose(controller.gripSpace, this.#reference);
    this.#seesControllers ||= pose?.emulatedPosition === false;
    return {
      pose: this.#seesControllers && pose?.emulatedPosition ? null : flat(pose),
      trigger: within(buttons[TRIGGER]?.value, 0),
      squeeze: within(buttons[SQUEEZE]?.value, 0),
      stick: [within(axes[2], -1), within(-axes[3], -1)],
      buttons: [PRIMARY, SECONDARY].map((button) => !!buttons[button]?.pressed),
    };
  }

  /** Behind the system's menu, nothing counts as tracked. */
  read(frame) {
    if (!frame || this.#session.visibilityState !== "visible") return { space: this.#space };
    const [left, right] = SIDES.map((side) => this.#hand(frame, side));
    const head = frame.getViewerPose(this.#reference);
    const [discard, restore] = SIDES.map((side) => !!this.#controller(side)?.gamepad.buttons[STICK]?.pressed);
    return { head: head?.emulatedPosition ? null : flat(head), left, right, space: this.#space, discard, restore };
  }

  pulse(hand) {
    this.#controller(SIDES[hand])?.gamepad.hapticActuators?.[0]?.pulse(0.6, 60);
  }
}
