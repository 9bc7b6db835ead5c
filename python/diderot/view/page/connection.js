// The page's side of server.py: requests and states go over a WebSocket, and outputs are fetched.

const PATIENCE = 500; // milliseconds for which a draft may outlast the last run, before a newer one stops it
const REST = 300; // milliseconds of stillness after which a gesture gets a sharp picture
const ARRAYS = { float32: Float32Array, float64: Float64Array, int32: Int32Array, uint8: Uint8Array };

export class Connection {
  #socket;
  #name = crypto.randomUUID();
  #count = 0;
  #unsent = null;
  #awaited = null; // the latest request, until it is answered
  #drafted = false;
  #lastRun = 0; // in milliseconds
  #timer;

  constructor({ onState, onRefusal, onClose }) {
    this.#socket = new WebSocket(new URL("socket", location.href.replace("http", "ws")));
    this.#socket.onclose = onClose;
    this.#socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.frame) this.#lastRun = 1000 * message.frame.seconds;
      if (message.refused || this.#isAnswered(message)) {
        this.#awaited = null;
        if (this.#unsent) this.#send(true);
      }
      (message.refused ? onRefusal : onState)(message);
    };
  }

  // Whether the server has heard every change, so that its values are the newest.
  get isSettled() {
    return !this.#awaited && !this.#unsent;
  }

  // Every request stops the run before it. So those of a gesture wait their turn, or no draft would ever be seen.
  change(changes, { draft }) {
    this.#unsent = { ...this.#unsent, ...changes };
    if (!draft) return this.#send(false);
    if (!this.#isDraftDue) this.#send(true);
    this.#sharpenAtRest();
  }

  sharpen() {
    if (this.#drafted || this.#unsent) this.#send(false);
  }

  get #isDraftDue() {
    return this.#awaited?.draft && performance.now() - this.#awaited.time < this.#lastRun + PATIENCE;
  }

  #sharpenAtRest() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.#isDraftDue ? this.#sharpenAtRest() : this.sharpen()), REST);
  }

  // Another page's request may have taken the place of this one's.
  #isAnswered({ request, answered }) {
    if (this.#awaited && request === this.#awaited.name) this.#awaited.heard = true;
    return this.#awaited?.heard && request === answered;
  }

  #send(draft) {
    const name = `${this.#name} ${++this.#count}`;
    this.#socket.send(JSON.stringify({ name, changes: this.#unsent ?? {}, draft }));
    this.#awaited = { name, draft, time: performance.now() };
    this.#unsent = null;
    this.#drafted = draft;
  }
}

// Null if the latest run has no such output.
export async function fetchView(query) {
  const response = await fetch(`output?${new URLSearchParams(query)}`);
  if (!response.ok) return null;
  const buffer = await response.arrayBuffer();
  const end = 4 + new DataView(buffer).getUint32(0, true);
  const revive = (_, value) => (value?.array ? new ARRAYS[value.array](buffer, end + value.offset, value.length) : value);
  return JSON.parse(new TextDecoder().decode(buffer.slice(4, end)), revive);
}
