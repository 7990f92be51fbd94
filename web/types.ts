// Types that every module may name. web/lint generates api.ts from the OpenAPI file.
import type { components } from "../build/web/api.ts";
import type uPlot from "uplot";

declare global {
  interface LayoutGraph {
    setGraph(options: Record<string, number | string>): void;
    setNode(name: string, box: { width: number; height: number }): void;
    setEdge(from: string, to: string, route: { weight: number }, name: string): void;
    graph(): { width?: number; height?: number };
  }
  type Api = components["schemas"];
  /** A machine's main line, which has no branch, one of its branches, or its patch runs. `namesake` is its id, if others have its name. */
  type Series = { suite: string; machine: string; branch: string | null; namesake?: number };
  /** `ref` names the side's runs again, in a link or a request. */
  type Side = Api["RunName"] & { ref: string; namesake?: number };
  type Comparison = Omit<Api["Comparison"], "before" | "after"> & { before: Side | null; after: Side };
  type Child = Node | string | number | null | undefined | false | Child[];
  type Query = Record<string, string | number | string[] | null | undefined>;

  // What the vendored scripts define once they are loaded.
  interface Window {
    uPlot: typeof uPlot;
    dagre: {
      graphlib: { Graph: new (options: { multigraph: boolean }) => LayoutGraph };
      /** Gives the boxes their `x` and `y`, and the routes their `points`. */
      layout(graph: LayoutGraph): void;
    };
  }
}
