/** The parts of the server's own requests and results that we use. Names and reasons are plain text. */

import type { Range } from "vscode-languageclient";

export interface Place {
  range: Range;
}

export interface Totals {
  launches: number;
  text: string;
}

export interface Dispatch {
  id: number;
  name: string;
  runsAs: string;
  ordinal: number;
  summary: string;
  root: Place;
  ops: Place[];
  cost: { flops: number; bytesRead: number; bytesWritten: number; boundSeconds: number; text: string };
  measured: { seconds: number; text: string } | null;
}

export interface PlanFunction {
  name: string;
  initializer: boolean;
  totals: Totals;
  dispatches: Dispatch[];
}

export interface Plan {
  version: number;
  optLevel: string;
  flags: string[];
  approximate: string[];
  profile: { problems: string[] } | null;
  totals: Totals & { initializerLaunches: number };
  functions: PlanFunction[];
}

export interface GraphNode {
  id: number;
  name: string;
  runsAs: string;
  label: string;
  initializer: boolean;
  range: Range;
  flops: number;
  bytes: number;
  seconds: number | null;
}

export interface GraphEdge {
  from: number;
  to: number;
  type: string;
  bytes: number;
  reason: string;
}

export interface Graph {
  approximate: string[];
  nodes: GraphNode[];
  edges: GraphEdge[];
}

/** The one argument of every command. */
export interface Arguments {
  uri: string;
  [name: string]: unknown;
}

export interface TextResult {
  title: string;
  text: string;
  language: string;
}

export interface RunOptions {
  seed?: number;
  sizes?: number[];
  inputs?: string[];
  isolated?: boolean;
  save?: boolean;
}

export interface Remark {
  message: string;
  line: number | null;
}

export interface Histogram {
  edges: number[];
  counts: number[];
}

export interface HeatMap {
  rows: number;
  columns: number;
  cells: (number | null)[][];
  nans: [row: number, column: number][];
  infinities: [row: number, column: number][];
}

export interface Summary {
  name: string;
  type: string;
  origin: string;
  minimum: number | null;
  maximum: number | null;
  mean: number | null;
  nan_count: number;
  infinity_count: number;
  preview: string;
  histogram?: Histogram;
  heat_map?: HeatMap;
}

export interface Report {
  title: string;
  status: "passed" | "failed" | "unsupported" | "refused" | "stopped";
  conclusion: string;
  findings: Remark[];
  inputs: Summary[];
  outputs: Summary[];
  generated: string[];
  notes: Remark[];
  tests: { function: string; status: string; line: number; failure: Remark | null }[];
  files: string[];
  seconds: number;
}
