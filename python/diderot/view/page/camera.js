// Gestures for the inputs of the module `camera`.
import { clamp, isOtherDrag } from "./dom.js";

const DEGREES_PER_PIXEL = 0.4;
const ZOOM_PER_NOTCH = 1.15;

// `controls` has the module's inputs by name, and `set` gives numbers to some of them.
export function cameraGestures(controls, set, release) {
  const now = (name) => controls.get(name).numbers.map((x) => x || 0);
  return {
    hint: "Drag to turn · Shift-drag to move · Wheel to zoom · Double-click to reset",
    drag(event, dx, dy, pictureWidth) {
      if (isOtherDrag(event)) {
        const step = 2 / pictureWidth / (now("zoom")[0] || 1);
        return set({ pan: [now("pan")[0] - dx * step, now("pan")[1] + dy * step] });
      }
      const azimuth = now("azimuth")[0] - dx * DEGREES_PER_PIXEL;
      set({
        azimuth: [azimuth - 360 * Math.round(azimuth / 360)],
        elevation: [clamp(-90, 90, now("elevation")[0] + dy * DEGREES_PER_PIXEL)],
      });
    },
    wheel: (notches) => set({ zoom: [clamp(0.01, 1000, now("zoom")[0] * ZOOM_PER_NOTCH ** -notches)] }),
    reset: () => set({ azimuth: null, elevation: null, zoom: null, pan: null }),
    release,
  };
}
