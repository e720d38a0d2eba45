// Draws the scene, on the screen or in the headset.

import * as THREE from "../vendor/three.module.js";
import { Markers } from "./markers.js";
import { Rig } from "./rig.js";
import { meshGeometry } from "./shapes.js";
import { Stage } from "./visual_model.js";

const OWN_FOVY = 85;

function inSoftware() {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) throw new Error("This browser has no WebGL 2, so it cannot draw the scene.");
  const name = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER;
  return /swiftshader|llvmpipe|software/i.test(gl.getParameter(name));
}

function sun() {
  const light = new THREE.DirectionalLight(0xffffff, 1.3);
  light.position.set(-1, -1.5, 5);
  light.castShadow = true;
  light.shadow.mapSize.setScalar(4096);
  light.shadow.normalBias = 0.005;
  return light;
}

export class Display {
  rig = new Rig();
  /** Whose view a spectator has. */
  cameraName = "scene";
  #camera = new THREE.PerspectiveCamera(OWN_FOVY, 1, 0.03, 50);
  #world = new THREE.Scene();
  #robotMeshes = {};
  #detail;
  #stage = null;
  #markers = null;
  #seat = null;

  constructor(canvas) {
    const software = inSoftware();
    const powerful = !software && !/Android|Quest|Pico/.test(navigator.userAgent);
    this.#detail =
      new URLSearchParams(location.search).get("detail") ?? (powerful ? "fine" : software ? "far" : "near");
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: !software });
    this.renderer.xr.enabled = true;
    this.renderer.shadowMap.enabled = powerful;
    const sky = new THREE.HemisphereLight(0xffffff, 0xa8a49c, 1.9);
    sky.position.set(0, 0, 1);
    this.#world.add(sky, sun(), this.rig.add(this.#camera));
    addEventListener("resize", () => this.fit());
    this.fit();
  }

  async load() {
    const response = await fetch(`meshes/${encodeURIComponent(this.#detail)}.json`);
    if (!response.ok) throw new Error("The detail must be far, near or fine.");
    for (const [name, mesh] of Object.entries(await response.json())) this.#robotMeshes[name] = meshGeometry(mesh);
  }

  fit() {
    if (this.renderer.xr.isPresenting) return;
    this.renderer.setPixelRatio(devicePixelRatio);
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.#camera.aspect = innerWidth / innerHeight;
  }

  show(scene, { seat, cameras }) {
    this.#stage?.dispose();
    [this.#stage, this.#seat] = [new Stage(scene, this.#robotMeshes, seat), seat];
    this.#markers = seat && new Markers(this.#stage, seat, cameras[seat]);
    this.#world.add(this.#stage.root);
  }

  /** `head` is the pose to draw from on a screen. A headset has its own. */
  draw(frame, head, elapsedS) {
    const [stage, camera, inHeadset] = [this.#stage, this.#camera, this.renderer.xr.isPresenting];
    if (!stage) return;
    if (frame) {
      const jumped = stage.pose(frame, elapsedS);
      const pelvis = this.#seat && stage.root.getObjectByName(`${this.#seat}/pelvis`);
      if (pelvis) this.rig.ride(pelvis, frame.view, jumped ? Number.POSITIVE_INFINITY : elapsedS);
      else this.rig.watch(stage, this.cameraName, inHeadset);
      this.#markers?.update();
    }
    if (!inHeadset) {
      camera.position.fromArray(head ?? [0, 0, 0]);
      camera.quaternion.fromArray(head?.slice(3) ?? [0, 0, 0, 1]);
      camera.fov = this.#seat ? OWN_FOVY : stage.scene.cameras[this.cameraName].fovy;
      camera.updateProjectionMatrix();
    }
    this.renderer.render(this.#world, camera);
  }
}
