/** Changing the optimisation level, in the place that decides it. */

import { Range, type TextDocument, WorkspaceEdit, window, workspace } from "vscode";
import { settings, updateSetting } from "./settings";

export const LEVELS = [
  { label: "O0", detail: "The compiler's default" },
  { label: "O1", detail: "Strips assertions, and concatenates along the outer dimension" },
  { label: "O2", detail: "Adds aggressive fusion" },
  { label: "O3", detail: "Adds aggressive transpose propagation, and generalises matmuls" },
];
const LEVEL = /(?<=-iree-opt-level[=\s]+)O\d/g;

export function levelFlag(level: string): string {
  return `--iree-opt-level=${level}`;
}

/** The last level in a `// iree-compile:` comment among those that open the file. */
function levelInComment(document: TextDocument): Range | undefined {
  for (let line = 0; line < document.lineCount; line++) {
    const { text } = document.lineAt(line);
    if (!/^\s*(\/\/|$)/.test(text)) break;
    if (!/^\s*\/\/\s*iree-compile:/.test(text)) continue;
    const found = [...text.matchAll(LEVEL)].at(-1);
    return found && new Range(line, found.index, line, found.index + found[0].length);
  }
  return undefined;
}

function withLevel(flags: string | string[], level: string): string | string[] {
  const replace = (piece: string) => piece.replace(LEVEL, level);
  const hasLevel = [flags].flat().some((piece) => piece.match(LEVEL));
  if (typeof flags === "string") return hasLevel ? replace(flags) : `${flags} ${levelFlag(level)}`.trim();
  return hasLevel ? flags.map(replace) : [...flags, levelFlag(level)];
}

export async function chooseLevel(document: TextDocument, present?: string): Promise<void> {
  const items = LEVELS.map((each) => ({ ...each, description: each.label === present ? "in use" : "" }));
  const level = (await window.showQuickPick(items, { placeHolder: "IREE's optimisation level" }))?.label;
  if (!level) return;
  const inComment = levelInComment(document);
  if (inComment) {
    // The comment wins over the setting.
    const edit = new WorkspaceEdit();
    edit.replace(document.uri, inComment, level);
    await workspace.applyEdit(edit);
  } else {
    await updateSetting("compilerFlags", withLevel(settings().get("compilerFlags", []), level));
  }
}
