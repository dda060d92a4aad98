/** The palette's and the menus' commands. Most ask what is needed, then call a command of the server. */

import { commands, type Disposable, type TextDocument, Uri, window } from "vscode";
import type { ActivePlan } from "./activePlan";
import type { Connection } from "./connection";
import { showFailure } from "./editors";
import { goToDispatch } from "./goToDispatch";
import { chooseLevel, LEVELS, levelFlag } from "./level";
import type { Dispatch } from "./protocol";

/** Gives the server's arguments apart from the URI, or nothing if the user backs out. */
type Asker = (active: ActivePlan, clicked?: Dispatch) => Promise<object | undefined>;

const OTHER_FLAGS = "Other flags…";
const OTHER_FILE = "Another file…";

function cursorIn({ document }: ActivePlan) {
  return window.visibleTextEditors.find((editor) => editor.document === document)?.selection.active;
}

const nothing: Asker = async () => ({});
const cursorLine: Asker = async (active) => ({ line: (cursorIn(active)?.line ?? 0) + 1 });

/** The row that was clicked in the list, else the dispatch at the cursor, else the user's choice. */
const dispatch: Asker = async (active, clicked) => {
  const cursor = cursorIn(active);
  const known = clicked?.root ? clicked : cursor && active.dispatchesAt(cursor)[0];
  const items = active.dispatches.map((each) => ({ label: each.name, description: each.cost.text, each }));
  const chosen = known ?? (await window.showQuickPick(items, { placeHolder: "Which dispatch?" }))?.each;
  return chosen && { line: chosen.root.range.start.line + 1, dispatch: chosen.name };
};

async function chooseFile(title: string, filters: Record<string, string[]>): Promise<Uri | undefined> {
  return (await window.showOpenDialog({ title, filters }))?.[0];
}

const comparison: Asker = async ({ plan }) => {
  const levels = LEVELS.filter(({ label }) => label !== plan?.optLevel).map(({ label }) => levelFlag(label));
  const choices = [...levels.reverse(), OTHER_FLAGS, OTHER_FILE];
  const choice = await window.showQuickPick(choices, { placeHolder: "Compare the dispatches with those of" });
  if (choice === OTHER_FILE) {
    const other = await chooseFile("Compare With", { MLIR: ["mlir"] });
    return other && { other: other.toString() };
  }
  const against =
    choice === OTHER_FLAGS ? await window.showInputBox({ prompt: "iree-compile's flags" }) : choice;
  return against ? { against } : undefined;
};

const profile: Asker = async () => {
  const file = await chooseFile("Load Profile", { Profiles: ["jsonl", "json", "csv"] });
  return file && { path: file.fsPath };
};

/** By our name: the server's command, and how to get its arguments. */
const SERVER_COMMANDS: Record<string, [string, Asker]> = {
  run: ["run", dispatch],
  findNan: ["findNan", cursorLine],
  extract: ["extract", dispatch],
  compareWithIree: ["compare", cursorLine],
  crossCheck: ["crossCheck", nothing],
  explain: ["explain", cursorLine],
  compareFlags: ["compareFlags", comparison],
  showFormedIr: ["showFormedIr", dispatch],
  showLowered: ["showLowered", nothing],
  showGraph: ["showGraph", nothing],
  loadProfile: ["loadProfile", profile],
  unloadProfile: ["loadProfile", async () => ({ path: "" })],
};

export function registerCommands(connection: Connection, active: ActivePlan): Disposable[] {
  function document(): TextDocument {
    if (!active.document) throw new Error("open an MLIR file first");
    return active.document;
  }

  async function callServer(command: string, given: object): Promise<void> {
    if (!connection.isRunning) throw new Error("the server is not running");
    await commands.executeCommand(`dispatchlens.${command}`, given);
  }

  const handlers: Record<string, (clicked?: Dispatch & Uri) => unknown> = {
    restart: () => connection.restart(),
    install: () => connection.install(false),
    installWithIree: () => connection.install(true),
    showLog: () => connection.log.show(),
    goToDispatch: () => goToDispatch(connection),
    openBytecode: async (clicked) => {
      const file = clicked instanceof Uri ? clicked : await chooseFile("Open Bytecode", { MLIR: ["mlirbc"] });
      if (file) await callServer("showLowered", { uri: file.toString() });
    },
    "editor.chooseLevel": () => chooseLevel(document(), active.plan?.optLevel),
  };
  for (const [name, [command, ask]] of Object.entries(SERVER_COMMANDS)) {
    handlers[`editor.${name}`] = async (clicked) => {
      const uri = document().uri.toString();
      const given = await ask(active, clicked);
      if (given) await callServer(command, { uri, ...given });
    };
  }
  return Object.entries(handlers).map(([name, handler]) =>
    commands.registerCommand(`dispatchlens.${name}`, (clicked) =>
      Promise.resolve(clicked).then(handler).catch(showFailure),
    ),
  );
}
