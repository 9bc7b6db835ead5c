// A picture, or three slices of a volume, through a window.
import { brief, clamp, element, followPointer, isOtherDrag, listed } from "./dom.js";

const AXIS_COLOURS = ["#ff8078", "#58c98b", "#6cb2ff"];
const MARGIN = 16;
const COLOUR = -1; // in place of a component's number

function paint(bitmap, pane, view, [low, high], component) {
  [bitmap.width, bitmap.height] = pane.axes.map((axis) => view.sizes[axis]);
  const image = new ImageData(bitmap.width, bitmap.height);
  const { data } = image;
  const { pixels } = pane;
  const { components } = view;
  const gain = 255 / (high - low);
  const [r, g, b] = component === COLOUR ? [0, 1, 2] : [component, component, component];
  const hasAlpha = component === COLOUR && components === 4;
  for (let from = 0, to = 0; from < pixels.length; from += components, to += 4) {
    data[to] = (pixels[from + r] - low) * gain;
    data[to + 1] = (pixels[from + g] - low) * gain;
    data[to + 2] = (pixels[from + b] - low) * gain;
    data[to + 3] = hasAlpha ? (pixels[from + 3] - low) * gain : 255;
  }
  bitmap.getContext("2d").putImageData(image, 0, 0);
}

export class GridDisplay {
  #host;
  #view;
  #panes;
  #window = null; // the one that the user chose
  #component = COLOUR;
  #zoom = 1;
  #shift = [0, 0];
  #hovered = null;
  #fields = {};
  #chooser = element("select", { ariaLabel: "Component" });

  constructor(host, form) {
    this.#host = host;
    this.isVolume = form === "slices";
    this.#panes = Array.from({ length: this.isVolume ? 3 : 1 }, (_, n) => this.#makePane(n));
    this.nodes = this.#panes.map((pane) => pane.node);
    this.#chooser.onchange = () => {
      this.#component = Number(this.#chooser.value);
      this.#repaint();
    };
    const auto = element("button", { onclick: () => this.#setWindow(null) }, "Auto");
    this.tools = [this.#chooser, this.#makeField("Window"), this.#makeField("Level"), auto];
  }

  get hint() {
    if (this.isVolume) return "Click to move the cuts · Wheel to step · Shift-drag for window and level";
    return this.#host.camera?.hint ?? "Drag to move · Wheel to magnify · Double-click to reset";
  }

  get query() {
    return this.at ? { at: this.at.join() } : {};
  }

  get moreWords() {
    const chosen = this.#window ?? this.#view.window;
    return chosen ? ` --range ${chosen.map((x) => brief(x, 9)).join(" ")}` : "";
  }

  show(view) {
    if (view.components !== this.#view?.components) this.#listComponents(view.components);
    if (this.isVolume && String(view.sizes) !== String(this.#view?.sizes)) this.at = view.at;
    this.#view = view;
    this.#repaint();
  }

  // ---- The window ----

  get #range() {
    return this.#window ?? this.#view.window ?? this.#view.range;
  }

  #setWindow(width, level) {
    if (width === null) this.#window = null;
    else if (width && Number.isFinite(width + level)) this.#window = [level - width / 2, level + width / 2];
    this.#repaint();
    this.#host.showCommand();
  }

  #makeField(name) {
    const onchange = () => this.#setWindow(Number(this.#fields.Window.value), Number(this.#fields.Level.value));
    this.#fields[name] = element("input", { type: "text", className: "number", ariaLabel: name, onchange });
    return element("label", {}, name, this.#fields[name]);
  }

  #dragWindow(dx, dy) {
    const [low, high] = this.#range;
    const width = high - low;
    this.#setWindow(Number((width * 1.005 ** dx).toPrecision(5)), Number(((low + high) / 2 + (width * dy) / 400).toPrecision(5)));
  }

  #listComponents(count) {
    const options = Array.from({ length: count }, (_, n) => new Option(`Component ${n}`, n));
    if (count === 3 || count === 4) options.unshift(new Option("Colour", COLOUR));
    this.#chooser.replaceChildren(...options);
    this.#chooser.hidden = count === 1;
    this.#component = Number(options[0].value);
  }

  // ---- Drawing ----

  #repaint() {
    const [low, high] = this.#range;
    this.#fields.Window.value = brief(high - low);
    this.#fields.Level.value = brief((low + high) / 2);
    this.#view.panes.forEach((pane, n) => paint(this.#panes[n].bitmap, pane, this.#view, this.#range, this.#component));
    this.draw();
    this.#describe();
  }

