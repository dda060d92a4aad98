/** Building a page from elements. A string child is always text, so a name can never become markup. */

import { READY } from "../src/messages";

type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number>;

const host = acquireVsCodeApi();

function filled<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children.flatMap((child) => child || []));
  return element;
}

export function html<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg<K extends keyof SVGElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(
  label: string,
  title: string,
  onClick: () => void,
  style = "secondary",
): HTMLButtonElement {
  const element = html("button", { type: "button", title, class: style }, label);
  element.addEventListener("click", onClick);
  return element;
}

/** The server puts backticks round names. */
export function prose(text: string): Child[] {
  return text.split("`").map((piece, index) => (index % 2 ? html("code", {}, piece) : piece));
}

/** Starts listening to the extension, and gives the function that sends to it. */
export function connect<Received, Sent>(receive: (message: Received) => void): (message: Sent) => void {
  window.addEventListener("message", ({ data }) => receive(data));
  host.postMessage(READY);
  return (message) => host.postMessage(message);
}
