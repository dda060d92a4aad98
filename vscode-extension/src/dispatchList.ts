/** The side view that lists the active file's dispatches. */

import {
  commands,
  Disposable,
  EventEmitter,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCollapsibleState,
  window,
} from "vscode";
import type { ActivePlan } from "./activePlan";
import { reveal, toRange } from "./editors";
import { barIcon, colourIndex } from "./palette";
import type { Dispatch, Plan } from "./protocol";
import { bytesText, flopsText, launchesText, secondsText } from "./quantities";

interface Order {
  label: string;
  key: (dispatch: Dispatch) => number;
  /** Shown before the name, where a narrow view does not cut it off. */
  text?: (key: number) => string;
}

const PROGRAM_ORDER: Order = { label: "Program order", key: ({ id }) => -id };
const MEASURED: Order = {
  label: "Measured time",
  key: ({ measured }) => measured?.seconds ?? 0,
  text: secondsText,
};
const ORDERS: Order[] = [
  PROGRAM_ORDER,
  { label: "Cost: lower bound on time", key: ({ cost }) => cost.boundSeconds, text: secondsText },
  { label: "Cost: FLOPs", key: ({ cost }) => cost.flops, text: flopsText },
  { label: "Cost: bytes", key: ({ cost }) => cost.bytesRead + cost.bytesWritten, text: bytesText },
  MEASURED,
];
const SHOW = "dispatchlens.list.show";

class Group extends TreeItem {
  constructor(
    name: string,
    readonly dispatches: Dispatch[],
    isOpen: boolean,
    totals = "They run once, when the module is loaded",
  ) {
    super(name, isOpen ? TreeItemCollapsibleState.Expanded : TreeItemCollapsibleState.Collapsed);
    this.description = launchesText(dispatches.length);
    this.tooltip = `${name}\n${totals}`;
    this.iconPath = new ThemeIcon(isOpen ? "symbol-function" : "history");
  }
}

function groupsOf({ functions }: Plan): Group[] {
  const atLoad = functions.filter((each) => each.initializer).flatMap((each) => each.dispatches);
  const groups = functions
    .filter((each) => !each.initializer)
    .map((each) => new Group(each.name, each.dispatches, true, each.totals.text));
  return [...groups, new Group("Initializers", atLoad, false)].filter((group) => group.dispatches.length);
}

function rowOf(dispatch: Dispatch, { key, text }: Order): TreeItem {
  const { name, runsAs, ordinal, summary, cost, measured } = dispatch;
  const figure = text && key(dispatch) ? `${text(key(dispatch))} · ` : "";
  const row = new TreeItem(`${figure}#${ordinal} ${summary}`);
  row.tooltip = [name, runsAs !== name && `Runs as ${runsAs}`, cost.text, measured?.text]
    .filter(Boolean)
    .join("\n");
  row.iconPath = barIcon(colourIndex(dispatch));
  row.contextValue = "dispatch";
  row.command = { title: "Show", command: SHOW, arguments: [dispatch] };
  return row;
}

export function showList(active: ActivePlan): Disposable {
  let order = PROGRAM_ORDER;
  const changed = new EventEmitter<undefined>();
  const treeDataProvider: TreeDataProvider<Group | Dispatch> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (element) => (element instanceof Group ? element : rowOf(element, order)),
    getChildren: (element) =>
      element instanceof Group
        ? element.dispatches.toSorted((a, b) => order.key(b) - order.key(a))
        : active.plan && groupsOf(active.plan),
  };
  const view = window.createTreeView("dispatchlens.list", { treeDataProvider });

  function refresh(): void {
    const { plan } = active;
    const lacksProfile = order === MEASURED && plan && !plan.profile;
    view.description = order.label;
    view.message = [
      plan?.approximate[0] && `Approximate: ${plan.approximate[0]}.`,
      lacksProfile ? "Load a profile to see measured times." : plan?.profile?.problems[0],
    ]
      .filter(Boolean)
      .join("\n");
    changed.fire(undefined);
  }

  return Disposable.from(
    view,
    active.onChange(refresh),
    commands.registerCommand(SHOW, ({ root }: Dispatch) => {
      return active.document && reveal(active.document.uri, toRange(root.range), true);
    }),
    commands.registerCommand("dispatchlens.list.sort", async () => {
      order = (await window.showQuickPick(ORDERS, { placeHolder: "Sort the dispatches by" })) ?? order;
      refresh();
    }),
  );
}
