/** Finding a dispatch from a name, a part of one or a profiler's line. */

import { basename } from "node:path";
import { type QuickPickItem, Uri, window } from "vscode";
import type { Location, SymbolInformation } from "vscode-languageclient/node";
import type { Connection } from "./connection";
import { reveal, showFailure, toRange } from "./editors";

function itemOf({ name, location }: SymbolInformation): QuickPickItem & { location: Location } {
  const description = `${basename(Uri.parse(location.uri).path)}:${location.range.start.line + 1}`;
  // The server has matched it already, and VS Code's own filter would hide it from a pasted line.
  return { label: name, description, location, alwaysShow: true };
}

export async function goToDispatch(connection: Connection): Promise<void> {
  const picker = window.createQuickPick<ReturnType<typeof itemOf>>();
  picker.placeholder = "A dispatch's name, a part of it, a profiler's line or a dump's file name";

  async function search(query: string): Promise<void> {
    const symbols = await connection.request<SymbolInformation[] | null>("workspace/symbol", { query });
    if (query === picker.value) picker.items = (symbols ?? []).map(itemOf);
  }

  picker.onDidChangeValue((query) => search(query).catch(showFailure));
  picker.onDidHide(() => picker.dispose());
  picker.onDidAccept(() => {
    const location = picker.selectedItems[0]?.location;
    if (!location) return;
    picker.hide();
    reveal(Uri.parse(location.uri), toRange(location.range)).catch(showFailure);
  });
  picker.show();
  await search("");
}
