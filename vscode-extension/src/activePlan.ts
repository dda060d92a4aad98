/** The plan of the MLIR file last worked in, which the gutter, the list and the status item show. */

import { Disposable, EventEmitter, type Position, type TextDocument, window, workspace } from "vscode";
import type { Connection } from "./connection";
import { isServed, messageOf } from "./editors";
import type { Dispatch, Plan } from "./protocol";

const PAUSE_MS = 150; // A model's plan is a large message, and need not follow every key.

export class ActivePlan {
  document?: TextDocument;
  plan?: Plan;
  private readonly changed = new EventEmitter<void>();
  readonly onChange = this.changed.event;
  private timer?: NodeJS.Timeout;
  private latestRequest = 0;

  constructor(private readonly connection: Connection) {}

  start(): Disposable {
    this.follow(window.activeTextEditor?.document);
    const followActive = () => this.follow(window.activeTextEditor?.document);
    return Disposable.from(
      window.onDidChangeActiveTextEditor(followActive),
      workspace.onDidOpenTextDocument(followActive), // A change of language closes and opens the file.
      workspace.onDidCloseTextDocument((closed) => closed === this.document && this.switchTo(undefined)),
      this.connection.onChange((uri) => (!uri || uri === this.document?.uri.toString()) && this.fetchSoon()),
    );
  }

  get dispatches(): Dispatch[] {
    return this.plan?.functions.flatMap((each) => each.dispatches) ?? [];
  }

  /** Whether the plan's ranges still fit the text. */
  get isCurrent(): boolean {
    return this.plan !== undefined && this.plan.version === this.document?.version;
  }

  /** Those with an op on that line, the one that the op names first. */
  dispatchesAt({ line }: Position): Dispatch[] {
    const covers = ({ range }: Dispatch["root"]) => range.start.line <= line && line <= range.end.line;
    const found = this.isCurrent ? this.dispatches.filter(({ ops }) => ops.some(covers)) : [];
    return found.sort((a, b) => Number(covers(b.root)) - Number(covers(a.root)));
  }

  private follow(document: TextDocument | undefined): void {
    if (document && isServed(document) && document !== this.document) this.switchTo(document);
  }

  private switchTo(document: TextDocument | undefined): void {
    this.document = document;
    this.plan = undefined;
    this.changed.fire();
    this.fetchSoon();
  }

  private fetchSoon(): void {
    const request = ++this.latestRequest;
    clearTimeout(this.timer);
    this.timer = setTimeout(async () => {
      const plan = await this.fetch();
      if (request !== this.latestRequest) return;
      this.plan = plan ?? undefined;
      this.changed.fire();
    }, PAUSE_MS);
  }

  private async fetch(): Promise<Plan | null | undefined> {
    if (!this.document || !this.connection.isRunning) return;
    return this.connection
      .requestAbout<Plan>("dispatchlens/plan", this.document.uri)
      .catch((error) => void this.connection.log.warn(`No plan: ${messageOf(error)}`));
  }
}
