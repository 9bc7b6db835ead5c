// Any output, as rows of numbers.
import { element } from "./dom.js";

export class TableDisplay {
  nodes = [element("div", { className: "table" })];
  tools = [element("label", {})];
  hint = "";

  show({ rows, total }) {
    const row = ([index, ...cells]) => element("tr", {}, element("th", {}, index), ...cells.map((cell) => element("td", {}, cell)));
    this.nodes[0].replaceChildren(element("table", {}, ...rows.map(row)));
    const some = rows.length < total ? `the first ${rows.length.toLocaleString("en")} of ` : "";
    this.tools[0].textContent = `${some}${total.toLocaleString("en")} ${total === 1 ? "row" : "rows"}`;
  }

  draw() {}
}
