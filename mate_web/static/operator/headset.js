// A WebXR session: its poses and buttons as an input, and haptic pulses for its controllers.

const SIDES = ["left", "right"];
// The buttons and axes of the xr-standard gamepad.
const TRIGGER = 0;
const SQUEEZE = 1;
const STICK = 3;
const PRIMARY = 4;
const SECONDARY = 5;
const STICK_X = 2;
const STICK_Y = 3;
// The joints of a hand, in the order of the specification, which is the protocol's too.
const FINGER_JOINTS = [
  "metacarpal",
  "phalanx-proximal",
  "phalanx-intermediate",
  "phalanx-distal",
  "tip",
];
const JOINTS = [
  "wrist",
  ...["metacarpal", "phalanx-proximal", "phalanx-distal", "tip"].map((joint) => `thumb-${joint}`),
  ...["index", "middle", "ring", "pinky"].flatMap((finger) =>
    FINGER_JOINTS.map((joint) => `${finger}-finger-${joint}`),
  ),
];
const JOINT_DECIMALS = 4;

/** What the panel calls the controls that discard and restore, on a headset or a gamepad. */
export const STICK_NAMES = { discard: "Hold left stick in", restore: "Hold right stick in" };

function randomSpaceNumber() {
  return crypto.getRandomValues(new Uint32Array(1))[0];
}

/** The value between `low` and 1. One that is missing is 0. */
function clip(value, low) {
  return Math.min(1, Math.max(low, value || 0));
}

function isPressed(button) {
  return Boolean(button?.pressed);
}

/** An XRPose as the protocol has it. */
function rawPose(pose) {
  if (!pose) return null;
  const { position: p, orientation: q } = pose.transform;
  return [p.x, p.y, p.z, q.x, q.y, q.z, q.w];
}

/** An XRPose's position, rounded so that the input stays small. */
function point({ transform: { position } }) {
  return [position.x, position.y, position.z].map((value) => Number(value.toFixed(JOINT_DECIMALS)));
}

/** The headset, with its controllers or tracked hands. Make one with `Headset.enter`. */
export class Headset {
  /** What the panel calls each of the protocol's buttons. */
  buttonNames = { a: "A", b: "B", x: "X", ...STICK_NAMES };
  virtual = false;
  #session;
  #referenceSpace;
  #spaceNumber = randomSpaceNumber();
  /**
   * A headset calls a position emulated once it has lost sight of the controller. An emulator calls
   * every position so. The flag therefore counts only once a real position has been seen.
   */
  #hasSeenController = false;

  /** @returns {Promise<boolean>} Whether this browser can enter VR. */
  static async available() {
    const supported = navigator.xr?.isSessionSupported("immersive-vr").catch(() => false);
    return (await supported) ?? false;
  }

  /**
   * @param {import("three").WebGLRenderer} renderer It renders into the headset from here on.
   * @param {() => void} onEnd Called when the operator leaves VR.
   * @returns {Promise<Headset>}
   */
  static async enter(renderer, onEnd) {
    const options = { requiredFeatures: ["local-floor"], optionalFeatures: ["hand-tracking"] };
    const session = await navigator.xr.requestSession("immersive-vr", options);
    await renderer.xr.setSession(session);
    session.addEventListener("end", onEnd);
    return new Headset(session, renderer.xr.getReferenceSpace());
  }

  constructor(session, referenceSpace) {
    this.#session = session;
    this.#referenceSpace = referenceSpace;
    referenceSpace.addEventListener("reset", () => {
      this.#spaceNumber = randomSpaceNumber();
    });
  }

  /** The hello's `device`. */
  get device() {
    const platform = /\(([^)]*)\)/.exec(navigator.userAgent)?.[1] ?? "unknown";
    return `WebXR: ${platform}`.slice(0, 200);
  }

  /**
   * Behind the system's menu, nothing counts as tracked.
   * @param {XRFrame | undefined} frame
   * @returns {object} The fields of an `input` message.
   */
  read(frame) {
    if (!frame || this.#session.visibilityState !== "visible") return { space: this.#spaceNumber };
    const head = frame.getViewerPose(this.#referenceSpace);
    const leftStickIn = isPressed(this.#controller("left")?.gamepad.buttons[STICK]);
    return {
      head: head?.emulatedPosition ? null : rawPose(head),
      left: this.#hand(frame, "left"),
      right: this.#hand(frame, "right"),
      space: this.#spaceNumber,
      clutch: leftStickIn,
      discard: leftStickIn,
      restore: isPressed(this.#controller("right")?.gamepad.buttons[STICK]),
    };
  }

  /** @param {number} side The controller to vibrate briefly: 0 is left, and 1 is right. */
  pulse(side) {
    this.#controller(SIDES[side])?.gamepad.hapticActuators?.[0]?.pulse(0.6, 60);
  }

  #controller(handedness) {
    const sources = [...this.#session.inputSources];
    return sources.find((each) => each.handedness === handedness && each.gamepad && !each.hand);
  }

  #bareHand(frame, handedness) {
    const sources = [...this.#session.inputSources];
    const hand = sources.find((each) => each.handedness === handedness && each.hand)?.hand;
    if (!hand) return {};
    const poses = JOINTS.map((name) => frame.getJointPose(hand.get(name), this.#referenceSpace));
    if (!poses.every(Boolean)) return {};
    return { pose: rawPose(poses[0]), joints: poses.map(point) };
  }

  #hand(frame, handedness) {
    const controller = this.#controller(handedness);
    if (!controller?.gripSpace) return this.#bareHand(frame, handedness);
    const { buttons, axes } = controller.gamepad;
    const pose = frame.getPose(controller.gripSpace, this.#referenceSpace);
    if (pose?.emulatedPosition === false) this.#hasSeenController = true;
    const isLost = this.#hasSeenController && pose?.emulatedPosition;
    return {
      pose: isLost ? null : rawPose(pose),
      trigger: clip(buttons[TRIGGER]?.value, 0),
      squeeze: clip(buttons[SQUEEZE]?.value, 0),
      stick: [clip(axes[STICK_X], -1), clip(-axes[STICK_Y], -1)],
      buttons: [isPressed(buttons[PRIMARY]), isPressed(buttons[SECONDARY])],
    };
  }
}
