/** Finding the server's program. */

import type { ExtensionContext } from "vscode";
import { privateEnvironment } from "./install";
import { expand, findInEnvironment, findProgram, isAllowed, selectedPython } from "./programs";
import { settings } from "./settings";

const PROGRAM = "dispatchlens";

/** A setting that names no usable program is an error, as using another one would hide the mistake. */
async function fromSetting(setting: string): Promise<string> {
  const found = await findProgram(setting);
  if (found) return found;
  const fault = isAllowed(setting) ? "is not a program" : "is not a program outside this untrusted workspace";
  throw new Error(`\`dispatchlens.serverPath\` names ${setting}, which ${fault}`);
}

export async function locateServer(context: ExtensionContext): Promise<string | undefined> {
  const setting = settings().get("serverPath", "");
  if (setting) return fromSetting(expand(setting));
  const selected = (await selectedPython())?.sysPrefix;
  return (
    (selected && (await findInEnvironment(selected, PROGRAM))) ||
    (await findProgram(PROGRAM)) ||
    (await findInEnvironment(privateEnvironment(context), PROGRAM))
  );
}