  // The left, top, width and height of a pane's pixels on its canvas. All panes have one scale.
  #box(n) {
    const room = this.#panes.map(({ canvas }) => [canvas.clientWidth, canvas.clientHeight]);
    const fits = this.#view.panes.flatMap(({ extent }, m) => extent.map((length, d) => (room[m][d] - 2 * MARGIN) / length));
    const size = this.#view.panes[n].extent.map((length) => length * Math.max(0, Math.min(...fits)) * this.#zoom);
    return [...size.map((length, d) => (room[n][d] - length) / 2 + this.#shift[d]), ...size];
  }

  draw() {
    this.#panes.forEach(({ canvas, bitmap }, n) => {
      const box = this.#box(n);
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      const context = canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      context.imageSmoothingEnabled = this.#view.draft || box[2] < 4 * bitmap.width;
      context.drawImage(bitmap, ...box);
      if (this.isVolume) this.#annotate(n, context, box);
    });
  }

  #cutAxis(n) {
    const [across, down] = this.#view.panes[n].axes;
    return 3 - across - down;
  }

  #annotate(n, context, [left, top, width, height]) {
    const { axes, flipped, labels } = this.#view.panes[n];
    const [x, y] = axes.map((axis, d) => {
      const share = (this.at[axis] + 0.5) / this.#view.sizes[axis];
      return flipped[d] ? 1 - share : share;
    });
    context.globalAlpha = 0.6;
    context.fillStyle = AXIS_COLOURS[axes[0]];
    context.fillRect(Math.floor(left + x * width), top, 1, height);
    context.fillStyle = AXIS_COLOURS[axes[1]];
    context.fillRect(left, Math.floor(top + y * height), width, 1);
    Object.assign(context, { globalAlpha: 1, fillStyle: "#8f9aab", font: "11px system-ui", textAlign: "center", textBaseline: "middle" });
    const [middle, centre] = [top + height / 2, left + width / 2];
    const places = [[left - 8, middle], [left + width + 8, middle], [centre, top - 9], [centre, top + height + 9]];
    [...labels].forEach((label, side) => context.fillText(label, ...places[side]));

    const { bar, caption } = this.#panes[n];
    const cut = this.#cutAxis(n);
    Object.assign(bar, { max: this.#view.sizes[cut] - 1, value: this.at[cut] });
    caption.textContent = `${"ijk"[cut]} ${String(this.at[cut]).padStart(bar.max.length)}`;
    caption.style.color = AXIS_COLOURS[cut];
  }

  // ---- The pointer ----

  // The column and row under it, which may lie outside the pane's pixels, and the indices of the nearest sample.
  #locate(n, event) {
    const { axes, flipped } = this.#view.panes[n];
    const box = this.#box(n);
    const index = [...this.#view.at];
    const pixel = [event.offsetX, event.offsetY].map((offset, d) => {
      const size = this.#view.sizes[axes[d]];
      const place = Math.floor(((offset - box[d]) / box[2 + d]) * size);
      index[axes[d]] = clamp(0, size - 1, flipped[d] ? size - 1 - place : place);
      return place >= 0 && place < size ? place : NaN;
    });
    return { pixel, index };
  }

  #describe() {
    if (!this.#hovered) return this.#host.showPointer("");
    const { n, event } = this.#hovered;
    const { panes, sizes, components, affine } = this.#view;
    const { pixel, index } = this.#locate(n, event);
    const first = (pixel[1] * sizes[panes[n].axes[0]] + pixel[0]) * components;
    if (Number.isNaN(first)) return this.#host.showPointer("");
    const value = listed(panes[n].pixels.subarray(first, first + components));
    const position = affine?.slice(0, -1).map((row) => row.reduce((sum, a, d) => sum + a * (index[d] ?? 1), 0));
    const place = affine ? `[${listed(index)}]  at (${listed(position, 4)})` : `strand (${listed(index.reverse())})`;
    this.#host.showPointer(`${place}  =  ${value}`);
  }

  #moveCuts(axes, index) {
    for (const axis of axes) this.at = this.at.with(axis, clamp(0, this.#view.sizes[axis] - 1, index[axis]));
    this.draw();
    this.#host.refresh();
  }

  #sliceGestures(n) {
    const aim = (event) => this.#moveCuts(this.#view.panes[n].axes, this.#locate(n, event).index);
    let turned = 0; // a touchpad gives fractions of a notch
    return {
      press: (event) => isOtherDrag(event) || aim(event),
      drag: (event, dx, dy) => (isOtherDrag(event) ? this.#dragWindow(dx, dy) : aim(event)),
      wheel: (notches) => {
        turned = (turned % 1) - notches;
        this.#moveCuts([this.#cutAxis(n)], this.at.map((index) => index + Math.trunc(turned)));
      },
    };
  }

  #magnify(zoom, shift) {
    [this.#zoom, this.#shift] = [zoom, shift];
    this.draw();
  }

  #magnifyAbout({ offsetX, offsetY, target }, notches) {
    const zoom = clamp(1, 256, this.#zoom * 1.2 ** -notches);
    const fixed = [offsetX - target.clientWidth / 2, offsetY - target.clientHeight / 2];
    this.#magnify(zoom, fixed.map((x, d) => (zoom > 1 ? x + ((this.#shift[d] - x) * zoom) / this.#zoom : 0)));
  }

  // A save may add a camera or take it away, so each gesture asks.
  #pictureGestures() {
    const host = this.#host;
    return {
      drag: (event, dx, dy) => {
        if (host.camera) host.camera.drag(event, dx, dy, this.#box(0)[2]);
        else this.#magnify(this.#zoom, [this.#shift[0] + dx, this.#shift[1] + dy]);
      },
      release: () => host.camera?.release(),
      wheel: (notches, event) => (host.camera ? host.camera.wheel(notches) : this.#magnifyAbout(event, notches)),
      reset: () => {
        host.camera?.reset();
        this.#magnify(1, [0, 0]);
      },
    };
  }

  #makePane(n) {
    const canvas = element("canvas", {});
    const hover = (event) => {
      this.#hovered = event && { n, event: { offsetX: event.offsetX, offsetY: event.offsetY } };
      this.#describe();
    };
    followPointer(canvas, { hover, ...(this.isVolume ? this.#sliceGestures(n) : this.#pictureGestures()) });
    const caption = element("span", {});
    const bar = element("input", { type: "range", min: 0 });
    bar.oninput = () => this.#moveCuts([this.#cutAxis(n)], this.at.map(() => bar.valueAsNumber));
    const node = element("div", { className: "pane" }, canvas, ...(this.isVolume ? [element("label", {}, caption, bar)] : []));
    return { node, canvas, bar, caption, bitmap: element("canvas", {}) };
  }
}
