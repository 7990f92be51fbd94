// The arrows beside a listing, from each branch to its target within the function.
import { svg } from "../../../lib/dom.js";

// The style sheet gives a row the same height.
const ROW_HEIGHT = 20;
const LANE_WIDTH = 5;
const LANES = 5;
const WIDTH = LANES * LANE_WIDTH + 7;

/** Finds the row of an address, which may be among those that a row stands for.
 * @param {(Api["Instruction"] | null)[]} instructions @returns {(address: string) => number | undefined} */
function rowFinder(instructions) {
  const rowAt = new Map(instructions.map((instruction, row) => [instruction?.address, row]));
  const stretches = instructions.flatMap((instruction, row) => {
    if (!instruction?.omitted) return [];
    const start = BigInt(instruction.address);
    return { start, end: start + BigInt(instruction.omitted), row };
  });
  /** @param {bigint} at */
  const rowAround = (at) => stretches.find(({ start, end }) => start <= at && at < end)?.row;
  return (address) => rowAt.get(address) ?? rowAround(BigInt(address));
}

/** Short ones take the inner lanes. @param {(Api["Instruction"] | null)[]} instructions */
function jumpsOf(instructions) {
  const rowOf = rowFinder(instructions);
  const taken = Array.from({ length: LANES - 1 }, () => new Uint8Array(instructions.length));
  return instructions
    .flatMap((instruction, from) => {
      const to = instruction?.target ? rowOf(instruction.target) : undefined;
      return to == null ? [] : { from, to, low: Math.min(from, to), high: Math.max(from, to) };
    })
    .sort((a, b) => a.high - a.low - (b.high - b.low))
    .map((jump) => {
      const lane = taken.findIndex((rows) => !rows.subarray(jump.low, jump.high + 1).includes(1));
      taken[lane]?.fill(1, jump.low, jump.high + 1);
      return { ...jump, x: WIDTH - 4 - (lane < 0 ? LANES : lane + 1) * LANE_WIDTH };
    });
}

/**
 * Makes a function that draws the arrows of so many rows from the first on.
 * @param {(Api["Instruction"] | null)[]} instructions By row. @returns {(first: number, count: number) => Element}
 */
export function arrowsOf(instructions) {
  const jumps = jumpsOf(instructions);
  return (first, count) => {
    /** Just outside the picture for a row that is not in it. @param {number} row */
    const y = (row) => (Math.min(Math.max(row - first, -1), count) + 0.5) * ROW_HEIGHT;
    const crossing = jumps.filter(({ low, high }) => high >= first && low < first + count);
    const paths = [false, true].map((isBack) => {
      const shapes = crossing
        .filter(({ from, to }) => to <= from === isBack)
        .map(({ from, to, x }) => `M${WIDTH} ${y(from)}H${x}V${y(to)}H${WIDTH}l-4 -3m4 3l-4 3`);
      return shapes.length > 0 && svg("path", { class: isBack && "loop", d: [...new Set(shapes)].join("") });
    });
    return svg("svg", { class: "arrows", width: WIDTH, height: count * ROW_HEIGHT, "aria-hidden": "true" }, paths);
  };
}
