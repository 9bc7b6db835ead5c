// A control for each input. A value is the list of words that would follow the input's option.
import { brief, element } from "./dom.js";

const MOST_SLIDERS = 4;
const MOST_FIELDS = 16;

// Each of these makes the part of a control for one word. It calls `set(word, draft)`, and has `show(word)`.

function checkbox(label, set) {
  const node = element("input", { type: "checkbox", ariaLabel: label, onchange: () => set(String(node.checked)) });
  return { node, show: (word) => (node.checked = word === "true") };
}

function field(label, set, className = "") {
  const node = element("input", { type: "text", className, ariaLabel: label, spellcheck: false });
  let isTyping = false;
  node.oninput = () => (isTyping = true);
  node.onblur = () => (isTyping = false);
  node.onchange = () => {
    isTyping = false;
    set(node.value);
  };
  return { node, show: (word) => isTyping || (node.value = word) };
}

// Its range grows to take in whatever is typed beside it.
function slider(label, set, release, { kind, range }) {
  const text = field(label, set, "number");
  const bar = element("input", { type: "range", ariaLabel: label });
  bar.oninput = () => set(brief(bar.valueAsNumber), true);
  bar.onchange = release;
  let [low, high] = range ?? [0, 0];
  function show(word) {
    const x = word === "" ? NaN : Number(word);
    if (Number.isFinite(x)) {
      if (x < low) low = x < 0 ? 2 * x : 0;
      if (x > high) high = x > 0 ? 2 * x : 0;
      if (low === high) high = 1;
    }
    const step = kind === "int" ? 1 : 10 ** Math.floor(Math.log10((high - low) / 200));
    Object.assign(bar, { min: brief(Math.floor(low / step + 1e-6) * step), max: high, step: brief(step) });
    Object.assign(bar, { value: Number.isFinite(x) ? x : low, disabled: low === high });
    text.show(word);
  }
  return { node: element("div", { className: "slider" }, bar, text.node), show };
}

export class Control {
  #parts = [];
  #refusal = element("p", { className: "refusal" });

  // `onChange` gets the new words, or null to put back those at the start, and whether a draft will do.
  constructor(input, onChange, onRelease) {
    Object.assign(this, { input, onChange, onRelease, count: input.shape.reduce((a, b) => a * b, 1) });
    const title = element(
      "div",
      { className: "title", title: input.description },
      element("span", { className: "name" }, input.name),
      element("span", { className: "type" }, input.type),
      element("button", { className: "reset", onclick: () => this.set(null) }, "reset"),
    );
    const description = element("p", {}, ...(input.description ? [input.description] : []));
    this.node = element("div", { className: "control" }, title, description, this.#body(), this.#refusal);
    this.node.dataset.input = input.name;
    this.show(null);
  }

  get numbers() {
    return this.words.map(Number);
  }

  set(words, draft = false) {
    this.show(words);
    this.onChange(this, words, draft);
  }

  show(words) {
    const { start, kind } = this.input;
    const blank = kind === "bool" ? "false" : "";
    this.words = words ?? (start.length ? start : Array(this.count).fill(blank));
    this.node.classList.toggle("changed", words !== null && String(words) !== String(start));
    this.#parts.forEach((part, i) => part.show(this.#isList ? this.words.join(" ") : this.words[i]));
  }

  refuse(reason) {
    this.#refusal.textContent = reason;
  }

  get #isList() {
    return this.count > MOST_FIELDS && this.input.kind !== "string";
  }

  #body() {
    const { name, kind, shape, start } = this.input;
    if (kind === "locked") {
      const text = start.length ? start.join(" ") || '""' : "as in the source";
      return element("div", { className: "locked", title: "Only the command line can name a file" }, text);
    }
    const items = element("div", { className: "items" });
    const slides = (kind === "int" || kind === "real") && shape.length < 2 && this.count <= MOST_SLIDERS;
    if (this.#isList) this.#parts.push(field(name, (text) => this.set(text.trim().split(/[\s,]+/))));
    for (let i = 0; i < this.count && !this.#isList; i++) {
      const label = this.count > 1 ? `${name}[${i}]` : name;
      const filled = () => this.words.map((word) => word || (kind === "string" ? "" : "0"));
      const set = (word, draft) => this.set(filled().with(i, word), draft);
      if (slides) this.#parts.push(slider(label, set, this.onRelease, this.input));
      else this.#parts.push(kind === "bool" ? checkbox(label, set) : field(label, set, kind === "string" ? "" : "number"));
    }
    const isColumn = slides || this.#isList || kind === "string";
    items.style.setProperty("--columns", isColumn ? 1 : Math.min(4, shape.at(-1) ?? 1));
    items.append(...this.#parts.map((part) => part.node));
    return items;
  }
}
