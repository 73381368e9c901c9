// Finds the boxes of some functions, without making every box of the graph.
/** @import { Box } from "./boxes.js" */

/**
 * For each node, whether the graph goes on from it to a wanted function.
 * @param {Box} box
 * @param {(callable: number) => boolean} isWanted
 */
function nodesThatLead({ sums, isInverted }, isWanted) {
  const { count, callable, parent } = sums.profile.tree;
  const leads = Uint8Array.from(callable, (each) => Number(isWanted(each)));
  if (isInverted) for (let node = 1; node < count; node++) leads[node] |= leads[parent[node]];
  else for (let node = count - 1; node > 0; node--) leads[parent[node]] |= leads[node];
  return leads;
}

/** @param {Box} box */
function isRecursive(box) {
  let above = box.parent;
  while (above && above.callable !== box.callable) above = above.parent;
  return above !== null;
}

/**
 * The widest boxes of the wanted functions, from `top` down. A recursion gives only its first box.
 * @param {Box} top
 * @param {(callable: number) => boolean} isWanted
 * @param {number} most
 * @returns {Box[]} Widest first.
 */
export function findPlaces(top, isWanted, most) {
  const leads = nodesThatLead(top, isWanted);
  const places = [];
  const queue = [top]; // By rising weight.
  for (let box; places.length < most && (box = queue.pop()); ) {
    if (isWanted(box.callable) && !isRecursive(box)) places.push(box);
    for (const child of box.children) {
      if (!child.nodes.some((node) => leads[node])) continue;
      let [low, high] = [0, queue.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (queue[middle].weight <= child.weight) low = middle + 1;
        else high = middle;
      }
      queue.splice(low, 0, child);
    }
  }
  return places;
}
