/** The `dispatchlens` settings, and the form in which the server gets them. */

import { ConfigurationTarget, workspace } from "vscode";
import { expand, isAllowed } from "./programs";

export const SECTION = "dispatchlens";

export function settings() {
  return workspace.getConfiguration(SECTION);
}

/** Writes to the workspace's settings only if they would otherwise hide the change. */
export function updateSetting(name: string, value: unknown): Thenable<void> {
  const isInWorkspace = settings().inspect(name)?.workspaceValue !== undefined;
  return settings().update(
    name,
    value,
    isInWorkspace ? ConfigurationTarget.Workspace : ConfigurationTarget.Global,
  );
}

export function serverSettings(): object {
  const all = settings();
  const compilerPath = expand(all.get("compilerPath", ""));
  return {
    ...JSON.parse(JSON.stringify(workspace.getConfiguration().get(SECTION))),
    compilerPath: isAllowed(compilerPath) ? compilerPath : "",
    profile: expand(all.get("profile", "")),
    run: { ...all.get<object>("run"), parameters: all.get<string[]>("run.parameters", []).map(expand) },
  };
}
