/** Puts the extension together. All analysis is the server's. */

import { type ExtensionContext, workspace } from "vscode";
import { ActivePlan } from "./activePlan";
import { Connection } from "./connection";
import { showList } from "./dispatchList";
import { registerCommands } from "./editorCommands";
import { presentGraphs } from "./graphPanel";
import { showInGutter } from "./gutter";
import { pythonExtension } from "./programs";
import { presentRuns } from "./runPanel";
import { SECTION, settings } from "./settings";
import { showStatus } from "./status";
import { presentTexts } from "./textResults";

let connection: Connection;

async function followSelectedPython({ subscriptions }: ExtensionContext): Promise<void> {
  const environments = (await pythonExtension())?.environments;
  const restart = () => settings().get("serverPath") || connection.restart();
  environments?.onDidChangeActiveEnvironmentPath(restart, undefined, subscriptions);
}

export function activate(context: ExtensionContext): void {
  connection = new Connection(context);
  const active = new ActivePlan(connection);
  presentRuns(context.extensionUri, connection);
  context.subscriptions.push(
    connection.log,
    presentGraphs(context.extensionUri, connection, active),
    presentTexts(connection),
    showInGutter(active),
    showList(active),
    showStatus(active, connection),
    ...registerCommands(connection, active),
    active.start(),
    workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration(`${SECTION}.serverPath`)) connection.restart();
    }),
    workspace.onDidGrantWorkspaceTrust(() => followSelectedPython(context).then(() => connection.restart())),
  );
  followSelectedPython(context);
  connection.restart();
}

export function deactivate(): Promise<void> {
  return connection.stop();
}
