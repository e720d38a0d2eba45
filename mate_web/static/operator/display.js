// What an operator or a spectator sees, on the screen or in the headset.

import { element } from "../shared/dom.js";
import { newCamera, Viewer } from "../viewer/viewer.js";
import { CloseUp } from "./close_up.js";
import { Markers } from "./markers.js";
import { Onlooker, OVERVIEW } from "./onlooker.js";
import { headingOf, Rig } from "./rig.js";

const OPERATOR_FOVY_DEG = 85;
const NO_CUE = { grip: 0, touching: false, in_reach: null, holding: null, surface_m: 0 };

/** The viewer, with a camera that rides on the operator's robot. */
export class Display {
  rig = new Rig();
  /** @type {import("./hands.js").HandCue[]} */
  cues = [NO_CUE, NO_CUE];
  /** The hands that the operator moves. The close-up shows the last of them. */
  selectedHands = [1];
  /** Whether the frames show a take. The operator then looks on, as a spectator does. */
  watching = false;
  /** The cues are of the simulation, so they say nothing about a take in review. */
  showsCues = true;
  #camera = newCamera(OPERATOR_FOVY_DEG);
  #closeUp = new CloseUp();
  #onlooker;
  #markers = null;
  #seat = null;
  #meshesLoaded = null;
  #wasRiding = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.viewer = new Viewer(canvas);
    this.#onlooker = new Onlooker(this.viewer);
    this.viewer.renderer.xr.enabled = true;
    this.viewer.renderer.setClearColor(getComputedStyle(document.body).backgroundColor);
    this.rig.add(this.#camera);
    this.viewer.world.add(this.rig);
  }

  /** Fetch the robot's meshes, unless that has worked before or is under way. */
  loadMeshes() {
    this.#meshesLoaded ??= this.viewer.loadMeshes().catch((error) => {
      this.#meshesLoaded = null;
      throw error;
    });
    return this.#meshesLoaded;
  }

  /**
   * Replace the scene.
   * @param {object} scene The `scene` message.
   * @param {object} welcome The `welcome` message.
   */
  show(scene, { seat, cameras }) {
    this.viewer.show(scene, seat);
    this.#seat = seat;
    this.#markers = seat ? new Markers(this.viewer.model, seat, cameras[seat]) : null;
    if (seat) this.#closeUp.mount(this.viewer, seat);
    this.#onlooker.mount();
  }

  /** The operator's robot as it is shown: its `pelvis`, its `torso` and its `graspPoints`. */
  get robot() {
    const link = (name) => this.viewer.model.root.getObjectByName(`${this.#seat}/${name}`);
    const graspPoints = this.#markers.hands.map((hand) => hand.position);
    return { pelvis: link("pelvis"), torso: link("torso_link"), graspPoints };
  }

  /**
   * Move everything towards a frame.
   * @param {import("./link.js").Frame} frame
   * @param {number} elapsedS The time since the last call.
   * @returns {boolean} Whether it all jumped, as it does when a scene begins.
   */
  pose(frame, elapsedS) {
    const { model, renderer } = this.viewer;
    const rides = this.#rides;
    this.#onlooker.use(!rides && !renderer.xr.isPresenting);
    this.#onlooker.frame(frame.pose);
    const jumped = model.pose(frame, elapsedS);
    if (rides) {
      const glides = this.#wasRiding && !jumped;
      this.rig.followRobot(this.robot.pelvis, frame.view, glides ? elapsedS : Infinity);
    } else if (renderer.xr.isPresenting) {
      // The viewpoint stands still, since a ride that one does not steer makes people ill.
      const name = this.#seat ? OVERVIEW : this.#onlooker.cameraName || OVERVIEW;
      this.rig.standBelow(this.#onlooker.camera(name), frame.view);
    }
    this.#wasRiding = rides;
    this.#markers?.update(this.cues, this.selectedHands, this.showsCues);
    return jumped;
  }

  /** @param {number[] | undefined} head The pose to render from on a screen. A headset has its own. */
  render(head) {
    const { model, renderer } = this.viewer;
    const rides = this.#rides;
    this.#markers?.showOutlines(rides);
    if (model.ownHead) model.ownHead.visible = !rides;
    if (renderer.xr.isPresenting) {
      this.viewer.render(this.#camera);
      return;
    }
    if (rides) {
      this.#camera.position.fromArray(head);
      this.#camera.quaternion.fromArray(head, 3);
      this.#camera.fov = OPERATOR_FOVY_DEG; // a headset leaves its own behind
      this.viewer.render(this.#camera, element("stage"));
    } else {
      this.#onlooker.render();
    }
    if (this.#seat) this.#renderCloseUp();
  }

  get #rides() {
    return Boolean(this.#seat) && !this.watching;
  }

  #renderCloseUp() {
    const side = this.selectedHands.at(-1);
    const { pelvis, graspPoints } = this.robot;
    const camera = this.#closeUp.camera(side, graspPoints[side], headingOf(pelvis));
    this.#markers.showOutlines(false);
    this.#markers.showThrough(side);
    this.viewer.render(camera, element("inset"));
    this.#markers.showThrough(null);
  }
}
