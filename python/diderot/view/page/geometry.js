// Points and lines in space. They are drawn here, pixel by pixel, which needs no WebGL and tells what lies under the pointer.
import { clamp, element, followPointer, isOtherDrag, listed } from "./dom.js";

const RADIANS_PER_PIXEL = 0.007;
const REACH = 6; // pixels from the pointer within which a point is found
const AXES = { x: "#ff8078", y: "#58c98b", z: "#6cb2ff" };

// The ball round the finite points, and whether they all have a z of 0.
function bounds(points) {
  const [low, high] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
  for (let i = 0; i < points.length; i++) {
    if (!Number.isFinite(points[i])) continue;
    low[i % 3] = Math.min(low[i % 3], points[i]);
    high[i % 3] = Math.max(high[i % 3], points[i]);
  }
  const centre = low.map((x, d) => (x + high[d]) / 2 || 0);
  let square = 0;
  for (let i = 0; i < points.length; i += 3) {
    const own = (points[i] - centre[0]) ** 2 + (points[i + 1] - centre[1]) ** 2 + (points[i + 2] - centre[2]) ** 2;
    if (own > square && own < Infinity) square = own;
  }
  return { centre, radius: Math.sqrt(square) || 1, isFlat: low[2] === 0 && high[2] === 0 };
}

// Each pixel keeps the nearest thing drawn on it, and that thing's number. Depths are from -1 at the back to 1.
class Raster {
  constructor(width, height, colours) {
    Object.assign(this, { width, height, colours, image: new ImageData(width, height) });
    this.data = this.image.data;
    this.depths = new Float32Array(width * height).fill(-Infinity);
    this.owners = new Int32Array(width * height).fill(-1);
  }

  plot(x, y, depth, owner, light) {
    if (!(x >= 0 && x < this.width && y >= 0 && y < this.height)) return;
    const pixel = (y | 0) * this.width + (x | 0);
    if (!(depth > this.depths[pixel])) return;
    this.depths[pixel] = depth;
    this.owners[pixel] = owner;
    const shade = light * Math.min(1, 0.8 + 0.55 * depth);
    for (let c = 0; c < 3; c++) this.data[4 * pixel + c] = shade * this.colours[3 * owner + c];
    this.data[4 * pixel + 3] = 255;
  }

  ball(x, y, depth, owner, radius) {
    const reach = Math.floor(radius);
    for (let v = -reach; v <= reach; v++) {
      for (let u = -reach; u <= reach; u++) {
        const rest = 1 - (u * u + v * v) / (radius * radius);
        if (rest > 0) this.plot(x + u, y + v, depth + 0.01 * rest, owner, 0.6 + 0.6 * rest);
      }
    }
  }

  // Only the steps that lie on the canvas along the line's longer axis are taken.
  line(x, y, depth, dx, dy, deeper, owner) {
    const [from, along, size] = Math.abs(dx) > Math.abs(dy) ? [x, dx, this.width] : [y, dy, this.height];
    const steps = Math.max(1, Math.abs(along));
    if (!(steps < 1e9)) return;
    const first = Math.max(0, along > 0 ? -from : from - size);
    const last = Math.min(steps, along > 0 ? size - from : from);
    for (let step = first; step <= last; step++) {
      const t = step / steps;
      this.plot(x + t * dx, y + t * dy, depth + t * deeper, owner, 1.1);
    }
  }
}

export class GeometryDisplay {
  #host;
  #view;
  #bounds;
  #eye;
  #raster;
  #isDue = false;
  #canvas = element("canvas", {});
  nodes = [element("div", { className: "pane" }, this.#canvas)];
  tools = [element("label", {})];
  hint = "Drag to turn · Shift-drag to move · Wheel to zoom · Double-click to reset";

  constructor(host) {
    this.#host = host;
    followPointer(this.#canvas, {
      drag: (event, dx, dy) => {
        const { shift, azimuth, elevation } = this.#eye;
        if (isOtherDrag(event)) return this.#move({ shift: [shift[0] + dx, shift[1] + dy] });
        this.#move({
          azimuth: azimuth - dx * RADIANS_PER_PIXEL,
          elevation: clamp(-Math.PI / 2, Math.PI / 2, elevation + dy * RADIANS_PER_PIXEL),
        });
      },
      wheel: (notches) => {
        const zoom = clamp(0.1, 1000, this.#eye.zoom * 1.15 ** -notches);
        this.#move({ zoom, shift: this.#eye.shift.map((x) => (x * zoom) / this.#eye.zoom) });
      },
      reset: () => this.#move(this.#home()),
      hover: (event) => host.showPointer(event ? this.#describe(event) : ""),
    });
  }

  show(view) {
    this.#view = view;
    this.#bounds = bounds(view.points);
    this.#eye ??= this.#home();
    const shown = view.values.length / view.width;
    const what = view.form === "triangles" ? "triangles" : "points";
    this.tools[0].textContent = `${shown < view.total ? `the first ${shown.toLocaleString("en")} of ` : ""}${view.total.toLocaleString("en")} ${what}`;
    this.draw();
  }

  #home() {
    const { isFlat } = this.#bounds;
    return { azimuth: isFlat ? 0 : 0.5, elevation: isFlat ? Math.PI / 2 : 0.45, zoom: 1, shift: [0, 0] };
  }

