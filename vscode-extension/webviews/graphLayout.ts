/** Where the graph's nodes and edges go. dagre does the layout; we keep its input small enough to be quick. */

import { Graph as Layered, layout } from "@dagrejs/dagre";
import type { GraphEdge, GraphNode } from "../src/protocol";

export const NODE = { width: 176, height: 54 };
// dagre adds a node for each layer that an edge crosses, and a model's mask crosses nearly all of them.
const LONGEST_EDGE = 40;

export interface Point {
  x: number;
  y: number;
}

/** All the tensors that pass between two dispatches. */
export interface Link {
  from: number;
  to: number;
  edges: GraphEdge[];
  points: Point[];
  /** It had no part in the layout, and is shown only while one of its ends is selected. */
  isFar: boolean;
}

export interface Layout {
  width: number;
  height: number;
  centres: Map<number, Point>;
  links: Link[];
}

function linksOf(nodes: GraphNode[], edges: GraphEdge[]): Link[] {
  const shown = new Map(nodes.map((node) => [node.id, node]));
  const links = new Map<string, Link>();
  for (const edge of edges) {
    const { from, to } = edge;
    if (!shown.has(from) || !shown.has(to)) continue;
    const link = links.get(`${from} ${to}`) ?? { from, to, edges: [], points: [], isFar: false };
    link.edges.push(edge);
    links.set(`${from} ${to}`, link);
  }
  // Each node keeps the link to its first user, however far, so that it stays beside that user.
  const placed = new Set<number>();
  for (const link of [...links.values()].sort((a, b) => a.to - b.to)) {
    link.isFar = placed.has(link.from) && Math.abs(link.to - link.from) > LONGEST_EDGE;
    placed.add(link.from);
  }
  return [...links.values()];
}

export function layOut(nodes: GraphNode[], edges: GraphEdge[]): Layout {
  const links = linksOf(nodes, edges);
  const graph = new Layered().setGraph({ nodesep: 14, ranksep: 30, edgesep: 14, marginx: 12, marginy: 12 });
  for (const { id } of nodes) graph.setNode(String(id), { ...NODE });
  for (const { from, to, isFar } of links) if (!isFar) graph.setEdge(String(from), String(to), {});
  layout(graph);
  const centreOf = (id: number): Point => graph.node(String(id));
  const beside = ({ x, y }: Point, side: number) => ({ x, y: y + (side * NODE.height) / 2 });
  for (const link of links) {
    link.points = link.isFar
      ? [beside(centreOf(link.from), 1), beside(centreOf(link.to), -1)]
      : graph.edge(String(link.from), String(link.to)).points;
  }
  const { width, height } = nodes.length ? graph.graph() : { width: 0, height: 0 };
  return { width, height, links, centres: new Map(nodes.map(({ id }) => [id, centreOf(id)])) };
}
