// Measures what is dragged, and where it must go.
import { nextFrame, untilSteady } from "./clock.js";
import { elementOf, lineage, parentOf } from "./dom.js";

/**
 * Returns a node's box as it would be with nothing scrolled.
 * @param {Node} node
 */
function unscrolledBox(node) {
  const box = elementOf(node).getBoundingClientRect();
  for (const outer of lineage(node).slice(1)) {
    box.x += outer.scrollLeft;
    box.y += outer.scrollTop;
  }
  return box;
}

/**
 * Describes where a node is, so that a move can be told. Scrolling is none.
 * @param {Node} node
 */
export function whereabouts(node) {
  const { x, y, width, height } = unscrolledBox(node);
  const path = lineage(node).map((outer) => [...(outer.parentNode?.children ?? [])].indexOf(outer));
  return [x, y, width, height].map(Math.round).concat(path).join();
}

/**
 * Is whereabouts once the node is still, as after it has slid back.
 * @param {Node} node
 */
export async function restingPlace(node) {
  await untilSteady(() => node.isConnected && whereabouts(node), 90);
  return node.isConnected ? whereabouts(node) : "";
}

/** @type {{axis: "x" | "y", sign: number, box: DOMRect, mine: Element, items: number} | undefined} */
let neighbour;

/**
 * Notes, before a drag, whether it goes to another item of the same list.
 * @param {Node} to
 * @param {Node} from
 */
export function noteNeighbour(to, from) {
  const [dragged, sought] = [lineage(from), lineage(to)];
  const mine = dragged.find((e) => !sought.includes(e) && sought.includes(/** @type {Element} */ (parentOf(e))));
  const theirs = sought.findLast((e) => !dragged.includes(e));
  neighbour = undefined;
  if (mine && mine.localName === theirs?.localName) {
    const [start, end] = [mine.getBoundingClientRect(), theirs.getBoundingClientRect()];
    const axis = Math.abs(end.x - start.x) > Math.abs(end.y - start.y) ? "x" : "y";
    neighbour = {
      axis,
      sign: Math.sign(end[axis] - start[axis]),
      box: unscrolledBox(to),
      mine,
      items: mine.parentNode?.childElementCount ?? 0,
    };
  }
}

/**
 * Returns how much further a drag that is at the middle of that item must go to take its place. A list may close up
 * when the drag begins, and still go by where its items were. What has just followed the mouse there is in no list.
 * @param {Node} to
 */
export async function overshoot(to) {
  await nextFrame();
  if (!neighbour) {
    return {};
  }
  const { axis, sign, box, mine, items } = neighbour;
  const [carried, goal] = [mine.getBoundingClientRect(), elementOf(to).getBoundingClientRect()];
  const overlap = Math.min(
    carried.right - goal.left,
    goal.right - carried.left,
    carried.bottom - goal.top,
    goal.bottom - carried.top,
  );
  if (overlap > 2 && mine.parentNode?.childElementCount === items) {
    return {};
  }
  const size = axis === "x" ? box.width : box.height;
  const closedUp = Math.max(0, sign * (box[axis] - unscrolledBox(to)[axis]));
  return { [axis]: sign * (size / 4 + Math.min(closedUp, size / 2)) };
}
