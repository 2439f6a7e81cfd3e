// Marking the words in which two texts differ.

import { element } from "./dom.js";

const MOST_COMPARISONS = 1_000_000;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** The nodes of both texts: the first with `del` around what only it has, and the second with `ins`. */
export function differences(first, second) {
  const [a, b] = [first, second].map((text) => Array.from(segmenter.segment(text), ({ segment }) => segment));
  const [sharedA, sharedB] = shared(...[a, b].map((pieces) => pieces.filter((piece) => piece.trim())));
  return [marked(a, sharedA, "del"), marked(b, sharedB, "ins")];
}

/** For each word of either list, whether it is in their longest common subsequence. Very long texts get no marks. */
function shared(a, b) {
  const width = b.length + 1;
  const tooLong = a.length * width > MOST_COMPARISONS;
  const [inA, inB] = [a, b].map((words) => words.map(() => tooLong));
  if (tooLong) return [inA, inB];
  const lengths = new Uint16Array((a.length + 1) * width);
  const length = (i, j) => lengths[i * width + j];
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i * width + j] = a[i] === b[j] ? length(i + 1, j + 1) + 1 : Math.max(length(i + 1, j), length(i, j + 1));
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) inA[i++] = inB[j++] = true;
    else if (length(i + 1, j) >= length(i, j + 1)) i++;
    else j++;
  }
  return [inA, inB];
}

/** A run of changed words is one mark, with the spaces inside it. */
function marked(pieces, isShared, tag) {
  const runs = [];
  let word = 0;
  for (const piece of pieces) {
    const last = runs.at(-1);
    const changed = piece.trim() ? !isShared[word++] : Boolean(last?.changed) && isShared[word] === false;
    if (last?.changed === changed) last.text += piece;
    else runs.push({ changed, text: piece });
  }
  const nodes = document.createDocumentFragment();
  for (const { changed, text } of runs) nodes.append(changed ? element(tag, {}, text) : text);
  return nodes;
}
