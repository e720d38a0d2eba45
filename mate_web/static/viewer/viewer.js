// Renders a scene with three.js. Each page brings its own cameras.

import * as THREE from "../vendor/three.module.js";
import { meshGeometry, place } from "./shapes.js";
import { VisualModel } from "./visual_model.js";

const NEAR_M = 0.03;
const FAR_M = 50;
const HEAD = "head_link";

function rendersInSoftware() {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) throw new Error("This browser has no WebGL 2, so it cannot draw the scene.");
  const debugInfo = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer = gl.getParameter(debugInfo?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  gl.getExtension("WEBGL_lose_context")?.loseContext(); // a browser grants only a few at once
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

/**
 * @param {number} fovyDeg The vertical field of view.
 * @returns {THREE.PerspectiveCamera}
 */
export function newCamera(fovyDeg) {
  return new THREE.PerspectiveCamera(fovyDeg, 1, NEAR_M, FAR_M);
}

/** The `renderer`, the lit `world`, and in it the `model` of the scene that is shown. */
export class Viewer {
  world = new THREE.Scene();
  /** @type {VisualModel | null} */
  model = null;
  #robotMeshes = {};
  #detail;

  /** @param {HTMLCanvasElement} canvas Its size on the page is up to the page's style. */
  constructor(canvas) {
    const inSoftware = rendersInSoftware();
    const isMobile = /Android|Quest|Pico/.test(navigator.userAgent);
    const chosenDetail = new URLSearchParams(location.search).get("detail");
    this.#detail = chosenDetail ?? defaultDetail(inSoftware, isMobile);
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: !inSoftware });
    this.renderer.shadowMap.enabled = !inSoftware && !isMobile;
    this.world.add(sky(), sun());
    new ResizeObserver(() => this.fitCanvas()).observe(canvas);
  }

  /** @returns {string} The robot's meshes that suit this device: "far", "near" or "fine". */
  get detail() {
    return this.#detail;
  }

  /** Fetch the robot's meshes from the page's server, in the detail that suits this device. */
  async loadMeshes() {
    const response = await fetch(`meshes/${encodeURIComponent(this.#detail)}.json`);
    if (!response.ok) throw new Error("The detail must be far, near or fine.");
    this.setMeshes(await response.json());
  }

  /** @param {Record<string, object>} meshes The robot's, by name. `show` needs them. */
  setMeshes(meshes) {
    for (const [name, mesh] of Object.entries(meshes)) this.#robotMeshes[name] = meshGeometry(mesh);
  }

  /** Give the canvas as many pixels as it has on the page, unless a headset decides the size. */
  fitCanvas() {
    if (this.renderer.xr.isPresenting) return;
    const { clientWidth, clientHeight } = this.renderer.domElement;
    this.renderer.setPixelRatio(devicePixelRatio);
    this.renderer.setSize(clientWidth, clientHeight, false);
  }

  /**
   * Replace the scene.
   * @param {object} scene A `ShapesScene`.
   * @param {string | null} seat The robot from inside whose head it is seen.
   */
  show(scene, seat = null) {
    this.model?.dispose();
    this.model = new VisualModel(scene, this.#robotMeshes, seat);
    this.world.add(this.model.root);
  }

  /**
   * @param {string} name One of the scene's cameras, such as "robot_0/head".
   * @returns {THREE.PerspectiveCamera} It moves with its body, until the scene is replaced.
   */
  mountedCamera(name) {
    const description = this.model.scene.cameras[name];
    const camera = place(newCamera(description.fovy), description);
    this.model.bodies[description.body].add(camera);
    return camera;
  }

  /**
   * @param {THREE.PerspectiveCamera} camera
   * @param {HTMLElement} area The image goes behind this element, which lies over the canvas.
   */
  render(camera, area = this.renderer.domElement) {
    const { renderer } = this;
    if (!renderer.xr.isPresenting) {
      const canvas = renderer.domElement.getBoundingClientRect();
      const { left, bottom, width, height } = area.getBoundingClientRect();
      const box = [left - canvas.left, canvas.bottom - bottom, width, height];
      renderer.setViewport(...box);
      renderer.setScissor(...box);
      camera.aspect = width / height;
      camera.updateProjectionMatrix();
    }
    renderer.setScissorTest(!renderer.xr.isPresenting);
    // A camera that sits inside a head must not see it.
    const head = camera.parent?.children.find(({ name, visible }) => visible && name === HEAD);
    if (head) head.visible = false;
    renderer.render(this.world, camera);
    if (head) head.visible = true;
  }
}
