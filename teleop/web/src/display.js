// Renders the scene, on the screen or in the headset.

import * as THREE from "../vendor/three.module.js";
import { Markers } from "./markers.js";
import { Rig } from "./rig.js";
import { meshGeometry } from "./shapes.js";
import { VisualModel } from "./visual_model.js";

const OPERATOR_FOVY_DEG = 85;
const IDENTITY_POSE = [0, 0, 0, 0, 0, 0, 1];

function rendersInSoftware() {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) throw new Error("This browser has no WebGL 2, so it cannot draw the scene.");
  const debugInfo = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer = gl.getParameter(debugInfo?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  return /swiftshader|llvmpipe|software/i.test(renderer);
}

function defaultDetail(inSoftware, isMobile) {
  if (inSoftware) return "far";
  return isMobile ? "near" : "fine";
}

function sky() {
  const light = new THREE.HemisphereLight(0xffffff, 0xa8a49c, 1.9);
  light.position.set(0, 0, 1);
  return light;
}

function sun() {
  const light = new THREE.DirectionalLight(0xffffff, 1.3);
  light.position.set(-1, -1.5, 5);
  light.castShadow = true;
  light.shadow.mapSize.setScalar(4096);
  light.shadow.normalBias = 0.005;
  return light;
}

/** The three.js scene, its camera and its renderer. */
export class Display {
  rig = new Rig();
  /** The camera whose view a spectator has. */
  cameraName = "scene";
  #camera = new THREE.PerspectiveCamera(OPERATOR_FOVY_DEG, 1, 0.03, 50);
  #world = new THREE.Scene();
  #robotMeshes = {};
  #detail;
  #model = null;
  #markers = null;
  #seat = null;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const inSoftware = rendersInSoftware();
    const isMobile = /Android|Quest|Pico/.test(navigator.userAgent);
    const chosenDetail = new URLSearchParams(location.search).get("detail");
    this.#detail = chosenDetail ?? defaultDetail(inSoftware, isMobile);
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: !inSoftware });
    this.renderer.xr.enabled = true;
    this.renderer.shadowMap.enabled = !inSoftware && !isMobile;
    this.rig.add(this.#camera);
    this.#world.add(sky(), sun(), this.rig);
    addEventListener("resize", () => this.fitWindow());
    this.fitWindow();
  }

  /** Fetch the robot's meshes. Await this before `show`. */
  async loadMeshes() {
    const response = await fetch(`meshes/${encodeURIComponent(this.#detail)}.json`);
    if (!response.ok) throw new Error("The detail must be far, near or fine.");
    for (const [name, mesh] of Object.entries(await response.json())) {
      this.#robotMeshes[name] = meshGeometry(mesh);
    }
  }

  /** Fill the window, unless a headset decides the size. */
  fitWindow() {
    if (this.renderer.xr.isPresenting) return;
    this.renderer.setPixelRatio(devicePixelRatio);
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.#camera.aspect = innerWidth / innerHeight;
  }

  /**
   * Replace the scene.
   * @param {object} scene The `scene` message.
   * @param {object} welcome The `welcome` message.
   */
  show(scene, { seat, cameras }) {
    this.#model?.dispose();
    this.#model = new VisualModel(scene, this.#robotMeshes, seat);
    this.#seat = seat;
    this.#markers = seat ? new Markers(this.#model, seat, cameras[seat]) : null;
    this.#world.add(this.#model.root);
  }

  /**
   * @param {import("./link.js").Frame | null} frame The newest frame.
   * @param {number[] | undefined} head The pose to render from on a screen. A headset has its own.
   * @param {number} elapsedS The time since the last call.
   */
  render(frame, head, elapsedS) {
    if (!this.#model) return;
    const inHeadset = this.renderer.xr.isPresenting;
    if (frame) this.#applyFrame(frame, inHeadset, elapsedS);
    if (!inHeadset) this.#placeCamera(head ?? IDENTITY_POSE);
    this.renderer.render(this.#world, this.#camera);
  }

  #applyFrame(frame, inHeadset, elapsedS) {
    const jumped = this.#model.pose(frame, elapsedS);
    if (this.#seat) {
      const pelvis = this.#model.root.getObjectByName(`${this.#seat}/pelvis`);
      this.rig.followRobot(pelvis, frame.view, jumped ? Number.POSITIVE_INFINITY : elapsedS);
      this.#markers.update();
    } else {
      this.rig.followCamera(this.#model, this.cameraName, inHeadset);
    }
  }

  #placeCamera(pose) {
    const camera = this.#camera;
    camera.position.fromArray(pose);
    camera.quaternion.fromArray(pose, 3);
    camera.fov = this.#seat ? OPERATOR_FOVY_DEG : this.#model.scene.cameras[this.cameraName].fovy;
    camera.updateProjectionMatrix();
  }
}
