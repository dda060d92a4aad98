/** A colour for each dispatch, the same in the gutter and in the list. */

import { Uri } from "vscode";
import type { Dispatch } from "./protocol";

// Mid tones, which show on light and dark backgrounds. Neighbours are far apart in hue.
export const COLOURS = ["#4c9be8", "#e8a33d", "#3fb68b", "#d9739f", "#9a86e8", "#a3b53c", "#3db8cc"];

export function colourIndex({ id }: Dispatch): number {
  return id % COLOURS.length;
}

export function barIcon(index: number): Uri {
  const bar = `<rect x="9" width="3" height="16" fill="${COLOURS[index]}"/>`;
  const image = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">${bar}</svg>`;
  return Uri.parse(`data:image/svg+xml;base64,${btoa(image)}`);
}
