// The page as a whole: it follows the server's state, and passes on what the user does.
import { cameraGestures } from "./camera.js";
import { Connection, fetchView } from "./connection.js";
import { Control } from "./controls.js";
import { brief, byId, element } from "./dom.js";
import { GeometryDisplay } from "./geometry.js";
import { GridDisplay } from "./grid.js";
import { TableDisplay } from "./table.js";

// A display has `nodes`, `tools`, a `hint`, `show(view)` and `draw()`, and may add to the query and to the command.
const DISPLAYS = { picture: GridDisplay, slices: GridDisplay, table: TableDisplay };
const FAVOURITES = ["picture", "slices", "triangles", "lines", "points", "table"];

let state = { controls: [], frame: null };
let controls = new Map();
let lastTouched = null;
let chosen = {}; // the output's name and form, if the user has picked them
let shown = null;
let fetching = false;
let isOutdated = false;

const connection = new Connection({ onState, onRefusal, onClose });

// What the displays may ask of the page.
const host = {
  camera: null,
  refresh,
  showPointer: (text) => (byId("pointer").textContent = text),
  showCommand: () => (byId("command").textContent = shown.command + (shown.display.moreWords ?? "")),
};

// ---- Inputs ----

function onChange(control, words, draft) {
  lastTouched?.refuse("");
  lastTouched = control;
  connection.change({ [control.input.name]: words }, { draft });
}

function moveCamera(numbers) {
  const changes = Object.entries(numbers).map(([name, list]) => [name, list && list.map((x) => brief(x, 4))]);
  for (const [name, words] of changes) controls.get(name).show(words);
  connection.change(Object.fromEntries(changes), { draft: true });
}

function makeControls(inputs) {
  const sharpen = () => connection.sharpen();
  controls = new Map(inputs.map((input) => [input.name, new Control(input, onChange, sharpen)]));
  const nodes = (inCamera) => inputs.filter(({ camera }) => camera === inCamera).map(({ name }) => controls.get(name).node);
  byId("inputs").replaceChildren(...nodes(false));
  byId("camera").replaceChildren(...nodes(true));
  host.camera = nodes(true).length ? cameraGestures(controls, moveCamera, sharpen) : null;
}

function showValues() {
  const changed = new Map(Object.entries(state.changed));
  for (const [name, control] of controls) control.show(changed.get(name) ?? null);
}

function onRefusal({ refused }) {
  lastTouched?.refuse(refused);
  showValues();
}

// ---- Outputs ----

function choice() {
  const { outputs } = state.frame;
  const rank = ({ forms }) => FAVOURITES.indexOf(forms[0]);
  const output = outputs.find(({ name }) => name === chosen.name) ?? outputs.toSorted((a, b) => rank(a) - rank(b))[0];
  return { output, form: output.forms.includes(chosen.form) ? chosen.form : output.forms[0] };
}

function listOutputs() {
  const { output, form } = choice();
  const button = (picked, isPressed, ...content) => {
    const onclick = () => {
      chosen = picked;
      listOutputs();
      refresh();
    };
    return element("button", { onclick, ariaPressed: String(isPressed) }, ...content);
  };
  const row = ({ name, text }) => button({ name }, name === output.name, name, element("span", {}, text));
  byId("outputs").replaceChildren(...state.frame.outputs.map(row));
  byId("forms").replaceChildren(...output.forms.map((other) => button({ name: output.name, form: other }, other === form, other)));
}

async function showOutput() {
  const { output, form } = choice();
  const isSame = shown?.name === output.name && shown.form === form;
  const view = await fetchView({ name: output.name, form, ...(isSame ? shown.display.query : {}) });
  if (!view) return;
  if (!isSame) {
    shown = { name: output.name, form, display: new (DISPLAYS[form] ?? GeometryDisplay)(host, form) };
    byId("stage").className = form;
    byId("stage").replaceChildren(...shown.display.nodes);
    byId("tools").replaceChildren(...shown.display.tools);
    host.showPointer("");
  }
  shown.command = view.command;
  shown.display.show(view);
  host.showCommand();
  byId("hint").textContent = shown.display.hint;
  byId("copy").disabled = false;
  Object.assign(byId("stage").dataset, { frame: view.number, draft: view.draft });
}

// One fetch at a time, and then one more if anything changed meanwhile.
async function refresh() {
  isOutdated = true;
  if (fetching) return;
  fetching = true;
  try {
    while (isOutdated) {
      isOutdated = false;
      await showOutput();
    }
  } finally {
    fetching = false;
  }
}

// ---- Messages ----

function showMessages(box, text) {
  if (box.textContent === text) return;
  const lines = text.split(/^/m);
  box.replaceChildren(...lines.map((line) => (/^\S.*\b(error|warning):/.test(line) ? element("b", {}, line) : line)));
}

function showStatus(className, textContent) {
  Object.assign(byId("status"), { className, textContent });
}

function showState() {
  const { path, busy, error, warnings, frame } = state;
  byId("path").textContent = path;
  document.title = `${path.split("/").at(-1)} · Diderot`;
  showMessages(byId("error"), error);
  byId("error").hidden = !error;
  showMessages(byId("warnings").lastChild, warnings.join("\n"));
  byId("warnings").hidden = !warnings.length;
  const time = frame && `${frame.draft ? "Draft" : "Ran"} in ${Math.ceil(1000 * frame.seconds).toLocaleString("en")} ms`;
  if (busy === "building") showStatus("busy", "Building…");
  else if (busy) showStatus("busy", frame?.draft ? time : "Running…");
  else showStatus(error ? "failed" : "", error ? "Error" : time);
}

function onState(next) {
  const last = state;
  state = next;
  const hasNewInputs = JSON.stringify(state.controls) !== JSON.stringify(last.controls);
  if (hasNewInputs) makeControls(state.controls);
  if (hasNewInputs || connection.isSettled) showValues();
  showState();
  if (!state.frame || state.frame.number === last.frame?.number) return;
  if (JSON.stringify(state.frame.outputs) !== JSON.stringify(last.frame?.outputs)) listOutputs();
  refresh();
}

function onClose() {
  showStatus("failed", "The viewer has stopped");
  document.querySelector("aside").inert = true;
}

byId("copy").onclick = async ({ target }) => {
  await navigator.clipboard.writeText(byId("command").textContent);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy command"), 1200);
};
new ResizeObserver(() => shown?.display.draw()).observe(byId("stage"));
