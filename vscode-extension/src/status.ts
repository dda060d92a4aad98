/** The status item: the launch count, the optimisation level, and whether the plan is approximate. */

import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import type { ActivePlan } from "./activePlan";
import type { Connection } from "./connection";
import type { Plan } from "./protocol";
import { launchesText } from "./quantities";

const MOST_REASONS = 5;

function describe({ totals, optLevel, approximate, flags }: Plan) {
  const tooltip = [
    totals.text,
    totals.initializerLaunches && `${launchesText(totals.initializerLaunches)} in initializers`,
    flags.length && `Flags: ${flags.join(" ")}`,
    ...approximate.slice(0, MOST_REASONS).map((reason) => `Approximate: ${reason}`),
    "Click to change the optimisation level",
  ];
  return {
    text: `$(type-hierarchy) ${launchesText(totals.launches)} · ${optLevel}${approximate.length ? " · approximate" : ""}`,
    tooltip: tooltip.filter(Boolean).join("\n"),
    command: "dispatchlens.editor.chooseLevel",
  };
}

const WORKING = {
  text: "$(loading~spin) Dispatchlens",
  tooltip: "Forming dispatches",
  command: "dispatchlens.showLog",
};
const STOPPED = {
  text: "$(debug-disconnect) Dispatchlens",
  tooltip: "The server is not running. Click to start it",
  command: "dispatchlens.restart",
};

export function showStatus(active: ActivePlan, connection: Connection): Disposable {
  const item = window.createStatusBarItem("plan", StatusBarAlignment.Right, 101);
  item.name = "Dispatchlens";

  function refresh(): void {
    const { plan, document } = active;
    Object.assign(item, plan ? describe(plan) : connection.isRunning ? WORKING : STOPPED);
    item.backgroundColor = plan?.approximate.length
      ? new ThemeColor("statusBarItem.warningBackground")
      : undefined;
    if (window.visibleTextEditors.some((editor) => editor.document === document)) item.show();
    else item.hide();
  }

  return Disposable.from(
    item,
    active.onChange(refresh),
    connection.onChange(refresh),
    window.onDidChangeVisibleTextEditors(refresh),
  );
}
