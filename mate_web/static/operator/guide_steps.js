// The steps of the guided practice. Each is done once the robot has really done the thing.

/**
 * @typedef {object} Observation
 * @property {import("three").Vector3} place Of the pelvis, on the floor.
 * @property {number} heading The robot's yaw.
 * @property {import("three").Quaternion} gaze Of the operator's head.
 * @property {import("three").Vector3} toBall From the nearer hand, in the torso's frame.
 * @property {number} grip Of the hand that is more closed.
 * @property {boolean} calibrated
 */

/**
 * @typedef {object} Step
 * @property {Record<string, string>} texts By device. A device without one skips the step.
 * @property {(now: Observation, start: Observation) => boolean} isDone
 * @property {boolean} [hasBall]
 */

const BALL_WITHIN_M = 0.04;
const WALK_M = 0.3;
const TURN_RAD = 0.4;
const LOOK_RAD = 0.3;

/** @type {Step[]} The hands come first, while the robot still stands clear of the furniture. */
export const STEPS = [
  {
    texts: {
      headset: "Look ahead, stretch both arms out, and press X. That fits the robot to you.",
    },
    isDone: ({ calibrated }) => calibrated,
  },
  {
    texts: {
      keyboard: "Bring the blue ring to the yellow ball. The arrows move it, R raises, F lowers.",
      gamepad: "Bring the blue ring to the yellow ball. Hold the right bumper, and use the sticks.",
      headset: "Look down at your hands. Bring a blue ring to the yellow ball.",
    },
    isDone: ({ toBall }) => toBall.length() < BALL_WITHIN_M,
    hasBall: true,
  },
  {
    texts: {
      keyboard: "Close the hand with Space. At a real object, first wait for a green ring.",
      gamepad: "Pull the trigger to close the hand. At a real object, first wait for a green ring.",
      headset: "Pull the trigger to close the hand. At a real object, first wait for a green ring.",
    },
    isDone: ({ grip }) => grip > 0.9,
    hasBall: true,
  },
  {
    texts: {
      keyboard: "Open the hand with Space. The line below the ring shows where things would land.",
      gamepad: "Let the trigger go. The line below the ring shows where an object would land.",
      headset: "Let the trigger go. The line below the ring shows where an object would land.",
    },
    isDone: ({ grip }) => grip < 0.1,
  },
  {
    texts: {
      keyboard: "Walk a few steps with W, A, S and D.",
      gamepad: "Walk a few steps with the left stick.",
      headset: "Walk a few steps with the left stick. Your own feet stay where they are.",
    },
    isDone: (now, start) => now.place.distanceTo(start.place) > WALK_M,
  },
  {
    texts: {
      keyboard: "Turn with Q or E.",
      gamepad: "Turn with the right stick.",
      headset: "Turn with the right stick.",
    },
    isDone: (now, start) => Math.cos(now.heading - start.heading) < Math.cos(TURN_RAD),
  },
  {
    texts: {
      keyboard: "Look around with I, J, K and L.",
      gamepad: "Look up or down with the right stick.",
    },
    isDone: (now, start) => now.gaze.angleTo(start.gaze) > LOOK_RAD,
  },
];

const FRAMES = "The orange frames show what your robot's cameras record, so work inside them.";

/** What the operator reads at the end, by device. */
export const CLOSING = {
  keyboard: `Press O to look ahead again. ${FRAMES} Press Enter when you are ready to record.`,
  gamepad: `${FRAMES} Press A when you are ready to record.`,
  headset: `${FRAMES} Press A when you are ready to record.`,
};

/**
 * @param {Observation} observation
 * @returns {string} Which way the hand must go, or "" once it is at the ball.
 */
export function wayToBall({ toBall }) {
  if (toBall.length() < BALL_WITHIN_M) return "";
  const axes = [
    [toBall.x, "forward", "back"],
    [toBall.y, "left", "right"],
    [toBall.z, "up", "down"],
  ];
  const needed = axes.filter(([offsetM]) => Math.abs(offsetM) > BALL_WITHIN_M / 2);
  const ways = needed.map(([offsetM, plus, minus]) => (offsetM > 0 ? plus : minus));
  return `Move the hand ${ways.join(", ")}.`;
}
