// Draw a stretch of a document, with the gold's mentions above the words and the run's below.
// Offsets count code points, so a text is handled as an array of them.

const data = JSON.parse($("#data").textContent);
const TAG_LETTER = 6.2, TEXT_LETTER = 6, TAG_MARGIN = 14; // in pixels
const SIDES = { gold: "above", run: "below" };

// Users' words only ever enter the page as text nodes.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function unpackMention(packed) {
  if (!packed) return null;
  const [label, lane, concepts, ...edges] = packed;
  const fragments = [];
  for (let at = 0; at < edges.length; at += 2) fragments.push([edges[at], edges[at + 1]]);
  return { label, lane, concepts, fragments, start: edges[0], end: Math.max(...edges) };
}

function unpackCase([kind, gold, run]) {
  return { kind: data.kinds[kind][0], gold: unpackMention(gold), run: unpackMention(run) };
}

const wordsOf = (letters, mention) =>
  mention.fragments.map(([start, end]) => letters.slice(start, end).join("")).join(" ");

// `decorate(bar, case)` is called on every bar, and `write(words)` makes the node for some text.
function draw(letters, cases, [from, to], decorate, write) {
  const opening = new Map([[from, []], [to, []]]);
  const cutAt = (edge) => opening.get(edge) ?? opening.set(edge, []).get(edge);
  for (const own of cases) {
    for (const side in SIDES) {
      for (const [start, end] of own[side]?.fragments ?? []) {
        if (end <= from || start >= to) continue;
        cutAt(Math.max(start, from)).push({ own, side, mention: own[side], start, end });
        cutAt(Math.min(end, to));
        for (let at = Math.max(start, from) + 1; at < Math.min(end, to); at++) {
          if (/\s/.test(letters[at - 1]) || /[\r\n]/.test(letters[at])) cutAt(at);
        }
      }
    }
  }
  const edges = [...opening.keys()].sort((a, b) => a - b);
  const text = element("div", "cuivre-text", from > 0 && letters[from - 1] !== "\n" ? "… " : "");
  let active = [];
  for (let at = 1; at < edges.length; at++) {
    const left = edges[at - 1], right = edges[at];
    const words = letters.slice(left, right).join("");
    active = active.concat(opening.get(left)).filter((bar) => bar.end > left);
    const plain = !active.length || /[\r\n]/.test(words);
    text.append(plain ? write(words) : piece(write(words), active, left, right, decorate));
  }
  if (to < letters.length && !/[\r\n]/.test(letters[to])) text.append(" …");
  return text;
}

function piece(words, active, left, right, decorate) {
  const made = element("span", "cuivre-piece", words);
  const depth = { above: 0, below: 0 };
  let width = 0;
  for (const { own, side, mention, start, end } of active) {
    const where = SIDES[side];
    const bar = element("span", `cuivre-bar ${where} ${own.kind}`);
    bar.classList.toggle("opens", start === left);
    bar.classList.toggle("closes", end === right);
    bar.style.setProperty("--lane", mention.lane);
    if (start === left) {
      const tag = (bar.dataset.tag = start === mention.start ? data.labels[mention.label] : "…");
      width = Math.max(width, TAG_LETTER * tag.length + TAG_MARGIN - TEXT_LETTER * (end - right));
    }
    depth[where] = Math.max(depth[where], mention.lane + 1);
    decorate(bar, own);
    made.append(bar);
  }
  made.style.cssText = `--above:${depth.above};--below:${depth.below};min-width:${width}px`;
  return made;
}

