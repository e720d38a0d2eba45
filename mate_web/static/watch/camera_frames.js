// The frames of a real robot's cameras, in the place of the scene.

import { make } from "../shared/dom.js";
import { layOutCameras } from "./scene_view.js";

/** Shows each camera's latest frame. */
export class CameraFrames {
  #cameras;

  /** @param {{name: string, ticks: number[], images: string[]}[]} cameras */
  constructor(cameras) {
    const captions = cameras.map(({ name }) => name);
    const figures = layOutCameras(captions, false);
    this.#cameras = cameras.map((camera, index) => {
      const image = make("img", { alt: camera.name });
      figures[index].prepend(image);
      return { ...camera, image, shown: -1 };
    });
  }

  /** @param {number} tick */
  setTick(tick) {
    for (const camera of this.#cameras) {
      const latest = camera.ticks.findLastIndex((first) => first <= tick);
      const index = Math.max(latest, 0);
      if (index !== camera.shown) camera.image.src = camera.images[index];
      camera.shown = index;
    }
  }
}
