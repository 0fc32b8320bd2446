export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Strings become text, never markup: they hold names from the user's files. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function note(text: string): HTMLElement {
  return element("span", { className: "note" }, text);
}

export function heading(name: string, type: string, shape: readonly (number | string)[]) {
  const sizes = shape.map((size) => (size === "" ? "?" : size));
  return element("h3", {}, name, note(`${type}[${sizes.join(", ")}]`));
}

export function canvasOf(image: ImageData): HTMLCanvasElement {
  const canvas = element("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** A row of a bar chart. `share` is from 0 to 1. */
export function bar(label: string, detail: string, figure: string, share: number): HTMLElement {
  const track = element("div", { className: "bar" });
  track.style.setProperty("--share", `${100 * (share || 0)}%`);
  return element("li", {}, element("span", { title: label }, label), figure, track, note(detail));
}
