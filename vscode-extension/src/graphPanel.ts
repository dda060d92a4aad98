/** The dispatch graph's panel, which follows the edits of the file that it shows. */

import { basename } from "node:path";
import { type Disposable, Uri } from "vscode";
import type { ActivePlan } from "./activePlan";
import type { Connection } from "./connection";
import { reveal, showFailure, toRange } from "./editors";
import type { FromGraph, ToGraph } from "./messages";
import { Panel } from "./panel";
import type { Graph } from "./protocol";

export function presentGraphs(extension: Uri, connection: Connection, active: ActivePlan): Disposable {
  let shown: Uri;
  const panel = new Panel<ToGraph, FromGraph>(extension, "graph", "Dispatch Graph", (message) =>
    reveal(shown, toRange(message.reveal), true),
  );

  async function refresh(): Promise<void> {
    const uri = shown;
    const graph = await connection.requestAbout<Graph>("dispatchlens/graph", uri);
    if (graph && uri === shown) panel.show({ file: basename(uri.path), graph });
  }

  connection.presenters.set("dispatchlens.showGraph", (_, { uri }) => {
    shown = Uri.parse(uri);
    panel.open();
    return refresh();
  });
  return active.onChange(() => {
    const isShown = panel.isOpen && active.document?.uri.toString() === shown.toString();
    if (isShown && active.isCurrent) refresh().catch(showFailure);
  });
}
