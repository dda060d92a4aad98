/** Commands whose result is text: it opens beside the source, read-only. */

import { Disposable, languages, ProgressLocation, Uri, ViewColumn, window, workspace } from "vscode";
import type { Connection, Presenter } from "./connection";
import type { TextResult } from "./protocol";

const SCHEME = "dispatchlens";
const WRAPPED_TEXT = "dispatchlens-report"; // Only a language of its own can turn word wrap on.
const COMMANDS = ["explain", "showFormedIr", "compareFlags", "showDispatches"];

export function presentTexts(connection: Connection): Disposable {
  const texts = new Map<string, string>();
  let count = 0;

  const present: Presenter = async (command, given) => {
    const { title, text, language } = await window.withProgress(
      { location: ProgressLocation.Window, title: "Dispatchlens" },
      () => connection.execute<TextResult>(command, { ...given, show: false }),
    );
    const uri = Uri.from({ scheme: SCHEME, path: `/${title.replaceAll("/", "∕")}`, query: String(count++) });
    texts.set(uri.query, text);
    const document = await languages.setTextDocumentLanguage(
      await workspace.openTextDocument(uri),
      language === "plaintext" ? WRAPPED_TEXT : language,
    );
    await window.showTextDocument(document, { viewColumn: ViewColumn.Beside, preserveFocus: true });
  };

  for (const command of COMMANDS) connection.presenters.set(`dispatchlens.${command}`, present);
  return Disposable.from(
    workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query),
    }),
    workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
      if (uri.scheme === SCHEME && isClosed) texts.delete(uri.query);
    }),
  );
}
