/** Installing the server's bundled source distribution into a private Python environment. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, rm } from "node:fs/promises";
import * as path from "node:path";
import { createInterface } from "node:readline";
import {
  CancellationError,
  type CancellationToken,
  type ExtensionContext,
  type LogOutputChannel,
  type Progress,
  ProgressLocation,
  window,
} from "vscode";
import { environment, findInEnvironment, findProgram, selectedPython } from "./programs";

const IS_WINDOWS = process.platform === "win32";
const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 11))";

/** What to tell the user when a line of pip's output matches. */
const STAGES: [RegExp, string][] = [
  [/^Processing /, "fetching the build tools"],
  [/^Collecting /, "fetching the dependencies"],
  [/^Building wheels? /, "compiling, which takes a few minutes"],
  [/^Installing collected /, "finishing"],
];
const CAUSES: [RegExp, string][] = [
  [/ensurepip/, "Python has no `venv` module (on Debian and Ubuntu, install python3-venv)"],
  [/Python\.h/, "Python's C headers are missing (on Debian and Ubuntu, install python3-dev)"],
  [
    /command '.*' failed: No such|No such file or directory: '.*(cc|clang)'|Visual C\+\+|xcrun: error/,
    "it needs a C compiler, and none was found",
  ],
  [/No matching distribution/, "pip could not fetch a dependency; check the network and pip's index"],
];

/** Each version of the extension has its own, so that an update never talks to an older server. */
export function privateEnvironment(context: ExtensionContext): string {
  return path.join(context.globalStorageUri.fsPath, "server", context.extension.packageJSON.version);
}

class Installer {
  constructor(
    private readonly log: LogOutputChannel,
    private readonly progress: Progress<{ message: string }>,
    private readonly token: CancellationToken,
  ) {}

  async install(prefix: string, requirement: string): Promise<void> {
    const python = await this.findPython();
    this.progress.report({ message: "making a Python environment" });
    await rm(path.dirname(prefix), { recursive: true, force: true });
    await mkdir(prefix, { recursive: true });
    await this.python(python, "-m", "venv", prefix);
    const installed = await findInEnvironment(prefix, "python");
    if (!installed) throw new Error(`the environment in ${prefix} cannot be used`);
    await this.python(
      installed,
      "-m",
      "pip",
      "install",
      "--no-input",
      "--disable-pip-version-check",
      requirement,
    );
  }

  private async findPython(): Promise<string> {
    const selected = (await selectedPython())?.uri?.fsPath;
    for (const name of selected ? [selected, ...PYTHONS] : PYTHONS) {
      const python = await findProgram(name);
      if (python && (await this.python(python, "-c", VERSION_CHECK).catch(() => false))) return python;
      if (this.token.isCancellationRequested) throw new CancellationError();
    }
    throw new Error("it needs Python 3.11 or newer, and none was found on PATH");
  }

  /** `-I` keeps Python from importing anything from the current folder. */
  private async python(program: string, ...args: string[]): Promise<true> {
    this.log.info([program, ...args].join(" "));
    const child = spawn(program, ["-I", "-u", ...args], { env: environment(), detached: !IS_WINDOWS });
    const cancellation = this.token.onCancellationRequested(() => killTree(child));
    const lines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        lines.push(line);
        this.onLine(line);
      });
    }
    const [status] = await once(child, "close").finally(() => cancellation.dispose());
    if (this.token.isCancellationRequested) throw new CancellationError();
    if (status !== 0) throw new Error(causeIn(lines));
    return true;
  }

  private onLine(line: string): void {
    this.log.info(line);
    const message = STAGES.find(([pattern]) => pattern.test(line))?.[1];
    if (message) this.progress.report({ message });
  }
}

/** pip's compilers would outlive pip itself. */
function killTree({ pid }: ChildProcess): void {
  if (pid && IS_WINDOWS) spawn("taskkill", ["/T", "/F", "/PID", String(pid)]);
  else if (pid) process.kill(-pid);
}

function causeIn(lines: string[]): string {
  const known = CAUSES.find(([pattern]) => lines.some((line) => pattern.test(line)));
  return known?.[1] ?? lines.find((line) => /\berror\b/i.test(line))?.trim() ?? "Python failed";
}

/** Rejects with one line for the user, or with a `CancellationError`. */
export async function install(context: ExtensionContext, log: LogOutputChannel, withIree: boolean) {
  const bundled = context.asAbsolutePath("dist");
  const archive = (await readdir(bundled)).find((name) => name.endsWith(".tar.gz"));
  if (!archive) throw new Error("this build of the extension holds no copy of it");
  const prefix = privateEnvironment(context);
  const options = {
    location: ProgressLocation.Notification,
    title: "Installing Dispatchlens",
    cancellable: true,
  };
  const requirement = path.join(bundled, archive) + (withIree ? "[iree]" : "");
  await window.withProgress(options, (progress, token) =>
    new Installer(log, progress, token).install(prefix, requirement),
  );
}