  #move(changes) {
    Object.assign(this.#eye, changes);
    if (!this.#isDue) requestAnimationFrame(() => this.draw());
    this.#isDue = true;
  }

  // The unit vectors right, up and back. At first z is upwards, and y is away.
  #frame() {
    const [a, e] = [this.#eye.azimuth, this.#eye.elevation];
    const [ca, sa, ce, se] = [Math.cos(a), Math.sin(a), Math.cos(e), Math.sin(e)];
    return [[ca, sa, 0], [-sa * se, ca * se, ce], [sa * ce, -ca * ce, se]];
  }

  draw() {
    this.#isDue = false;
    const canvas = this.#canvas;
    const [width, height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
    const { points, joined, colours } = this.#view;
    const { centre, radius } = this.#bounds;
    const { zoom, shift } = this.#eye;
    const [right, up, back] = this.#frame();
    const scale = (0.46 * Math.min(width, height) * zoom) / radius;
    const size = this.#view.form === "points" ? clamp(1, 5.5, (150 * zoom) / Math.sqrt(joined.length)) : 1;
    const raster = (this.#raster = new Raster(width, height, colours));
    for (let i = 0, lastX, lastY, lastDepth; i < joined.length; i++) {
      const [p, q, r] = [points[3 * i] - centre[0], points[3 * i + 1] - centre[1], points[3 * i + 2] - centre[2]];
      const x = width / 2 + shift[0] + scale * (p * right[0] + q * right[1] + r * right[2]);
      const y = height / 2 + shift[1] - scale * (p * up[0] + q * up[1] + r * up[2]);
      const depth = (p * back[0] + q * back[1] + r * back[2]) / radius;
      if (joined[i]) raster.line(x, y, depth, lastX - x, lastY - y, lastDepth - depth, i);
      else if (!joined[i + 1]) raster.ball(x, y, depth, i, size);
      lastX = x;
      lastY = y;
      lastDepth = depth;
    }
    Object.assign(canvas, { width, height });
    canvas.getContext("2d").putImageData(raster.image, 0, 0);
    this.#drawAxes(canvas.getContext("2d"), right, up);
  }

  #drawAxes(context, right, up) {
    context.translate(50, this.#canvas.height - 50);
    Object.assign(context, { font: "11px system-ui", textAlign: "center", textBaseline: "middle", lineWidth: 1.5 });
    Object.entries(AXES).forEach(([name, colour], d) => {
      context.strokeStyle = context.fillStyle = colour;
      context.stroke(new Path2D(`M0 0L${28 * right[d]} ${-28 * up[d]}`));
      context.fillText(name, 37 * right[d], -37 * up[d]);
    });
  }

  #describe({ offsetX, offsetY }) {
    const { width, owners } = this.#raster;
    let [found, least] = [-1, Infinity];
    for (let v = -REACH; v <= REACH; v++) {
      for (let u = -REACH; u <= REACH; u++) {
        const owner = owners[Math.floor(offsetY + v) * width + clamp(0, width - 1, Math.floor(offsetX + u))];
        if (owner >= 0 && u * u + v * v < least) [found, least] = [owner, u * u + v * v];
      }
    }
    if (found < 0) return "";
    const { values, strands, corners, width: count } = this.#view;
    const n = Math.floor(found / corners);
    const place = strands ? `strand ${strands[n]} [${n - strands.indexOf(strands[n])}]` : `[${n}]`;
    return `${place}  =  ${listed(values.subarray(n * count, (n + 1) * count))}`;
  }
}
