// Making elements and following the pointer. Text goes into the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);
export const clamp = (low, high, x) => Math.min(high, Math.max(low, x));

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function brief(x, digits = 6) {
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "nan" : x > 0 ? "inf" : "-inf";
  return String(Number.isInteger(x) && Math.abs(x) < 1e16 ? x : Number(x.toPrecision(digits)));
}

export const listed = (numbers, digits) => Array.from(numbers, (x) => brief(x, digits)).join(", ");

// `drag` gets the event and the step since the last; `wheel` gets the notches, positive towards the user.
export function followPointer(canvas, { press, drag, release, hover, wheel, reset }) {
  let last = null;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
    press?.(event);
  };
  canvas.onpointermove = (event) => {
    if (last) drag(event, event.clientX - last.clientX, event.clientY - last.clientY);
    last &&= event;
    hover(event);
  };
  canvas.onpointerup = canvas.onpointercancel = () => {
    last = null;
    release?.();
  };
  canvas.onpointerleave = () => hover(null);
  canvas.ondblclick = reset;
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onwheel = (event) => {
    event.preventDefault();
    wheel(event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3), event);
  };
}

// Whether a drag is of the second kind: with Shift, or with another button than the first.
export const isOtherDrag = (event) => event.shiftKey || event.buttons > 1;
